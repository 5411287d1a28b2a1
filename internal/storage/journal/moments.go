package journal

import (
	"database/sql"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// Moment is the little that a report needs of a wake.
type Moment struct {
	Handle string
	At     time.Time
	// Took is the length of the turn that the wake ends.
	Took time.Duration
	// Prompt is empty for a wake that is none.
	Prompt       wake.PromptKind
	Status       wake.Status
	FromSubagent bool
	// SettledAt and Outcome are set only for a wake that asks something.
	SettledAt time.Time
	Outcome   fleet.Outcome
}

// Asks is true for a prompt, and for a turn that ends with a question.
func (m Moment) Asks() bool { return m.Prompt != "" || m.Status == wake.StatusQuestion }

// Moments gives each wake of one trigger after a position, oldest first, and leaves out repeats. It reads only an index.
func (r *Reader) Moments(trigger wake.Trigger, after int64, each func(Moment)) error {
	var handle, facts string
	var settled sql.NullString
	_, err := collect(r, func(rows *sql.Rows) (none struct{}, err error) {
		if err := rows.Scan(&handle, &facts, &settled); err != nil {
			return none, err
		}
		m, repeat := readFacts(facts)
		if m.Handle = handle; m.Asks() && settled.Valid {
			m.readSettlement(settled.String)
		}
		if !repeat {
			each(m)
		}
		return none, nil
	}, "SELECT handle, "+factsOfRow+", settled FROM wakes "+r.indexFor(Filter{Triggers: []wake.Trigger{trigger}})+
		" WHERE "+triggerOfRow+" = ? AND seq > ? ORDER BY seq", string(trigger), after)
	return err
}

// readFacts reads a value of factsOfRow. Only its last element can hold a comma or an escape.
func readFacts(facts string) (m Moment, repeat bool) {
	next := func() (element string) {
		if element, facts, _ = strings.Cut(facts, ","); element == "null" {
			return ""
		}
		return strings.Trim(element, `["`)
	}
	m.At, _ = time.Parse(time.RFC3339, next())
	m.Took = time.Duration(gjson.Parse(next()).Int()) * time.Millisecond
	m.Prompt, m.Status = wake.PromptKind(next()), wake.Status(next())
	repeat = next() == "true"
	m.FromSubagent = facts != "null]"
	return m, repeat
}

// readSettlement picks three values from a fleet.Settlement, which is several times quicker than decoding it.
func (m *Moment) readSettlement(stored string) {
	var settled fleet.Settlement
	gjson.Parse(stored).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "at":
			m.SettledAt = value.Time()
		case "reply":
			settled.Reply = &fleet.Reply{Decision: fleet.Decision(value.Get("decision").Str)}
		case "ended":
			settled.Ended = spool.How(value.Str)
		case "by":
			settled.By = value.Str
		}
		return true
	})
	m.Outcome = settled.Outcome(m.Prompt)
}
