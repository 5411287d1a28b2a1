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
`}

// Format is the version of the journal, kept in its user_version.
func Format() int { return len(migrations) }

func connect(path, mode string) (*sql.DB, *sql.Conn, error) {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=" + mode + "&_pragma=busy_timeout(10000)",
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

func (r *Reader) format() (int, error) {
	const maxFormat = 255 // more is no later version, but damage
	var format int
	err := r.row("PRAGMA user_version").Scan(&format)
	if err == nil && (format < 0 || format > maxFormat) {
		err = fmt.Errorf("%w: its format is %d", errUnreadable, format)
	} else if err == nil && format > Format() {
		err = fmt.Errorf("the journal has format %d, and this wakerelay reads up to %d: upgrade it", format, Format())
	}
	return format, err
}
