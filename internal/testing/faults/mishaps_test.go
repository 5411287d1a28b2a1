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
	turn := -1
	next := func() *machine { turn++; return machines[turn%len(machines)] }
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
		{"journals damaged", func() {
			// The log can have a newer copy of the page, so that no damage is done.
			for m := next(); !s.damageJournal(m, random) && !s.T.Failed(); {
				pause()
			}
		}},
		killed, killed, killed, killed, killed, killed,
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
func (s *soak) damageJournal(m *machine, random *rand.Rand) (rescued bool) {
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
	rescued = len(journal.Losses(m.Dirs.SetAside())) > 0
	s.must(os.RemoveAll(m.Dirs.SetAside()))
	return rescued
}

// zeroPage picks any page but one with the rows of wakes or agents, so that the checker need excuse no loss.
func zeroPage(path string, random *rand.Rand) error {
	const pageSize = 4096
	indexInterior, tableInterior, indexLeaf := byte(0x02), byte(0x05), byte(0x0a)
	w, err := journal.OpenWriter(path)
	if err != nil {
		return err
	}
	if err := w.Close(); err != nil { // this moves the log's pages into the file, unless a command is reading
		return err
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var offsets []int64
	for at := 0; at < len(stored); at += pageSize {
		if slices.Contains([]byte{indexInterior, tableInterior, indexLeaf}, stored[at]) {
			offsets = append(offsets, int64(at))
		}
	}
	// The file is not rewritten, because a reader that found it empty would delete its log.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(make([]byte, pageSize), offsets[random.IntN(len(offsets))])
	return errors.Join(err, file.Close())
}
