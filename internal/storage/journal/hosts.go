package journal

import (
	"database/sql"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// Change is one thing that happened on a host which has joined a hub. The operators get each, in the order of their positions.
// With none of Made, Settled and Released, it says that the agent's state has changed, or with no Handle, that all may have.
type Change struct {
	Position int64  `json:"position"`
	Handle   string `json:"handle,omitempty"`
	// ID is the wake that was made, settled or released.
	ID       string    `json:"id,omitempty"`
	Made     *Made     `json:"made,omitempty"`
	Settled  *Settled  `json:"settled,omitempty"`
	Released *Released `json:"released,omitempty"`
}

// Made is how a new wake was routed. Its fields are those of agents.NewWake.
type Made struct {
	NotRouted     string `json:"not_routed,omitempty"`
	Withheld      bool   `json:"withheld,omitempty"`
	SparesPeople  bool   `json:"spares_people,omitempty"`
	MayBeReleased bool   `json:"may_be_released,omitempty"`
	TurnWake      string `json:"turn_wake,omitempty"`
}

// Settled is a settlement, with the destinations that its wake is withdrawn from.
type Settled struct {
	fleet.Settlement
	WithdrawFrom string `json:"withdraw_from"`
}

// Released is a wake that was kept back and is routed now. Its fields are those of agents.Released.
type Released struct {
	ToPeopleOnly bool `json:"to_people_only,omitempty"`
	SparesPeople bool `json:"spares_people,omitempty"`
}

// Host is what a relay remembers of a host in its fleet, its own included.
type Host struct {
	Name string `json:"name"`
	// Key tells the host from a later one of the same name.
	Key      string `json:"key"`
	Operator bool   `json:"operator,omitempty"`
	// RosterSerial, in a host's own row, is that of the newest roster which it has seen.
	RosterSerial int64 `json:"roster_serial,omitempty"`
	// Position is that of the host's last change which this journal has. StreamMade and Sequence are its place in the hub's stream.
	Position   int64     `json:"position,omitempty"`
	StreamMade time.Time `json:"stream_made,omitzero"`
	Sequence   uint64    `json:"sequence,omitempty"`
	LastSeen   time.Time `json:"last_seen,omitzero"`
	// Lost is the wake about the host's present silence.
	Lost string `json:"lost,omitempty"`
}

func scanJSON[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(asJSON(&value))
	return value, err
}

// Changes lists the first changes after a position.
func (r *Reader) Changes(after int64, most int) ([]Change, error) {
	return collect(r, scanJSON[Change], "SELECT body FROM changes WHERE position > ? ORDER BY position LIMIT ?", after, most)
}

// NewestChange is 0 while there is none.
func (r *Reader) NewestChange() (position int64, err error) {
	return r.number("SELECT coalesce(max(position), 0) FROM changes")
}

// Hosts is empty on a machine that is on its own.
func (r *Reader) Hosts() ([]Host, error) { return collect(r, scanJSON[Host], "SELECT body FROM hosts") }

// AddChange stores a change at a new position, and returns that.
func (w *Writer) AddChange(c Change) int64 {
	c.Position = w.NextPosition()
	w.exec("INSERT INTO changes VALUES (?, ?)", c.Position, asJSON(&c))
	return c.Position
}

// DropChanges is for a host that has left its fleet.
func (w *Writer) DropChanges() { w.exec("DELETE FROM changes") }

// SharedUntil keeps Prune from the wakes after a position, which the hub has yet to get. New positions come after it.
func (w *Writer) SharedUntil(position int64) {
	w.firstUnshared, w.position = position+1, max(w.position, position)
}

// pruneChanges removes the shared changes that are older than every wake. The newest stays, to hold its position.
func (w *Writer) pruneChanges() {
	if w.firstUnshared > 0 {
		w.exec("DELETE FROM changes WHERE position < min(?1 - 1, coalesce((SELECT min(seq) FROM wakes), ?1))", w.firstUnshared)
	}
}

// PutHost stores a host.
func (w *Writer) PutHost(h *Host) {
	w.exec("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?)", h.Name, h.Key, asJSON(h))
}

// DropHost forgets a host.
func (w *Writer) DropHost(name string) { w.exec("DELETE FROM hosts WHERE name = ?", name) }

// HandleOf names the agent of the wake with exactly this id. It is empty if there is none.
func (w *Writer) HandleOf(id string) string {
	handles, err := collect(w.Reader, scanValue[string], "SELECT handle FROM wakes WHERE id = ?", id)
	w.Fail(err)
	return strings.Join(handles, "")
}
