// Package journal is the SQLite database of wakes, deliveries and agents. The relay alone writes it.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// migrations[n] takes the journal from format n to n+1. A released entry never changes.
// An entry after the first only adds tables and indexes, so that an earlier release can go on using the journal.
var migrations = []string{`
CREATE TABLE wakes (
	seq          INTEGER PRIMARY KEY,
	id           TEXT NOT NULL UNIQUE,
	at           INTEGER NOT NULL,
	handle       TEXT NOT NULL,
	agent_id     TEXT NOT NULL,
	session_name TEXT NOT NULL,
	-- The place among routed wakes: seq, or a later number for one that was held.
	routed       INTEGER,
	not_routed   TEXT NOT NULL,
	-- 1 while a broken config keeps its deliveries from being planned.
	unplanned    INTEGER NOT NULL,
	settled      TEXT,
	origin       TEXT,
	body         TEXT NOT NULL
);
CREATE INDEX wakes_routed ON wakes (routed) WHERE routed IS NOT NULL;
CREATE INDEX wakes_unplanned ON wakes (seq) WHERE unplanned;
CREATE INDEX wakes_handle ON wakes (handle);

CREATE TABLE deliveries (
	seq         INTEGER NOT NULL REFERENCES wakes ON DELETE CASCADE,
	destination TEXT NOT NULL,
	state       TEXT NOT NULL,
	attempts    INTEGER NOT NULL,
	first_due   INTEGER NOT NULL,
	at          INTEGER NOT NULL,
	detail      TEXT NOT NULL,
	PRIMARY KEY (seq, destination)
) WITHOUT ROWID;
CREATE INDEX deliveries_open ON deliveries (destination, state) WHERE state IN ('pending', 'failed');

CREATE TABLE agents (handle TEXT PRIMARY KEY, ended INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX agents_ended ON agents (ended);
CREATE TABLE destinations (name TEXT PRIMARY KEY, body TEXT NOT NULL);
-- Events that are no wakes, so that one read twice from the spool counts once.
CREATE TABLE signals (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
`, `
-- One row. No position that was given out is above both position and the wakes that are left.
CREATE TABLE about (format INTEGER NOT NULL, position INTEGER NOT NULL);
INSERT INTO about VALUES (2, 0);
-- A JSON list of the destinations that a filter kept the wake from.
CREATE TABLE filtered (seq INTEGER PRIMARY KEY REFERENCES wakes ON DELETE CASCADE, body TEXT NOT NULL);
CREATE INDEX wakes_trigger ON wakes (` + triggerOfRow + `, seq, handle, ` + factsOfRow + `, settled);
-- These two are empty on a machine that has joined no hub.
CREATE TABLE changes (position INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE hosts (name TEXT PRIMARY KEY, key TEXT NOT NULL, body TEXT NOT NULL);
`}

// The index wakes_trigger holds these two values, so that `log --trigger` and `report` read no wake that they do not print.
// SQLite keeps it up to date under an earlier release too. A query has to spell them exactly like this to use it.
const (
	triggerOfRow = `iif(json_valid(body), body ->> '$.trigger', NULL)`
	factsOfRow   = `iif(json_valid(body), '' || json_extract(body, '$.timestamp', '$.activity.duration_ms', '$.prompt.kind', '$.status', '$.repeat', '$.subagent.id'), NULL)`
)

// Format is the version of the journal.
func Format() int { return len(migrations) }

// leastFormat is the format that a program must know to use the journal. It is the user_version, which every release checks.
const leastFormat = 1

// The ways to connect. A reader is kept waiting only while the relay opens or closes the journal, or is frozen at that.
const (
	toWrite     = "mode=rw&_pragma=busy_timeout(10000)"
	toRead      = "mode=ro&_pragma=busy_timeout(3000)"
	toReadAlone = "mode=ro&immutable=1"
	inMemory    = "mode=memory"
)

func connect(path, options string) (*sql.DB, *sql.Conn, error) {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: options,
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, nil, err
	}
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, conn, nil
}

// format is 0 for a journal that is yet to be set up.
func (r *Reader) format() (int, error) {
	const maxFormat = 255 // more is no later version, but damage
	var least int
	var hasAbout bool
	err := r.row("SELECT user_version, EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'about') FROM pragma_user_version").Scan(&least, &hasAbout)
	switch {
	case err != nil:
		return 0, r.diagnose(err)
	case least < 0 || least > maxFormat:
		return 0, fmt.Errorf("%w: its format is %d", errUnreadable, least)
	case least > Format():
		return 0, fmt.Errorf("the journal has format %d, and this wakerelay reads up to %d: upgrade it", least, Format())
	case !hasAbout:
		return least, nil
	}
	format, err := r.number("SELECT coalesce(max(format), 0) FROM about")
	if err == nil && format < 2 {
		err = fmt.Errorf("%w: its format is %d", errUnreadable, format)
	}
	return int(format), err
}

// addMissingTables lets a reader use a journal that no relay has migrated yet. The tables are empty, and exist only in memory.
// It has to do without the newer indexes, each of which is one line of its migration.
func (r *Reader) addMissingTables(format int) error {
	if format >= Format() {
		return nil
	}
	r.outdated = true
	script := strings.NewReplacer("CREATE TABLE", "CREATE TEMP TABLE", "CREATE INDEX", "-- CREATE INDEX").Replace(strings.Join(migrations[format:], ""))
	_, err := r.conn.ExecContext(context.Background(), "PRAGMA temp_store = MEMORY;"+script)
	return err
}

// Outdated is true for a journal that no relay has migrated yet. It reads the same, but some reads are slow.
func (r *Reader) Outdated() bool { return r.outdated }
