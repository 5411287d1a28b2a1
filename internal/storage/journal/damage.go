package journal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/files"
)

var errUnreadable = errors.New("the journal holds something that cannot be read")

func hasCode(err error, codes ...int) bool {
	const primaryCode = 0xff
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, failure.Code()&primaryCode)
}

// Damaged is true for an error that only a new journal will mend.
func Damaged(err error) bool {
	return hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) || errors.Is(err, errUnreadable)
}

// Unwritable is true for an error that is the disk's, and not the journal's.
func Unwritable(err error) bool {
	return hasCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
}

// diagnose looks for damage behind an error that does not name it, which would otherwise end every relay in turn.
func (r *Reader) diagnose(err error) error {
	if hasCode(err, sqlite3.SQLITE_ERROR) {
		return cmp.Or(r.checkSchema(), err)
	}
	if errors.Is(err, ErrNoWake) || hasCode(err, sqlite3.SQLITE_CONSTRAINT) {
		if damage := r.Check(); Damaged(damage) {
			return damage
		}
	}
	return err
}

func (r *Reader) checkSchema() error {
	const query = "SELECT coalesce(group_concat(sql ORDER BY name), '') FROM sqlite_schema"
	empty, err := openEmpty()
	if err != nil {
		return err
	}
	defer empty.Close()
	var want, got string
	if err := empty.row(query).Scan(&want); err != nil {
		return err
	}
	if err = r.row(query).Scan(&got); err == nil && got != want || hasCode(err, sqlite3.SQLITE_ERROR) {
		return fmt.Errorf("%w: its tables are not the expected ones", errUnreadable)
	}
	return err
}

// Check reads the whole journal, to find damage.
func (r *Reader) Check() error {
	if err := r.checkSchema(); err != nil {
		return err
	}
	var verdict string
	if err := r.row("PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %s", errUnreadable, verdict)
	}
	for filter := (Filter{Limit: 100}); ; {
		entries, err := r.Entries(filter)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		filter.After = entries[len(entries)-1].Seq
	}
	_, agentsErr := r.Agents()
	_, statesErr := r.Destinations()
	return cmp.Or(agentsErr, statesErr)
}

// SetAside moves a damaged journal and its side files into dir. What it can still read of the agents
// and of the undelivered wakes goes into a new journal at path.
func SetAside(path, dir string) (kept string, err error) {
	if kept, err = files.SetAside(path, dir); err != nil {
		return kept, err
	}
	for _, side := range []string{"-wal", "-shm"} {
		_ = os.Rename(path+side, kept+side) // they may not exist
	}
	old, unreadable := newReader(kept, "ro")
	if unreadable != nil {
		return kept, nil //nolint:nilerr // there is then nothing to rescue
	}
	defer old.Close()
	w, err := OpenWriter(path)
	if err != nil {
		return kept, err
	}
	w.rescue(old)
	_, err = w.Commit()
	return kept, errors.Join(err, w.Close())
}

// rescue ignores errors in reading: each read returns what came before the damage.
func (w *Writer) rescue(old *Reader) {
	deliveries := map[string][]Delivery{}
	for _, state := range []fleet.DeliveryState{fleet.Pending, fleet.Failed} {
		undelivered, _ := old.Undelivered(state)
		for _, queued := range undelivered {
			deliveries[queued.ID] = append(deliveries[queued.ID], queued.Delivery)
		}
	}
	ids, _ := collect(old, scanValue[string], "SELECT id FROM wakes WHERE unplanned")
	agents, _ := old.Agents()
	for _, a := range agents {
		w.PutAgent(a)
		ids = append(append(ids, a.Held, a.Deciding), a.OpenPrompts...)
	}
	ids = slices.AppendSeq(ids, maps.Keys(deliveries))
	slices.Sort(ids) // which is each agent's order
	for _, id := range slices.Compact(ids) {
		entry, err := old.Entry(id)
		if err != nil || entry.Wake.ID != id {
			continue
		}
		// New positions come after every cursor.
		if entry.Seq = w.NextPosition(); entry.Routed != 0 {
			entry.Routed = entry.Seq
		}
		w.PutEntry(&entry)
		for _, delivery := range deliveries[id] {
			delivery.Seq = entry.Seq
			w.PutDelivery(delivery)
		}
	}
}
