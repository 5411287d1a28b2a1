package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/files"
)

const (
	rescuedSuffix = "-rescued"
	lossSuffix    = ".lost.txt"
)

// SetAside moves a damaged journal and its side files into dir. Every row that can still be read goes into a new journal
// at path, with its position unchanged, so that each cursor goes on from where it was.
func SetAside(path, dir string) (kept string, err error) {
	// The damaged journal stays in place until the new one is whole, so a relay that is killed meanwhile loses nothing.
	lost, err := rescue(path, path+rescuedSuffix)
	if err != nil {
		return "", err
	}
	if kept, err = files.SetAside(path, dir); err != nil {
		return kept, err
	}
	_ = os.Rename(path+walSuffix, kept+walSuffix) // it may not exist
	return kept, errors.Join(adoptRescued(path), os.WriteFile(kept+lossSuffix, []byte(lost.String()+"\n"), 0o600))
}

func adoptRescued(path string) error {
	if _, err := os.Stat(path + rescuedSuffix); err != nil {
		return err
	}
	removeWithSideFiles(path)
	return errors.Join(os.Rename(path+rescuedSuffix, path), files.SyncDir(filepath.Dir(path)))
}

func removeWithSideFiles(path string) {
	for _, suffix := range []string{walSuffix, shmSuffix, ""} {
		_ = os.Remove(path + suffix) // it may not exist
	}
}

// Losses says in a sentence what was lost with each journal that is set aside in dir.
func Losses(dir string) (sentences []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), lossSuffix) {
			if text, _ := os.ReadFile(filepath.Join(dir, entry.Name())); len(text) > 0 {
				sentences = append(sentences, strings.TrimSpace(string(text)))
			}
		}
	}
	return sentences
}

// loss counts the wakes that an index or a delivery names, and whose own row could not be read.
type loss struct{ wakes, undelivered int64 }

func (l loss) String() string {
	switch l.wakes {
	case 0:
		return "the journal was damaged, and no wake is known to be lost"
	case 1:
		return fmt.Sprintf("the journal was damaged: 1 wake was lost (%d undelivered)", l.undelivered)
	}
	return fmt.Sprintf("the journal was damaged: %d wakes were lost (%d undelivered)", l.wakes, l.undelivered)
}

func rescue(damaged, path string) (lost loss, err error) {
	old, err := openPages(damaged)
	if err != nil {
		return lost, err
	}
	defer old.close()
	removeWithSideFiles(path)
	w, err := openWriter(path)
	if err != nil {
		return lost, err
	}
	// A delivery can come before its wake.
	_, err = w.conn.ExecContext(context.Background(), "PRAGMA foreign_keys = OFF")
	w.Fail(err)
	r := rescuer{Writer: w, readable: map[int64]bool{}}
	for row := range old.rows() {
		r.copy(row)
	}
	lost = r.finish()
	if _, err = w.Commit(); err == nil {
		_, err = w.conn.ExecContext(context.Background(), "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	if err = inPlainWords(errors.Join(err, w.Close())); err != nil {
		removeWithSideFiles(path) // on a full disk it would keep the room from the hooks
	}
	return lost, err
}

type rescuer struct {
	*Writer
	// readable has every wake that some row names, and says whether its own row could be read.
	readable map[int64]bool
	end      int64
}

var wakeShape = regexp.MustCompile(`^ntittt[ni]ti[nt][nt]t$`)

// These tell a position, which counts from the clock's microseconds, from a time in milliseconds, and that from a small rowid.
const leastPosition, leastTime = 1e14, 1e11

// copy stores a row in the table that has its shape.
func (r *rescuer) copy(row rawRow) {
	v := row.values
	switch {
	case row.inIndex:
		r.copyIndexed(row)
	case wakeShape.MatchString(row.shape):
		const id, routed, unplanned, settled, origin, body = 1, 6, 8, 9, 10, 11
		var e Entry
		r.name(row.rowid)
		if cmp.Or(asJSON(&e.Settled).Scan(v[settled]), asJSON(&e.Origin).Scan(v[origin]), asJSON(&e.Wake).Scan(v[body])) != nil || e.Wake.ID != v[id] {
			return
		}
		v[0], v[unplanned] = row.rowid, v[unplanned] != int64(0)
		r.exec("INSERT OR IGNORE INTO wakes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", v...)
		position, _ := v[routed].(int64)
		r.readable[row.rowid], r.end = true, max(r.end, position)
	case row.shape == "tit" && decodes[Agent](v[2]):
		r.exec("INSERT OR IGNORE INTO agents VALUES (?, ?, ?)", v...)
	case row.shape == "tt" && decodes[Destination](v[1]):
		r.exec("INSERT OR IGNORE INTO destinations VALUES (?, ?)", v...)
	case row.shape == "nt" && decodes[[]fleet.Filtered](v[1]):
		r.exec("INSERT OR IGNORE INTO filtered VALUES (?, ?)", row.rowid, v[1])
	case row.shape == "nt" && row.rowid > leastPosition && decodes[Change](v[1]):
		r.exec("INSERT OR IGNORE INTO changes VALUES (?, ?)", row.rowid, v[1])
	case row.shape == "ttt" && decodes[Host](v[2]):
		r.exec("INSERT OR IGNORE INTO hosts VALUES (?, ?, ?)", v...)
	case row.shape == "ii": // the table "about"
		r.end = max(r.end, v[1].(int64))
	}
}

func (r *rescuer) copyIndexed(row rawRow) {
	switch v := row.values; row.shape {
	case "ittiiit":
		r.name(v[0].(int64))
		r.exec("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)", v...)
	case "tti": // The index deliveries_open has enough to make up for a delivery's own row.
		r.name(v[2].(int64))
		r.exec("INSERT OR IGNORE INTO deliveries VALUES (?3, ?1, ?2, 0, ?4, ?4, '')", append(v, time.Now().UnixMilli())...)
	case "ti", "ii": // An index of wakes ends in the position.
		if seq := v[1].(int64); seq > leastPosition {
			r.name(seq)
		} else if row.shape == "ti" && seq > leastTime {
			// A signal that counted twice would undo the wakes that followed it.
			r.exec("INSERT OR IGNORE INTO signals VALUES (?, ?)", v...)
		}
	}
}

func decodes[T any](stored any) bool { return asJSON(new(T)).Scan(stored) == nil }

func (r *rescuer) name(seq int64) {
	if r.end = max(r.end, seq); !r.readable[seq] {
		r.readable[seq] = false
	}
}

// finish removes what belongs to the wakes that are lost, and counts those.
func (r *rescuer) finish() (lost loss) {
	for _, readable := range r.readable {
		if !readable {
			lost.wakes++
		}
	}
	const orphaned = " WHERE seq NOT IN (SELECT seq FROM wakes)"
	var err error
	lost.undelivered, err = r.number("SELECT count(DISTINCT seq) FROM deliveries" + orphaned + " AND state IN ('pending', 'failed')")
	r.Fail(err)
	r.exec("DELETE FROM deliveries" + orphaned)
	r.exec("DELETE FROM filtered" + orphaned)
	r.exec("UPDATE about SET position = ?", r.end)
	return lost
}
