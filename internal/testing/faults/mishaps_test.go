//go:build linux

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

func (s *soak) killsFile() string { return s.Root + "/kills" }

// mishaps are caused in turn, with a pause before each.
type mishaps struct {
	pause func()
	round []mishap
}

type mishap struct {
	// name is what the report counts it under.
	name  string
	cause func()
}

// cause returns once each has been caused, and enough is true.
func (s *soak) cause(m mishaps, enough func() bool) {
	for i := 0; (i < len(m.round) || !enough()) && !s.T.Failed(); i++ {
		m.pause()
		next := m.round[i%len(m.round)]
		next.cause()
		s.count(next.name)
	}
}

// relayMishaps kill the relay of one of these machines. Some also damage its journal, or have its config away from before the kill until after it.
func (s *soak) relayMishaps(machines []*machine, longestPause time.Duration) mishaps {
	random := rand.New(rand.NewPCG(*seed, 0))
	pause := func() { time.Sleep(time.Duration(random.Int64N(int64(longestPause) >> random.IntN(8)))) }
	var turn int
	next := func() *machine { turn++; return machines[(turn+turn/6)%len(machines)] }
	killed := mishap{"plain kills", func() { s.killRelay(next()) }}
	return mishaps{pause, []mishap{
		killed,
		{"configs moved away", func() {
			m := next()
			config := m.Dirs.ConfigFile()
			m.run("retry") // a relay has then seen that there is a config
			s.must(os.Rename(config, config+".away"))
			pause()
			s.killRelay(m)
			pause()
			s.must(os.Rename(config+".away", config))
		}},
		{"pages zeroed", func() { s.damageJournal(next(), random) }},
		killed, killed, killed,
	}}
}

// must is check for a goroutine other than the test's.
func (s *soak) must(err error) {
	if err != nil {
		s.T.Error(err)
	}
}

// asKill runs something that can cut deliveries short, and so excuses one duplicate of each.
func (s *soak) asKill(m *machine, cut func()) {
	if m != s.operator {
		cut()
		return
	}
	s.Write(s.killsFile(), fmt.Sprintln(s.killsBegun.Add(1)))
	cut()
	s.killsEnded.Add(1)
}

// killRelay leaves the next one to be started by the agents, unless there is none to kill, or the machine is one of several.
func (s *soak) killRelay(m *machine) {
	pids := relays(m.Home)
	if len(pids) > 0 {
		s.asKill(m, func() { kill(m.Home, pids) })
		s.count("relays killed")
	}
	if len(pids) == 0 || len(s.hosts) > 1 {
		m.run("status") // every agent may be waiting, with no hook to start a relay
	}
}

// damageJournal zeroes a page while no relay runs, and returns once a relay has dealt with that.
func (s *soak) damageJournal(m *machine, random *rand.Rand) {
	m.run("retry") // there is then a journal
	lock := flock.New(m.Dirs.RelayLock())
	for locked := false; !locked; locked, _ = lock.TryLock() {
		s.asKill(m, func() { kill(m.Home, relays(m.Home)) })
	}
	s.count("relays killed")
	s.asKill(m, func() {
		s.must(errors.Join(zeroPage(m.Dirs.Journal(), random), lock.Close()))
		within(func() bool {
			m.run("status")
			_, err := control.Sync.Do(s.T.Context(), m.Dirs.Socket(), control.SyncRequest{Damage: "the soak zeroed a page"})
			return err == nil
		})
	})
	for range journal.Losses(m.Dirs.SetAside()) {
		s.count("journals rescued")
	}
	s.must(os.RemoveAll(m.Dirs.SetAside()))
}

// zeroPage picks any page but one with the rows of wakes or agents, so that the checker need excuse no loss.
func zeroPage(path string, random *rand.Rand) error {
	const pageSize = 4096
	indexInterior, tableInterior, indexLeaf := byte(0x02), byte(0x05), byte(0x0a)
	w, err := journal.OpenWriter(path)
	if err != nil {
		return err
	}
	if err := w.Close(); err != nil { // this moves the log's pages into the file
		return err
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	pages := slices.DeleteFunc(slices.Collect(slices.Chunk(stored, pageSize)), func(page []byte) bool {
		return !slices.Contains([]byte{indexInterior, tableInterior, indexLeaf}, page[0])
	})
	clear(pages[random.IntN(len(pages))])
	return os.WriteFile(path, stored, 0o600)
}
