package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(w *Writer, id string, state fleet.DeliveryState) {
	entry := &Entry{Seq: w.NextPosition(), Wake: wake.Wake{ID: id, Response: strings.Repeat("text ", 100)}}
	entry.Routed = entry.Seq
	w.PutEntry(entry)
	w.PutDelivery(Delivery{Seq: entry.Seq, Delivery: fleet.Delivery{Destination: "boss", State: state, Attempts: 2}})
}

// sample is a closed journal with a failed wake, an open prompt, much history and a pending wake.
func sample(t *testing.T) (path string, end int64) {
	path = filepath.Join(t.TempDir(), "journal.db")
	w, err := OpenWriter(path)
	check(t, err)
	put(w, "A-FAILED", fleet.Failed)
	put(w, "B-PROMPT", fleet.Sent)
	for i := range 20 {
		put(w, fmt.Sprint("C-SENT-", i), fleet.Sent)
	}
	put(w, "D-PENDING", fleet.Pending)
	w.PutAgent(&Agent{Agent: fleet.Agent{Session: wake.Session{Handle: "shop"}, OpenPrompts: []string{"B-PROMPT"}}})
	w.PutDestination("boss", &Destination{Sent: 21})
	_, err = w.Commit()
	check(t, errors.Join(err, w.Sync(), w.Close()))
	return path, w.position
}

// work does what a relay does first.
func work(path string) error {
	w, err := OpenWriter(path)
	if err != nil {
		return err
	}
	defer w.Close()
	_, agentsErr := w.Agents()
	_, statesErr := w.Destinations()
	pending, pendingErr := w.Undelivered(fleet.Pending)
	if err := errors.Join(agentsErr, statesErr, pendingErr); err != nil {
		return err
	}
	for _, queued := range pending {
		_, err := w.Entry(queued.ID)
		w.Fail(err)
	}
	w.Has("E-NEW")
	w.AddSignal("SIGNAL")
	put(w, "E-NEW", fleet.Pending)
	w.Prune(time.Time{}, 10, nil)
	_, err = w.Commit()
	return err
}

// An error that is not known for damage would end one relay after another, and no wake would be delivered again.
func TestAnyDamageIsHarmlessOrKnownForDamage(t *testing.T) {
	path, _ := sample(t)
	sound, err := os.ReadFile(path)
	check(t, err)
	const header, versionByte = 100, 63
	random, found := rand.New(rand.NewPCG(1, 1)), 0
	for round := range 300 {
		at := round
		for at >= header && (at == round || sound[at] == 0) {
			at = random.IntN(len(sound) >> (round % 2 * 3)) // half of them near the schema
		}
		if at == versionByte {
			continue // that reads as a later version's journal
		}
		spoilt := slices.Clone(sound)
		spoilt[at] ^= byte(1 + random.IntN(255))
		path := filepath.Join(t.TempDir(), "journal.db")
		check(t, os.WriteFile(path, spoilt, 0o600))
		if err = work(path); Damaged(err) {
			found++
			if _, err = SetAside(path, path+".aside"); err == nil {
				err = work(path)
			}
		}
		if err != nil {
			t.Errorf("byte %d as %#x: %v", at, spoilt[at], err)
		}
	}
	if found == 0 {
		t.Error("no damage had any effect")
	}
}

func TestAValueOfTheWrongTypeIsDamage(t *testing.T) {
	for _, spoil := range []string{"UPDATE wakes SET routed = 'x'", "UPDATE deliveries SET attempts = 'x'", "UPDATE agents SET body = '[]'"} {
		path, _ := sample(t)
		w, err := OpenWriter(path)
		check(t, err)
		w.exec(spoil)
		_, err = w.Commit()
		check(t, errors.Join(err, w.Close()))
		if err := work(path); !Damaged(err) {
			t.Errorf("%s: %v", spoil, err)
		}
	}
}

func TestALaterVersionsJournalIsLeftAlone(t *testing.T) {
	path, _ := sample(t)
	w, err := OpenWriter(path)
	check(t, err)
	w.exec(fmt.Sprint("PRAGMA user_version = ", Format()+1))
	_, err = w.Commit()
	check(t, errors.Join(err, w.Close()))
	_, writerErr := OpenWriter(path)
	_, readerErr := Open(path)
	for _, err := range []error{writerErr, readerErr} {
		if err == nil || Damaged(err) || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPruneKeepsWhatIsUndeliveredOrInUse(t *testing.T) {
	path, _ := sample(t)
	w, err := OpenWriter(path)
	check(t, err)
	defer w.Close()
	w.Prune(time.Now().Add(time.Hour), 1000, []string{"B-PROMPT"})
	entries, err := w.Entries(Filter{Limit: 100})
	if err != nil || len(entries) != 3 || !w.Has("A-FAILED") || !w.Has("B-PROMPT") || !w.Has("D-PENDING") {
		t.Errorf("%d wakes are left, %v", len(entries), err)
	}
}
