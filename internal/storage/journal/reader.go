package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// Reader is one connection, for one goroutine at a time.
type Reader struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	outdated   bool
}

// Open opens the journal for reading. Where there is none yet, it reads as empty.
func Open(path string) (*Reader, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return openEmpty()
	}
	r, err := openStored(path, toRead)
	// SQLite makes side files even to read. It can do without them while the main file holds everything.
	if log, statErr := os.Stat(path + walSuffix); Unwritable(err) && (statErr != nil || log.Size() == 0) {
		r, err = openStored(path, toReadAlone)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, inPlainWords(err))
	}
	return r, nil
}

func openStored(path, options string) (*Reader, error) {
	r, err := newReader(path, options)
	if err != nil {
		return nil, err
	}
	format, err := r.format()
	if err == nil && format > 0 {
		if err = r.addMissingTables(format); err == nil {
			return r, nil
		}
	}
	if err := errors.Join(err, r.Close()); err != nil {
		return nil, err
	}
	return openEmpty()
}

func openEmpty() (*Reader, error) {
	r, err := newReader("empty", inMemory)
	if err == nil {
		_, err = r.conn.ExecContext(context.Background(), strings.Join(migrations, ""))
	}
	return r, err
}

func newReader(path, options string) (*Reader, error) {
	db, conn, err := connect(path, options)
	return &Reader{db: db, conn: conn, statements: map[string]*sql.Stmt{}}, err
}

// Close ends the connection.
func (r *Reader) Close() error {
	for _, statement := range r.statements {
		_ = statement.Close()
	}
	return errors.Join(r.conn.Close(), r.db.Close())
}

func (r *Reader) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := r.statements[query]; ok {
		return statement, nil
	}
	statement, err := r.conn.PrepareContext(context.Background(), query)
	if err == nil {
		r.statements[query] = statement
	}
	return statement, err
}

func (r *Reader) row(query string, args ...any) *sql.Row {
	return r.conn.QueryRowContext(context.Background(), query, args...)
}

func collect[T any](r *Reader, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	statement, err := r.prepare(query)
	if err != nil {
		return nil, r.diagnose(err)
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, r.diagnose(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return all, fmt.Errorf("%w: %w", errUnreadable, err)
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func (r *Reader) number(query string, args ...any) (int64, error) {
	numbers, err := collect(r, scanValue[int64], query, args...)
	if err != nil {
		return 0, err
	}
	return numbers[0], nil
}

func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// column reads and writes a value as JSON text.
type column[T any] struct{ value *T }

func (c column[T]) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return nil
	}
	return json.Unmarshal([]byte(text), c.value)
}

func asJSON[T any](value *T) column[T] { return column[T]{value} }

// End is the newest position. Pruning does not lower it.
func (r *Reader) End() (position int64, err error) {
	return r.number(`SELECT max(coalesce((SELECT max(position) FROM about), 0), coalesce((SELECT max(seq) FROM wakes), 0),
		coalesce((SELECT max(routed) FROM wakes WHERE routed IS NOT NULL), 0), coalesce((SELECT max(position) FROM changes), 0))`)
}

const selectQueued = `SELECT seq, destination, state, attempts, first_due, d.at, detail, id, handle FROM deliveries d JOIN wakes USING (seq) `

func scanQueued(rows *sql.Rows) (q Queued, err error) {
	var firstDue, at int64
	err = rows.Scan(&q.Seq, &q.Destination, &q.State, &q.Attempts, &firstDue, &at, &q.Detail, &q.ID, &q.Handle)
	q.FirstDue, q.At = time.UnixMilli(firstDue), time.UnixMilli(at).UTC()
	return q, err
}

// Undelivered lists the deliveries that are pending, or failed, oldest first.
func (r *Reader) Undelivered(state fleet.DeliveryState) ([]Queued, error) {
	// The plus keeps SQLite from walking the whole table to save a sort.
	return collect(r, scanQueued, selectQueued+"WHERE state IN ('pending', 'failed') AND state = ? ORDER BY +seq", state)
}

// Record is a wake with its deliveries.
func (r *Reader) Record(id string) (fleet.Record, error) {
	entry, err := r.Entry(id)
	if err != nil {
		return fleet.Record{}, err
	}
	record := fleet.Record{Wake: entry.Wake, NotRouted: entry.NotRouted, Filtered: entry.Filtered, Settled: entry.Settled, Deliveries: []fleet.Delivery{}}
	if entry.Unplanned {
		record.NotRouted = "waiting for the config to be mended"
	}
	deliveries, err := collect(r, scanQueued, selectQueued+"WHERE seq = ? ORDER BY destination", entry.Seq)
	for _, delivery := range deliveries {
		record.Deliveries = append(record.Deliveries, delivery.Delivery.Delivery)
	}
	return record, err
}

// Unplanned lists some of the wakes that came while the config was broken, oldest first.
func (r *Reader) Unplanned() ([]Entry, error) {
	return collect(r, scanEntry, selectEntries+"WHERE unplanned ORDER BY seq LIMIT 500")
}

// Lately is how long an agent that has ended is still listed.
const Lately = time.Hour

func scanAgent(rows *sql.Rows) (*Agent, error) {
	agent := &Agent{}
	return agent, rows.Scan(asJSON(agent))
}

// Agents lists the living agents and those that ended lately.
func (r *Reader) Agents() ([]*Agent, error) {
	return collect(r, scanAgent, "SELECT body FROM agents WHERE ended = 0 OR ended > ?", time.Now().Add(-Lately).UnixMilli())
}

// AllAgents lists every agent that still has a wake, however long ago it ended.
func (r *Reader) AllAgents() ([]*Agent, error) {
	return collect(r, scanAgent, "SELECT body FROM agents")
}

// Agent is nil for a handle that is free.
func (r *Reader) Agent(handle string) (*Agent, error) {
	agents, err := collect(r, scanAgent, "SELECT body FROM agents WHERE handle = ?", handle)
	if len(agents) == 0 {
		return nil, err
	}
	return agents[0], err
}

// Destinations gives the state of each destination that was ever tried.
func (r *Reader) Destinations() (map[string]Destination, error) {
	all := map[string]Destination{}
	_, err := collect(r, func(rows *sql.Rows) (name string, err error) {
		var destination Destination
		err = rows.Scan(&name, asJSON(&destination))
		all[name] = destination
		return name, err
	}, "SELECT name, body FROM destinations")
	return all, err
}

// Backlog counts the pending and failed deliveries of each destination that has any.
func (r *Reader) Backlog() ([]fleet.Destination, error) {
	return collect(r, func(rows *sql.Rows) (d fleet.Destination, err error) {
		err = rows.Scan(&d.Name, &d.Pending, &d.Failed)
		return d, err
	}, "SELECT destination, sum(state = 'pending'), sum(state = 'failed') FROM deliveries WHERE state IN ('pending', 'failed') GROUP BY destination")
}
