package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

func commit(t *testing.T, w *Writer) {
	t.Helper()
	_, err := w.Commit()
	check(t, err)
}

func idOf(i int) string { return fmt.Sprintf("WAKE-%021d", i) }

// backlog fills a journal with 60 undelivered wakes, so that it has interior, overflow and free pages.
func backlog(t *testing.T, path string) *Writer {
	w, err := OpenWriter(path)
	check(t, err)
	for i := range 60 {
		entry := &Entry{Seq: w.NextPosition(), Wake: wake.Wake{ID: idOf(i)}, Filtered: []fleet.Filtered{{Destination: "team", Reason: "agents"}}}
		entry.Routed, entry.Wake.Response = entry.Seq, strings.Repeat(idOf(i), 10+i/59*500)
		w.PutEntry(entry)
		for _, destination := range []string{"boss", "phone"} {
			w.PutDelivery(Delivery{Seq: entry.Seq, Delivery: fleet.Delivery{Destination: destination, State: fleet.Pending, Attempts: 2, Detail: "no route"}})
		}
	}
	for i := range 20 {
		put(w, fmt.Sprint("PRUNED-", i), fleet.Sent)
	}
	w.PutAgent(&Agent{Agent: fleet.Agent{Session: wake.Session{Handle: "shop"}}})
	w.PutDestination("boss", &Destination{Sent: 21})
	w.AddChange(Change{Handle: "shop"})
	w.AddSignal("SIGNAL")
	w.PutHost(&Host{Name: "farm", Key: "K", Position: 7})
	commit(t, w)
	w.Prune(time.Now().Add(time.Hour), 1000, nil)
	commit(t, w)
	return w
}

func entriesAt(t *testing.T, path string) (entries []Entry, pending []Queued, end int64) {
	r, err := Open(path)
	check(t, err)
	defer r.Close()
	entries, entriesErr := r.Entries(Filter{Routed: true, Limit: 1000})
	pending, pendingErr := r.Undelivered(fleet.Pending)
	end, endErr := r.End()
	check(t, errors.Join(r.Check(), entriesErr, pendingErr, endErr))
	return entries, pending, end
}

func TestAZeroedPageCostsOnlyTheWakesOnIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	check(t, backlog(t, path).Close())
	before, _, _ := entriesAt(t, path)
	sound, err := os.ReadFile(path)
	check(t, err)
	costly := 0
	for at := 0; at < len(sound); at += pageSize {
		page, spoilt := sound[at:at+pageSize], slices.Clone(sound)
		clear(spoilt[at : at+pageSize])
		dir := t.TempDir()
		path := filepath.Join(dir, "journal.db")
		check(t, os.WriteFile(path, spoilt, 0o600))
		_, err := SetAside(path, dir)
		check(t, err)
		after, pending, end := entriesAt(t, path)
		lost := int64(0)
		for _, entry := range before {
			if slices.ContainsFunc(after, func(e Entry) bool { return e.Routed == entry.Routed && reflect.DeepEqual(e.Wake, entry.Wake) }) {
				continue
			}
			if lost++; !bytes.Contains(page, []byte(entry.Wake.ID+entry.Wake.ID)) {
				t.Errorf("page %d cost %s, which is not on it", at/pageSize+1, entry.Wake.ID)
			}
		}
		if told := Losses(dir); len(after) != 60-int(lost) || len(pending) != 2*len(after) || end < before[59].Seq || !slices.Equal(told, []string{loss{lost, lost}.String()}) {
			t.Errorf("page %d: %d wakes with %d deliveries are left, %d are lost, and it says %q", at/pageSize+1, len(after), len(pending), lost, told)
		}
		costly += int(min(lost, 1))
	}
	if costly == 0 {
		t.Error("no page held a wake")
	}
}

// A table that a migration adds fails this until the rescue knows it. The rows are still in the log, as after a kill.
func TestARescueCopiesEveryTable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	old := backlog(t, path)
	defer old.Close()
	_, err := rescue(path, path+".new")
	check(t, err)
	rescued, err := Open(path + ".new")
	check(t, err)
	defer rescued.Close()
	tables, err := collect(rescued, scanValue[string], "SELECT name FROM sqlite_schema WHERE type = 'table'")
	check(t, err)
	for _, table := range tables {
		want, wantErr := old.number("SELECT count(*) FROM " + table)
		got, gotErr := rescued.number("SELECT count(*) FROM " + table)
		if err := errors.Join(wantErr, gotErr); err != nil || got != want || want == 0 {
			t.Errorf("%s has %d of %d rows: %v", table, got, want, err)
		}
	}
	want, _ := old.Record(idOf(59))
	if got, err := rescued.Record(idOf(59)); err != nil || !reflect.DeepEqual(got, want) || len(got.Filtered) != 1 {
		t.Errorf("got %+v, %v", got.Deliveries, err)
	}
}

func TestARescueThatWasCutShortIsFinished(t *testing.T) {
	path, _ := sample(t)
	_, err := rescue(path, path+rescuedSuffix)
	check(t, errors.Join(err, os.Remove(path)))
	w, err := OpenWriter(path)
	check(t, err)
	defer w.Close()
	if !w.Has("D-PENDING") {
		t.Error("the rescued journal was not taken up")
	}
}

func TestAPositionNeverGoesBack(t *testing.T) {
	for name, then := range map[string]func(path string) error{
		"after pruning":  func(string) error { return nil },
		"after a rescue": func(path string) error { _, err := SetAside(path, path+".aside"); return err },
	} {
		path, _ := sample(t)
		w, err := OpenWriter(path)
		check(t, err)
		w.position += time.Hour.Microseconds() // as if the clock had gone back since
		put(w, "NEWEST", fleet.Sent)
		given := w.position
		w.Prune(time.Now().Add(time.Hour), 1000, nil)
		commit(t, w)
		check(t, errors.Join(w.Close(), then(path)))
		w, err = OpenWriter(path)
		check(t, err)
		if end, _ := w.End(); w.Has("NEWEST") || end != given || w.NextPosition() <= given {
			t.Errorf("%s: the end is %d and the next position %d, but %d was given", name, end, w.position, given)
		}
		check(t, w.Close())
	}
}

func TestPruneCountsWakesAndNotPositions(t *testing.T) {
	path, _ := sample(t)
	w, err := OpenWriter(path)
	check(t, err)
	defer w.Close()
	put(w, "AFTER-A-RESTART", fleet.Sent)
	w.Prune(time.Time{}, 10, nil)
	if entries, err := w.Entries(Filter{Limit: 100}); err != nil || len(entries) != 11 {
		t.Errorf("%d wakes are left, want the newest 10 and a failed one: %v", len(entries), err)
	}
}
