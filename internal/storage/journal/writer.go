package journal

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// Writer is the relay's connection. Its changes join one transaction, whose first error Commit returns.
type Writer struct {
	*Reader
	path     string
	position int64
	// firstUnshared is 0 on a machine that has joined no hub.
	firstUnshared int64
	begun         bool
	err           error
}

// The writer leaves its process in a file, so that it can be named and ended when it answers nobody.
const writerSuffix, writerFormat = "-writer", "v1 %d %d\n"

// LastWriter is the process that last opened the journal to write, which may have ended since. It is zero if unknown.
func LastWriter(path string) (writer proc.ID) {
	text, _ := os.ReadFile(path + writerSuffix)
	if _, err := fmt.Sscanf(string(text), writerFormat, &writer.PID, &writer.Start); err != nil {
		return proc.ID{}
	}
	return writer
}

// OpenWriter makes or migrates the journal.
func OpenWriter(path string) (*Writer, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		_ = adoptRescued(path) // there is one only if a relay was killed at the end of a rescue
	}
	self, _ := proc.Lookup(os.Getpid())
	_ = os.WriteFile(path+writerSuffix, fmt.Appendf(nil, writerFormat, self.PID, self.Start), 0o600) // the journal works without it
	return openWriter(path)
}

func openWriter(path string) (*Writer, error) {
	// SQLite gives its side files the mode of this one.
	file, err := files.Open(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	// SQLite takes a damaged version in the header for a file that may only be read.
	const writeVersionAt, newest = 18, 2
	var version [1]byte
	_, _ = file.ReadAt(version[:], writeVersionAt)
	if _ = file.Close(); version[0] > newest {
		return nil, fmt.Errorf("%w: its header is not SQLite's", errUnreadable)
	}
	reader, err := newReader(path, toWrite)
	if err != nil {
		return nil, inPlainWords(err)
	}
	w := &Writer{Reader: reader, path: path}
	if err := w.setUp(); err != nil {
		return nil, errors.Join(inPlainWords(w.diagnose(err)), w.Close())
	}
	return w, nil
}

func (w *Writer) setUp() error {
	format, err := w.format()
	if err != nil {
		return err
	}
	// A commit is not synced; Sync is called before the spool lets go of anything.
	script := "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8388608;"
	script += "PRAGMA secure_delete = ON;" // a rescue must not find deleted rows
	if format == 0 {
		script = "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + script // an empty file has nothing to lose
	}
	if format < Format() {
		script += fmt.Sprintf("BEGIN; %s UPDATE about SET format = %d; PRAGMA user_version = %d; COMMIT;",
			strings.Join(migrations[format:], ""), Format(), leastFormat)
	}
	if _, err := w.conn.ExecContext(context.Background(), script); err != nil {
		return err
	}
	end, err := w.End()
	// The clock puts new positions after those that a cursor saw in a journal that was removed, restored or cut short.
	w.position = max(end, time.Now().UnixMicro())
	return err
}

// Value implements driver.Valuer.
func (c column[T]) Value() (driver.Value, error) {
	if c.value == nil {
		return nil, nil
	}
	// A tool's input is shown as it is stored, and && has to read as that.
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(c.value)
	return text.String(), err
}

// Fail makes the transaction fail, for an error in reading.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Sound is false once the transaction has failed.
func (w *Writer) Sound() bool { return w.err == nil }

func (w *Writer) exec(query string, args ...any) (changed int64) {
	if !w.begun {
		w.begun = true
		w.exec("BEGIN IMMEDIATE")
	}
	if w.err != nil {
		return 0
	}
	statement, err := w.prepare(query)
	if err != nil {
		w.Fail(err)
		return 0
	}
	result, err := statement.Exec(args...)
	if err != nil {
		w.Fail(err)
		return 0
	}
	changed, _ = result.RowsAffected()
	return changed
}

// Commit ends the transaction. After an error the Writer is of no more use.
func (w *Writer) Commit() (changed bool, err error) {
	if changed = w.begun; changed {
		w.exec("COMMIT")
		w.begun = false
	}
	w.err = inPlainWords(w.diagnose(w.err))
	return changed, w.err
}

// Sync makes every commit so far survive a power cut. It may run beside other calls.
func (w *Writer) Sync() error {
	file, err := os.OpenFile(w.path+walSuffix, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// NextPosition is after every position so far.
func (w *Writer) NextPosition() int64 {
	w.position++
	return w.position
}

// Has is true for a wake that is already stored.
func (w *Writer) Has(id string) (found bool) {
	statement, err := w.prepare("SELECT EXISTS (SELECT 1 FROM wakes WHERE id = ?)")
	if err == nil {
		err = statement.QueryRow(id).Scan(&found)
	}
	w.Fail(err)
	return found
}

// AddSignal is false for a signal that was added before.
func (w *Writer) AddSignal(id string) bool {
	return w.exec("INSERT OR IGNORE INTO signals VALUES (?, ?)", id, time.Now().UnixMilli()) > 0
}

// PutEntry stores a wake, or its new routing.
func (w *Writer) PutEntry(e *Entry) {
	s := e.Wake.Session
	w.exec(`INSERT INTO wakes VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?)
		ON CONFLICT (seq) DO UPDATE SET routed = excluded.routed, not_routed = excluded.not_routed, unplanned = excluded.unplanned,
			agent_id = excluded.agent_id, body = excluded.body`,
		e.Seq, e.Wake.ID, time.Now().UnixMilli(), s.Handle, s.AgentID, s.TmuxSessionName, e.Routed, e.NotRouted, e.Unplanned,
		asJSON(e.Settled), asJSON(e.Origin), asJSON(&e.Wake))
	if len(e.Filtered) > 0 {
		w.exec("INSERT OR REPLACE INTO filtered VALUES (?, ?)", e.Seq, asJSON(&e.Filtered))
	} else {
		w.exec("DELETE FROM filtered WHERE seq = ?", e.Seq)
	}
}

// Settle records who dealt with a wake.
func (w *Writer) Settle(id string, settled fleet.Settlement) {
	w.exec("UPDATE wakes SET settled = ? WHERE id = ?", asJSON(&settled), id)
}

// PutDelivery stores a delivery's state.
func (w *Writer) PutDelivery(d Delivery) {
	w.exec("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)",
		d.Seq, d.Destination, string(d.State), d.Attempts, d.FirstDue.UnixMilli(), d.At.UnixMilli(), d.Detail)
}

// PutAgent stores an agent.
func (w *Writer) PutAgent(a *Agent) {
	var ended int64
	if a.State == wake.StateTerminated && !a.Unsettled() {
		ended = a.Since.UnixMilli()
	}
	w.exec("INSERT OR REPLACE INTO agents VALUES (?, ?, ?)", a.Handle, ended, asJSON(a))
}

// PutDestination stores a destination's state.
func (w *Writer) PutDestination(name string, d *Destination) {
	w.exec("INSERT OR REPLACE INTO destinations VALUES (?, ?)", name, asJSON(d))
}

// Prune deletes a batch of wakes that are older than before or beyond the newest most, and is true while more remain.
// It keeps those in use, and every wake that a destination or the hub has yet to get.
func (w *Writer) Prune(before time.Time, most int, inUse []string) (more bool) {
	const batch = 1000
	end, err := w.End()
	w.Fail(err)
	oldestKept, err := w.number("SELECT coalesce((SELECT seq FROM wakes ORDER BY seq LIMIT 1 OFFSET max((SELECT count(*) FROM wakes) - ?, 0)), ?)", most, end+1)
	w.Fail(err)
	deleted := w.exec(`DELETE FROM wakes WHERE seq IN (SELECT seq FROM wakes
		WHERE seq < max(?1, coalesce((SELECT seq FROM wakes WHERE at >= ?2 ORDER BY seq LIMIT 1), ?3))
		AND (?6 = 0 OR seq < ?6) AND NOT unplanned AND id NOT IN (SELECT value FROM json_each(?4) WHERE value IS NOT NULL)
		AND NOT EXISTS (SELECT 1 FROM deliveries WHERE deliveries.seq = wakes.seq AND state IN ('pending', 'failed'))
		LIMIT ?5)`, oldestKept, before.UnixMilli(), end+1, asJSON(&inUse), batch, w.firstUnshared)
	if deleted > 0 {
		w.exec("UPDATE about SET position = ?", end)
	}
	if deleted < batch {
		w.pruneChanges()
		w.exec("DELETE FROM agents WHERE ended BETWEEN 1 AND ? AND NOT EXISTS (SELECT 1 FROM wakes WHERE wakes.handle = agents.handle)",
			time.Now().Add(-Lately).UnixMilli())
		w.exec("DELETE FROM signals WHERE at < ?", time.Now().Add(-24*time.Hour).UnixMilli())
	}
	return deleted == batch
}
