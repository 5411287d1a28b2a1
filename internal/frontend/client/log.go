package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// LogQuery picks wakes of the journal, noise too. Its zero value picks all.
type LogQuery struct {
	Agent    string
	Triggers []wake.Trigger
	Since    time.Time
	// Grep is a regular expression for what was said or done. Letter case does not count.
	Grep string
	// Last, unless nil, keeps only so many of the newest wakes that fit.
	Last *int
	// Follow goes on with new wakes until the context ends.
	Follow bool
	// Settled, if set, is called while following, when a prompt that was given open has been settled.
	Settled func(Logged) error
}

// Logged is a wake with what became of it.
type Logged struct {
	wake.Wake
	// Settled is set for a prompt that was dealt with, and for a send that failed.
	Settled *fleet.Settlement `json:"settled,omitempty"`
	Outcome fleet.Outcome     `json:"outcome,omitempty"`
	// WaitedMS is the time from a prompt to its settlement.
	WaitedMS int64 `json:"waited_ms,omitempty"`

	// dealtWith includes an ack, and open is true for a prompt that can still be answered.
	dealtWith *fleet.Settlement
	open      bool
}

// Line is the wake as one row of `log`.
func (l Logged) Line() string {
	s := l.Session
	return strings.TrimRight(fmt.Sprintf("%s  %s  %-17s  %-18s  %s  %s", l.Timestamp.Local().Format("Jan 02 15:04:05"), l.ID, s.Handle, l.Trigger,
		plain.Line("["+s.AgentID+" "+cmp.Or(s.GitBranch, "-")+" "+cmp.Or(s.FolderName(), "-")+"]"), plain.Line(l.summary()+l.fate())), " ")
}

func (l Logged) summary() string {
	if actor := l.Actor; actor != nil {
		const longest = 200
		return fmt.Sprintf("%s: %s %s%s", actor.By, actor.Verb, alert.Cut(plain.Line(l.Message), longest), inBrackets(actor.Note))
	}
	if summary := alert.Summary(l.Wake); summary != "" || l.Message == "" {
		return summary
	}
	return "cause: " + l.Message // Alerts leave out the cause of a start, an end or a compaction.
}

func (l Logged) fate() string {
	switch settled := l.dealtWith; {
	case l.open:
		return " => open"
	case settled == nil:
		return ""
	case settled.Failure != "":
		return " => failed: " + settled.Failure
	}
	return " => " + describeSettlement(l.Wake, *l.dealtWith)
}

// ownSettlement is what someone did about this very wake. It is nil for one that was settled in passing, as by the next prompt.
func ownSettlement(entry journal.Entry) *fleet.Settlement {
	if s := entry.Settled; s != nil && (entry.Wake.Prompt != nil || s.Failure != "" || strings.HasSuffix(s.By, "(ack)")) {
		return s
	}
	return nil
}

// describeSettlement says what was decided about a wake, by whom, and after how long.
func describeSettlement(w wake.Wake, settled fleet.Settlement) string {
	outcome, words := "settled", ""
	if w.Prompt != nil {
		outcome = cmp.Or(string(settled.Outcome(w.Prompt.Kind)), outcome)
	}
	if reply := settled.Reply; reply != nil {
		if reply.Decision == fleet.Always {
			outcome += " always"
		}
		if said := reply.Reason + strings.Join(reply.Replies, " | "); said != "" {
			words = ": " + said
		}
	}
	return fmt.Sprintf("%s by %s after %s%s%s", outcome, settled.By, fleet.Length(settled.At.Sub(w.Timestamp)), words, inBrackets(settled.Note))
}

func inBrackets(note string) string {
	if note == "" {
		return ""
	}
	return " (note: " + note + ")"
}

func logged(reader *journal.Reader, entry journal.Entry) (l Logged, err error) {
	l = Logged{Wake: entry.Wake, dealtWith: ownSettlement(entry)}
	if l.Prompt != nil {
		l.open, err = isOpen(reader, entry)
	}
	if settled := entry.Settled; settled != nil && l.Prompt != nil && !l.open {
		l.Settled, l.Outcome, l.WaitedMS = settled, settled.Outcome(l.Prompt.Kind), max(settled.At.Sub(l.Timestamp).Milliseconds(), 0)
	} else if settled != nil && settled.Failure != "" {
		l.Settled = settled
	}
	return l, cmp.Or(err, prepare(reader, &l.Wake))
}

// Log gives the wakes that fit the query, oldest first.
func (c Client) Log(ctx context.Context, query LogQuery, each func(Logged) error) error {
	l := lister{Client: c, query: query, name: agentName(query.Agent), each: each, filter: journal.Filter{Triggers: query.Triggers, Limit: 200}}
	if query.Grep != "" {
		if _, err := regexp.Compile(query.Grep); err != nil {
			return err
		}
		l.pattern = regexp.MustCompile("(?im)" + query.Grep)
		if storedAsWritten.MatchString(query.Grep) {
			l.filter.Holds = query.Grep
		}
	}
	if query.Triggers != nil {
		c.migrate(ctx)
	}
	attempt := func() error {
		return c.follow(ctx, ctx, func(reader *journal.Reader) (done bool, err error) { return false, l.list(reader) }, query.Follow)
	}
	if !query.Follow {
		return attempt()
	}
	return c.outlast(ctx, attempt)
}

// storedAsWritten fits a pattern that is plain text both to a regular expression and in JSON, so that the journal can search for it.
var storedAsWritten = regexp.MustCompile(`^[\w /:,;=@#!'-]+$`)

// lister is one log's way through the journal.
type lister struct {
	Client
	query         LogQuery
	name          agentName
	pattern       *regexp.Regexp
	each          func(Logged) error
	filter        journal.Filter
	placed, known bool
	// open are the prompts that were given before they were settled.
	open []string
}

func (l *lister) list(reader *journal.Reader) error {
	if err := l.narrow(reader); err != nil {
		return err
	}
	if !l.placed {
		if err := l.place(reader); err != nil {
			return err
		}
	}
	if err := l.tellSettled(reader); err != nil {
		return err
	}
	for {
		entries, err := reader.Entries(l.filter)
		for _, entry := range entries {
			if err := l.give(reader, entry); err != nil {
				return err
			}
			l.filter.After = entry.Seq
		}
		if err != nil {
			return err
		}
		if len(entries) < l.filter.Limit {
			l.filter.After = max(l.filter.After, l.filter.Until)
			return nil
		}
	}
}

// narrow ends the filter at the newest position, and keeps it to the agents that the name fits.
func (l *lister) narrow(reader *journal.Reader) (err error) {
	// The end is read first. An agent that appears later is not among the handles, so its wakes must lie past the end.
	if l.filter.Until, err = reader.End(); err != nil || l.name == "" {
		return err
	}
	var sessions []wake.Session
	if l.placed {
		sessions, err = reader.Sessions(l.filter)
	} else {
		sessions, err = reader.AllSessions()
	}
	if l.known = l.known || len(l.name.handlesIn(sessions)) > 0; !l.known && err == nil {
		var agents []*journal.Agent
		if agents, err = reader.AllAgents(); err == nil {
			l.known, err = l.name.pin(agents)
		}
	}
	l.filter.Handles = l.name.handlesIn(sessions)
	return err
}

// place moves the filter to just before the first wake to give.
func (l *lister) place(reader *journal.Reader) (err error) {
	if l.name != "" && !l.known {
		l.note("No agent in the journal is called %q; `wakerelay status` lists them.", l.name)
	}
	if !l.query.Since.IsZero() {
		if l.filter.After, err = reader.Before(l.query.Since); err != nil {
			return err
		}
	}
	if l.query.Last != nil {
		l.filter.After, err = l.beforeLast(reader, *l.query.Last)
	}
	l.placed = err == nil
	return err
}

func (l *lister) beforeLast(reader *journal.Reader, count int) (position int64, err error) {
	page := l.filter
	page.Backwards, page.Limit, position = true, min(count, page.Limit), page.Until
	for count > 0 {
		entries, err := reader.Entries(page)
		if err != nil || len(entries) == 0 {
			return position, err
		}
		for _, entry := range entries {
			if page.Until = entry.Seq - 1; count > 0 && l.fits(entry) {
				position, count = page.Until, count-1
			}
		}
		if page.Limit = l.filter.Limit; page.Until <= page.After {
			break
		}
	}
	return position, nil
}

func (l *lister) give(reader *journal.Reader, entry journal.Entry) error {
	if !l.fits(entry) {
		return nil
	}
	one, err := logged(reader, entry)
	if err != nil {
		return err
	}
	if one.open && l.query.Settled != nil {
		l.open = append(l.open, one.ID)
	}
	return l.each(one)
}

func (l *lister) tellSettled(reader *journal.Reader) error {
	for _, id := range slices.Clone(l.open) {
		entry, entryErr := reader.Entry(id)
		one, err := logged(reader, entry)
		if err = cmp.Or(entryErr, err); err == nil && one.open {
			continue
		}
		l.open = slices.DeleteFunc(l.open, func(other string) bool { return other == id })
		if err == nil {
			err = l.query.Settled(one)
		}
		if err != nil && !errors.Is(err, journal.ErrNoWake) {
			return err
		}
	}
	return nil
}

func (l *lister) fits(entry journal.Entry) bool {
	return !entry.Wake.Timestamp.Before(l.query.Since) && (l.pattern == nil || slices.ContainsFunc(textsOf(entry), l.pattern.MatchString))
}

// textsOf lists what was said or done in a wake, and by whom. The pane is left out, because it repeats earlier turns.
func textsOf(entry journal.Entry) []string {
	w := entry.Wake
	texts := []string{w.Session.AgentID, w.Session.Handle, w.Session.GitBranch, w.Task, w.Response, w.Message}
	if p := w.Prompt; p != nil {
		texts = append(texts, p.ToolName, p.Plan)
		for _, value := range gjson.ParseBytes(p.ToolInput).Map() {
			texts = append(texts, value.String())
		}
		for _, question := range p.Questions {
			texts = append(texts, question.Question)
			for _, option := range question.Options {
				texts = append(texts, option.Label)
			}
		}
	}
	for _, answer := range w.Answers {
		texts = append(texts, answer.Question, answer.Answer)
	}
	if w.Tool != nil {
		texts = append(texts, w.Tool.Name, w.Tool.Summary)
	}
	if w.Actor != nil {
		texts = append(texts, w.Actor.By, w.Actor.Note)
	}
	if settled := ownSettlement(entry); settled != nil {
		texts = append(texts, settled.By, settled.Note, settled.Failure)
		if reply := settled.Reply; reply != nil {
			texts = append(append(texts, string(reply.Decision), reply.Reason), reply.Replies...)
		}
	}
	return texts
}
