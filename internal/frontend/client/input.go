package client

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// ActorVariable names whoever runs a command, unless the command is told.
const ActorVariable = "WAKERELAY_ACTOR"

// The limits on who acts, in characters, and on their note.
const (
	MaxActor = 64
	MaxNote  = 1000
)

// Credit cleans the name and the note of whoever acts through a route, such as "cli". by is how the journal names them.
func Credit(route, actor, note string) (by, cleanNote string, err error) {
	actor, note = plain.Line(actor), plain.Line(note)
	switch {
	case utf8.RuneCountInString(actor) > MaxActor:
		return "", "", fmt.Errorf("the name of who acts has at most %d characters", MaxActor)
	case utf8.RuneCountInString(note) > MaxNote:
		return "", "", fmt.Errorf("a note has at most %d characters", MaxNote)
	case actor == "":
		return route, note, nil
	}
	return actor + " via " + route, note, nil
}

// ParseTriggers reads the names of triggers. "!NAME" leaves one out, from those named or else from all.
// "All" includes noise only if withNoise is true. With no names the result is nil.
func ParseTriggers(words []string, withNoise bool) ([]wake.Trigger, error) {
	var named, excluded []wake.Trigger
	for _, word := range words {
		name, excludes := strings.CutPrefix(strings.ToLower(strings.TrimSpace(word)), "!")
		switch trigger := wake.Trigger(name); {
		case !slices.Contains(wake.Triggers(), trigger):
			return nil, fmt.Errorf("%q is no trigger; they are %s", word, strings.Trim(fmt.Sprint(wake.Triggers()), "[]"))
		case excludes:
			excluded = append(excluded, trigger)
		default:
			named = append(named, trigger)
		}
	}
	if named == nil && excluded != nil {
		named = slices.DeleteFunc(wake.Triggers(), func(t wake.Trigger) bool { return isNoise(t) && !withNoise })
	}
	if named = slices.DeleteFunc(named, func(t wake.Trigger) bool { return slices.Contains(excluded, t) }); len(words) > 0 && len(named) == 0 {
		return nil, fmt.Errorf("%q leaves no trigger", strings.Join(words, ","))
	}
	return named, nil
}

func fitsJSON(at time.Time) bool {
	_, err := at.UTC().MarshalJSON()
	return err == nil
}

// ParseSince reads a time in the past: a length back from now ("8h"), the last time that the clock showed "22:00", or a date.
func ParseSince(text string, now time.Time) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if length, err := plain.ParseDuration(text); err == nil {
		return now.Add(-length), nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			on := func(day int) time.Time {
				return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			}
			if on(now.Day()).After(now) {
				return on(now.Day() - 1), nil
			}
			return on(now.Day()), nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil && fitsJSON(at) {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time such as "8h", "22:00", "2026-03-01" or "2026-03-01 22:00"`, strings.ToLower(text))
}
