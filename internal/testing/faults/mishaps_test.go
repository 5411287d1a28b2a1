//go:build linux

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

func (s *soak) killsFile() string { return s.Root + "/kills" }

// causeMishaps kills the relay at random moments until calm is called. In some rounds it also damages the journal,
// or has the config away from before a kill until after it.
func (s *soak) causeMishaps() (calm func()) {
	random, stop := rand.New(rand.NewPCG(*seed, 0)), make(chan struct{})
	goOn := func() bool {
		select {
		case <-stop:
			return false
		case <-time.After(time.Duration(random.Int64N(int64(20*time.Millisecond) << random.IntN(8)))):
			return true
		}
	}
	var causing sync.WaitGroup
	causing.Go(func() {
		for round := 0; goOn(); round++ {
			switch config := s.Dirs.ConfigFile(); round % 6 {
			case 1:
				s.Run("retry") // a relay has then seen that there is a config
				s.must(os.Rename(config, config+".away"))
				goOn()
				s.killRelay()
				goOn()
				s.must(os.Rename(config+".away", config))
				s.configsMoved++
			case 2:
				s.damageJournal(random)
			default:
				s.killRelay()
			}
		}
	})
	return func() {
		close(stop)
		causing.Wait()
	}
}

// must is check for a goroutine other than the test's.
func (s *soak) must(err error) {
	if err != nil {
		s.T.Error(err)
	}
}

// asKill runs something that can cut deliveries short, and so excuses one duplicate of each.
func (s *soak) asKill(cut func()) {
	s.Write(s.killsFile(), fmt.Sprintln(s.killsBegun.Add(1)))
	cut()
	s.killsEnded.Add(1)
}

func (s *soak) killRelay() {
	if pids := relays(s.Home); len(pids) > 0 {
		s.asKill(func() { kill(s.Home, pids) })
	} else {
		s.Run("status") // every agent may be waiting, with no hook to start a relay
	}
}

// damageJournal zeroes a page while no relay runs, and returns once a relay has dealt with that.
func (s *soak) damageJournal(random *rand.Rand) {
	s.Run("retry") // there is then a journal
	lock := flock.New(s.Dirs.RelayLock())
	for locked := false; !locked; locked, _ = lock.TryLock() {
		s.asKill(func() { kill(s.Home, relays(s.Home)) })
	}
	s.asKill(func() {
		s.must(errors.Join(zeroPage(s.Dirs.Journal(), random), lock.Close()))
		within(func() bool {
			s.Run("status")
			_, err := control.Sync.Do(s.T.Context(), s.Dirs.Socket(), control.SyncRequest{Damage: "the soak zeroed a page"})
			return err == nil
		})
	})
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
