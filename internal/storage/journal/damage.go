package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/wakerelay/wakerelay/internal/fleet"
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

// diskError is an error of SQLite's for which Unwritable is true.
type diskError struct{ cause error }

func (e diskError) Unwrap() []error { return []error{fleet.ErrUnwritable, e.cause} }

func (e diskError) Error() string {
	why := "its disk is full, read-only or failing"
	if hasCode(e.cause, sqlite3.SQLITE_FULL) {
		why = "its disk is full"
	} else if hasCode(e.cause, sqlite3.SQLITE_READONLY) {
		why = "it is read-only"
	}
	return fmt.Sprintf("%v: %s", fleet.ErrUnwritable, why)
}

func inPlainWords(err error) error {
	if Unwritable(err) {
		return diskError{err}
	}
	return err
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

// checkSchema allows further tables, which a later release may have added.
func (r *Reader) checkSchema() error {
	const query = "SELECT coalesce(group_concat(sql || ';', ''), '') FROM sqlite_schema"
	empty, err := openEmpty()
	if err != nil {
		return err
	}
	defer empty.Close()
	var want, got string
	if err := empty.row(query).Scan(&want); err != nil {
		return err
	}
	err = r.row(query).Scan(&got)
	missing := func(statement string) bool { return !strings.Contains(got, statement) }
	if err == nil && slices.ContainsFunc(strings.SplitAfter(want, ";"), missing) || hasCode(err, sqlite3.SQLITE_ERROR) {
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
