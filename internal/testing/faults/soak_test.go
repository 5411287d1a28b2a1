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
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

var (
	eventCount = flag.Int("events", 400, "how many events the soak fires, not counting repeats")
	agentCount = flag.Int("agents", 12, "how many agents the soak plays")
	seed       = flag.Uint64("seed", 1, "decides the soak's events and faults")
	keep       = flag.String("keep", "", "a folder for the journal and the log of each machine, to look into a failure")
	lasts      = flag.Duration("lasts", 0, "spreads the events over this long, and lets faults cut the tries of recovery short")
)

// soak is one run. Its Home is the operator's, which on a single machine is also the agents'.
type soak struct {
	*testrig.Home
	receivers
	operator *machine
	hosts    []*machine
	agents   []*agent
	// slots bounds the events under way, so that no hook is starved into its time limits.
	slots chan struct{}
	// The kills are those of the operator's relay.
	events, hooks, hooksKilled, killsBegun, killsEnded atomic.Int64
	// counts is under the receivers' mutex.
	counts map[string]int
}

func TestSoak(t *testing.T) {
	only := &machine{Home: testrig.NewHome(t), name: "solo"}
	s := newSoak(only, []*machine{only}, *agentCount)
	s.play(s.relayMishaps(s.hosts, 2560*time.Millisecond))
}

func newSoak(operator *machine, hosts []*machine, agentCount int) *soak {
	s := &soak{Home: operator.Home, operator: operator, hosts: hosts, slots: make(chan struct{}, 6), counts: map[string]int{}}
	config := noDesktop + "[recovery]\nafter_limit = true\nafter_error = 100\nfirst_wait = \"100ms\"\n"
	for i := range agentCount {
		a := &agent{
			soak: s, host: hosts[i%len(hosts)], name: fmt.Sprint("agent", i), program: dialects[i%len(dialects)], afterCrash: i%5 != 1,
			random: rand.New(rand.NewPCG(*seed, uint64(i+1))), started: make(chan *client, 100),
		}
		restarts := 0
		if a.afterCrash {
			restarts = 100
		}
		config += fmt.Sprintf("[[agents]]\nagent_id = %q\nrecovery = { after_crash = %d, prompt = %q }\n", a.name, restarts, a.goOn())
		s.agents = append(s.agents, a)
	}
	for _, host := range hosts {
		host.Config(config)
		serveStandIns(host.Home, s.adopt)
		// The server must outlast its agents, because its end would take the others along.
		host.do(func() { host.Tmux("new-session", "-d", "-s", "keeper", "cat") })
	}
	s.Config(config + s.startReceivers())
	return s
}

func (s *soak) adopt(c *client) {
	if at := slices.IndexFunc(s.agents, func(a *agent) bool { return a.name == c.Agent }); at >= 0 {
		s.agents[at].adopt(c)
	} else {
		s.T.Errorf("a client was started for no agent: %+v", c.Start)
	}
}

func (s *soak) count(what string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.counts[what]++
}

// play runs the agents under all these mishaps at once, and judges what happened.
func (s *soak) play(troubles ...mishaps) {
	s.T.Logf("seed %d", *seed)
	defer s.keepRecords()
	began, each := time.Now(), *eventCount / *agentCount
	s.everyAgent(func(_ int, a *agent) { a.start() })
	// In the last quarter no duplicate has an excuse, and one relay lives long enough to show a leak.
	var causing sync.WaitGroup
	defer causing.Wait()
	for _, m := range troubles {
		causing.Go(func() { s.cause(m, func() bool { return int(s.events.Load()) >= each*len(s.agents)*3/4 }) })
	}
	s.everyAgent(func(i int, a *agent) {
		for a.events < each && !s.T.Failed() {
			time.Sleep(time.Until(began.Add(*lasts * time.Duration(a.events) / time.Duration(each))))
			a.playScene()
		}
		if causing.Wait(); i < len(rareScenes) {
			rareScenes[i](a)
		}
	})
	// Nobody restarts a lost agent from here on.
	s.everyAgent(func(i int, a *agent) {
		a.beginTurn(true)
		a.finishTurn(true)
		a.compareState(finalScenes[i%len(finalScenes)](a))
	})
	s.everyAgent(func(_ int, a *agent) { a.end() })
	within(s.allDelivered)
	h := s.history()
	s.report(h, time.Since(began))
	s.judge(h)
}

func (s *soak) keepRecords() {
	for _, m := range append(s.hosts, s.operator) {
		if *keep != "" {
			m.Write(filepath.Join(*keep, m.name+".jsonl"), m.run("log", "--json").Stdout)
			m.Write(filepath.Join(*keep, m.name+".log"), m.Read(m.Dirs.Log()))
		}
	}
}

func (s *soak) everyAgent(play func(int, *agent)) {
	var all sync.WaitGroup
	for i, a := range s.agents {
		all.Go(func() { play(i, a) })
	}
	if all.Wait(); s.T.Failed() {
		s.T.FailNow()
	}
}

func (s *soak) allDelivered() bool {
	return !slices.ContainsFunc(s.agents, func(a *agent) bool { return s.everywhere(a.past.fired[len(a.past.fired)-1].label) == "" }) &&
		!slices.ContainsFunc(s.Status().Destinations, func(d fleet.Destination) bool { return d.Pending > 0 })
}

func (s *soak) judge(h history) {
	for _, violation := range h.violations() {
		s.T.Error(violation)
	}
	for receiver := range s.ids {
		if most := concurrency * int(s.killsEnded.Load()); h.duplicatesAt(receiver) > most {
			s.T.Errorf("%d duplicates at %s, and the kills explain at most %d", h.duplicatesAt(receiver), receiver, most)
		}
	}
	if s.killsEnded.Load() == 0 || s.hooksKilled.Load() == 0 || len(h.prompts) == 0 || len(h.confirmed) == 0 {
		s.T.Error("the run lacks a kind of fault or of scene, and so proves too little")
	}
	if !s.T.Failed() {
		plantFaults(s.T, h)
	}
}

func (s *soak) history() (h history) {
	if len(s.hosts) == 1 {
		h.leftovers = s.leftovers()
	}
	s.everywhere("")
	h.arrived = s.arrived
	h.arrived[journalReceiver] = nil
	for _, w := range s.Wakes() {
		if label := labelOf(w); label != "" {
			h.arrived[journalReceiver] = append(h.arrived[journalReceiver], arrival{id: w.ID, label: label})
		}
	}
	for _, a := range s.agents {
		a.record(h.add)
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
	s.Tmux("kill-server")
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
	promised, muted, unconfirmed, troubles := 0, 0, 0, map[string]int{}
	for _, f := range h.fired {
		if f.muted {
			muted++
		} else if f.exited && !f.noise {
			promised++
		}
	}
	for _, p := range h.prompts {
		for _, sender := range p.senders {
			if sender.code == exitUnconfirmed {
				unconfirmed++
				s.T.Logf("%s: %s", p.label, sender.told)
			}
		}
	}
	for _, trouble := range s.troubled {
		troubles[trouble]++
	}
	s.T.Logf("%d events of %d agents in %s: %d hooks, %d killed; the webhook %v",
		s.events.Load(), len(s.agents), took.Round(time.Second), s.hooks.Load(), s.hooksKilled.Load(), troubles)
	s.T.Logf("%v", s.counts)
	s.T.Logf("%d wakes promised to each receiver, and %d muted; %d states compared", promised, muted, len(h.states))
	s.T.Logf("%d prompts, %d of them confirmed to a sender; %d commands ended unconfirmed", len(h.prompts), h.confirmedPrompts(), unconfirmed)
	s.T.Logf("%d texts submitted; %d sends confirmed", len(h.submitted), len(h.confirmed))
	for receiver, arrivals := range h.arrived {
		s.T.Logf("%s: %d arrivals, %d of them duplicates", receiver, len(arrivals), h.duplicatesAt(receiver))
	}
}
