package journal

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

const selectEntries = "SELECT seq, coalesce(routed, 0), not_routed, unplanned, settled, origin, wakes.body, filtered.body FROM wakes LEFT JOIN filtered USING (seq) "

func scanEntry(rows *sql.Rows) (e Entry, err error) {
	err = rows.Scan(&e.Seq, &e.Routed, &e.NotRouted, &e.Unplanned, asJSON(&e.Settled), asJSON(&e.Origin), asJSON(&e.Wake), asJSON(&e.Filtered))
	return e, err
}

// ErrNoWake is an id that the journal does not hold.
var ErrNoWake = errors.New("no such wake")

// Entry finds a wake by its id, or by a start of it that no other id has, in either letter case.
func (r *Reader) Entry(id string) (Entry, error) {
	const mostListed = 5
	start := strings.ToUpper(strings.TrimSpace(id))
	entries, err := collect(r, scanEntry, selectEntries+"WHERE id = ?", start)
	if len(entries) == 0 && err == nil && start != "" {
		entries, err = collect(r, scanEntry, selectEntries+"WHERE id > ?1 AND id < ?1 || '~' ORDER BY id DESC LIMIT ?2", start, mostListed)
	}
	switch {
	case err != nil:
		return Entry{}, err
	case len(entries) == 0:
		return Entry{}, fmt.Errorf("%w: %q; `wakerelay log` lists them", ErrNoWake, id)
	case len(entries) == 1:
		return entries[0], nil
	}
	choices := make([]string, len(entries))
	for i, e := range entries {
		choices[i] = fmt.Sprintf("%s (%s %s)", e.Wake.ID, e.Wake.Session.Handle, e.Wake.Trigger)
	}
	return Entry{}, fmt.Errorf("%q begins several ids; the newest are %s", id, strings.Join(choices, ", "))
}

// Filter picks wakes after a position. Each of its lists, unless nil, has the only values to pick.
type Filter struct {
	After int64
	// Until, if set, is the last position to pick.
	Until int64
	// Routed leaves out noise, and orders by Entry.Routed.
	Routed   bool
	Handles  []string
	Triggers []wake.Trigger
	IDs      []string
	// Holds, if set, is text that the stored JSON of the wake or its settlement must hold, in either case of ASCII letters.
	Holds string
	// Backwards begins with the newest wake.
	Backwards bool
	Limit     int
}

// Position is where an entry stands in the filter's order.
func (f Filter) Position(e Entry) int64 {
	if f.Routed {
		return max(e.Routed, e.Seq)
	}
	return e.Seq
}

// span is the column that orders the wakes, and a condition on it whose parameters are After and last.
func (f Filter) span() (order, condition string) {
	if order = "seq"; f.Routed {
		order = "routed"
	}
	return order, fmt.Sprintf("%[1]s > ?1 AND %[1]s <= ?2", order)
}

func (f Filter) last() int64 { return cmp.Or(f.Until, math.MaxInt64) }

// Entries lists wakes, oldest first unless the filter says otherwise.
func (r *Reader) Entries(f Filter) ([]Entry, error) {
	order, conditions := f.span()
	if f.Backwards {
		order += " DESC"
	}
	args := []any{f.After, f.last(), f.Limit}
	and := func(condition string, arg any) {
		args = append(args, arg)
		conditions += " AND " + strings.ReplaceAll(condition, "?", fmt.Sprint("?", len(args)))
	}
	const inList = " IN (SELECT value FROM json_each(?))"
	if f.Handles != nil {
		and("handle"+inList, asJSON(&f.Handles))
	}
	if f.Triggers != nil {
		and(triggerOfRow+inList, asJSON(&f.Triggers))
	}
	if f.IDs != nil {
		and("id"+inList, asJSON(&f.IDs))
	}
	if f.Holds != "" {
		and("(body LIKE ? OR settled LIKE ?)", "%"+f.Holds+"%")
	}
	return collect(r, scanEntry, fmt.Sprintf("%sWHERE seq IN (SELECT seq FROM wakes %s WHERE %s ORDER BY %s LIMIT ?3) ORDER BY %[4]s",
		selectEntries, r.indexFor(f), conditions, order), args...)
}

// indexFor names the index that leads straight to the filter's wakes. Left to itself, SQLite walks the whole span to save a sort.
func (r *Reader) indexFor(f Filter) string {
	switch {
	case f.IDs != nil:
		return "INDEXED BY sqlite_autoindex_wakes_1"
	case f.Routed:
		return "INDEXED BY wakes_routed"
	case f.Triggers != nil && !r.outdated:
		return "INDEXED BY wakes_trigger"
	case f.Handles != nil:
		return "INDEXED BY wakes_handle"
	}
	return ""
}

func scanSessions(rows *sql.Rows) (pair []wake.Session, err error) {
	var then, now wake.Session
	err = rows.Scan(&then.Handle, &then.AgentID, &then.TmuxSessionName, asJSON(&now))
	now.Handle = then.Handle
	return []wake.Session{then, now}, err
}

// Sessions lists the agents that have wakes between the filter's positions, by their names then and by their names now.
func (r *Reader) Sessions(f Filter) ([]wake.Session, error) {
	_, inSpan := f.span()
	args := []any{f.After, f.last()}
	if f.IDs != nil {
		inSpan, args = inSpan+" AND id IN (SELECT value FROM json_each(?3))", append(args, asJSON(&f.IDs))
	}
	pairs, err := collect(r, scanSessions, "SELECT handle, agent_id, session_name, body FROM (SELECT DISTINCT handle, agent_id, session_name FROM wakes WHERE "+
		inSpan+") LEFT JOIN agents USING (handle)", args...)
	return slices.Concat(pairs...), err
}

// AllSessions lists each agent that has a wake, by the names of its first one and by its names now. It reads one wake for each.
func (r *Reader) AllSessions() ([]wake.Session, error) {
	pairs, err := collect(r, scanSessions, `WITH RECURSIVE firsts (seq) AS (
			SELECT (SELECT seq FROM wakes ORDER BY handle, seq LIMIT 1)
			UNION ALL
			SELECT (SELECT seq FROM wakes AS later WHERE later.handle > wakes.handle ORDER BY later.handle, seq LIMIT 1) FROM firsts JOIN wakes USING (seq))
		SELECT handle, agent_id, session_name, agents.body FROM firsts CROSS JOIN wakes USING (seq) LEFT JOIN agents USING (handle)`)
	return slices.Concat(pairs...), err
}

// Before is the position of the last wake stored before a time. It bisects, since wakes are stored in the order of time.
func (r *Reader) Before(at time.Time) (position int64, err error) {
	high, err := r.End()
	for position < high && err == nil {
		middle := position + (high-position+1)/2
		var earlier int64
		earlier, err = r.number("SELECT coalesce((SELECT iif(at < ?, seq, 0) FROM wakes WHERE seq >= ? ORDER BY seq LIMIT 1), 0)", at.UnixMilli(), middle)
		if earlier > 0 {
			position = earlier
		} else {
			high = middle - 1
		}
	}
	return position, err
}
