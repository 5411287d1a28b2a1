//go:build linux

package faults

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

var (
	eventCount = flag.Int("events", 600, "how many events the soak fires, not counting repeats")
	agentCount = flag.Int("agents", 12, "how many agents the soak plays")
	seed       = flag.Uint64("seed", 1, "decides the soak's events and faults")
)

type soak struct {
	*testrig.Home
	receivers
	agents []*agent
	// slots bounds the events under way, so that no hook is starved into its time limits.
	slots                                      chan struct{}
	hooks, hooksKilled, killsBegun, killsEnded atomic.Int64
	configsMoved, rescues                      int
}

func TestSoak(t *testing.T) {
	s := &soak{Home: testrig.NewHome(t), slots: make(chan struct{}, 6)}
	s.startReceivers()
	for i := range *agentCount {
		s.agents = append(s.agents, &agent{soak: s, name: fmt.Sprint("agent", i), random: rand.New(rand.NewPCG(*seed, uint64(i+1)))})
	}
	t.Logf("seed %d", *seed)
	began, each := time.Now(), *eventCount / *agentCount

	calm := s.causeMishaps()
	s.everyAgent(func(a *agent) { a.playUntil(each * 3 / 4) })
	calm()
	s.rescues = len(journal.Losses(s.Dirs.SetAside()))
	check(t, os.RemoveAll(s.Dirs.SetAside()))
	// In the last quarter no duplicate has an excuse, and one relay lives long enough to show a leak.
	s.everyAgent(func(a *agent) {
		a.playUntil(max(each, a.events+1))
		a.end()
	})
	testrig.Eventually(t, "every delivery to end", func() bool {
		return !slices.ContainsFunc(s.Status().Destinations, func(d fleet.Destination) bool { return d.Pending > 0 })
	})
	h := s.history()
	s.report(h, time.Since(began))
	for _, violation := range h.violations() {
		t.Error(violation)
	}
	for receiver := range s.ids {
		if most := concurrency * int(s.killsEnded.Load()); h.duplicatesAt(receiver) > most {
			t.Errorf("%d duplicates at %s, and the kills explain at most %d", h.duplicatesAt(receiver), receiver, most)
		}
	}
	if s.killsEnded.Load() == 0 || s.hooksKilled.Load() == 0 || len(s.troubled) == 0 || len(h.prompts) == 0 || s.rescues == 0 || s.configsMoved == 0 {
		t.Error("the run lacks a kind of fault, and so proves too little")
	}
	if !t.Failed() {
		plantFaults(t, h)
	}
}

func (s *soak) everyAgent(play func(*agent)) {
	var all sync.WaitGroup
	for _, a := range s.agents {
		all.Go(func() { play(a) })
	}
	all.Wait()
}

func (s *soak) history() history {
	leftovers := s.leftovers()
	h := s.record()
	h.leftovers = leftovers
	return h
}

// record is what was fired, answered and received.
func (s *soak) record() (h history) {
	s.everywhere("")
	h.arrived = s.arrived
	h.arrived[journalReceiver] = nil
	for _, w := range s.Wakes() {
		h.arrived[journalReceiver] = append(h.arrived[journalReceiver], arrival{id: w.ID, label: labelOf(w)})
	}
	for _, a := range s.agents {
		h.fired, h.prompts = append(h.fired, a.fired...), append(h.prompts, a.prompts...)
	}
	return h
}

func (s *soak) leftovers() (found []string) {
	status := s.Status()
	found = append(found, status.Problems...)
	// Its own few, the journal's and the webhook's idle connections.
	const mostDescriptors = 24
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", status.RelayPID))
	if s.T.Logf("the last relay has %d descriptors and peaked at %d kB", len(descriptors), peakKB(status.RelayPID)); len(descriptors) == 0 || len(descriptors) > mostDescriptors {
		found = append(found, fmt.Sprint(len(descriptors), " descriptors"))
	}
	// What a killed hook leaves is removed only once it is too old to be a living one's.
	s.Must("stop")
	for _, path := range s.strayFiles() {
		age(s.T, path, 25*time.Hour)
	}
	s.Must("retry")
	within(func() bool { return len(s.strayFiles()) == 0 })
	s.Must("stop")
	within(func() bool { return len(s.Processes()) == 0 })
	for _, pid := range s.Processes() {
		found = append(found, "process "+commandLine(pid))
	}
	return append(found, s.strayFiles()...)
}

// within waits as testrig.Eventually does, and leaves the verdict to the checker.
func within(holds func() bool) {
	for deadline := time.Now().Add(testrig.Patience); !holds() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *soak) strayFiles() (found []string) {
	for _, root := range []string{s.Dirs.State, s.Dirs.Overflow()} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			kept := slices.ContainsFunc([]string{s.Dirs.Journal(), s.Dirs.Log(), s.Dirs.RelayLock(), s.Dirs.Socket(), s.Dirs.ConfigSeen()}, func(own string) bool { return strings.HasPrefix(path, own) })
			if entry != nil && !entry.IsDir() && !kept {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

func (s *soak) report(h history, took time.Duration) {
	events, promised, confirmed, troubles := 0, 0, 0, map[string]int{}
	for _, a := range s.agents {
		events += a.events
	}
	for _, f := range h.fired {
		if f.exited && !f.noise {
			promised++
		}
	}
	for _, p := range h.prompts {
		confirmed += len(p.confirmed)
	}
	for _, trouble := range s.troubled {
		troubles[trouble]++
	}
	s.T.Logf("%d events of %d agents in %s: %d hooks, %d killed; the relay killed %d times; the webhook %v",
		events, len(s.agents), took.Round(time.Second), s.hooks.Load(), s.hooksKilled.Load(), s.killsEnded.Load(), troubles)
	s.T.Logf("the journal rescued %d times; the config moved away %d times", s.rescues, s.configsMoved)
	s.T.Logf("%d wakes promised to each receiver; %d prompts, %d of them confirmed to a sender", promised, len(h.prompts), confirmed)
	for receiver, arrivals := range h.arrived {
		s.T.Logf("%s: %d arrivals, %d of them duplicates", receiver, len(arrivals), h.duplicatesAt(receiver))
	}
}
