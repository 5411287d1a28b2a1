package journal

import (
	"database/sql"
	"slices"
	"time"
)

// Mark is how far an agent's transcript went at one of its wakes.
type Mark struct {
	Seq        int64
	At         time.Time
	Transcript string
	End        int64
}

const selectMarks = `SELECT seq, wakes.body ->> 'timestamp', origin ->> 'transcript', origin ->> 'transcript_end' FROM wakes `

const isEarlierMark = ` handle = ? AND seq < ? AND origin ->> 'transcript_end' > 0 `

func scanMark(rows *sql.Rows) (m Mark, err error) {
	var at string
	if err = rows.Scan(&m.Seq, &at, &m.Transcript, &m.End); err == nil {
		m.At, err = time.Parse(time.RFC3339, at)
	}
	return m, err
}

// LastSentMark is the mark of the agent's last wake before seq that reached the destination. It is zero if there is none.
func (r *Reader) LastSentMark(destination, handle string, seq int64) (Mark, error) {
	marks, err := collect(r, scanMark, selectMarks+"CROSS JOIN deliveries USING (seq) WHERE destination = ? AND state = 'sent' AND"+
		isEarlierMark+"ORDER BY seq DESC LIMIT 1", destination, handle, seq)
	if len(marks) == 0 {
		return Mark{}, err
	}
	return marks[0], err
}

// MarksBetween lists at most limit of the agent's newest marks between two wakes, oldest first.
func (r *Reader) MarksBetween(handle string, after, before int64, limit int) ([]Mark, error) {
	marks, err := collect(r, scanMark, selectMarks+"WHERE seq > ? AND"+isEarlierMark+"ORDER BY seq DESC LIMIT ?", after, handle, before, limit)
	slices.Reverse(marks)
	return marks, err
}
