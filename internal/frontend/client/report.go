package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// ReportReach is how far back a report goes unless it is told.
const ReportReach = 24 * time.Hour

// Report accounts for each agent that runs now, or did something since a time.
func (c Client) Report(ctx context.Context, since time.Time) (report fleet.Report, err error) {
	c.migrate(ctx)
	if _, err := c.sync(ctx, control.SyncRequest{Agents: true}); isHoldup(err) {
		c.note("The report may be behind: %s.", err)
	} else if err != nil {
		return report, err
	}
	err = c.read(ctx, func(reader *journal.Reader) error {
		books := ledger{reader: reader, since: since, now: time.Now(), accounts: map[string]*account{}}
		report, err = books.report()
		return err
	})
	return report, err
}

// ledger holds the accounts of one report, by handle.
type ledger struct {
	reader     *journal.Reader
	since, now time.Time
	accounts   map[string]*account
}

type account struct {
	fleet.AgentReport
	turns, waits []span
}

func (l *ledger) account(handle string) *account {
	a := l.accounts[handle]
	if a == nil {
		a = &account{AgentReport: fleet.AgentReport{Handle: handle, AgentID: handle, Now: "ended"}}
		l.accounts[handle] = a
	}
	return a
}

func (l *ledger) span(from, to time.Time) span {
	return span{max(from.UnixMilli(), l.since.UnixMilli()), to.UnixMilli()}
}

func (l *ledger) report() (fleet.Report, error) {
	report := fleet.Report{Since: l.since.UTC().Truncate(time.Second), Agents: []fleet.AgentReport{}, Waiting: []fleet.Waiting{}}
	countErr := l.countWakes()
	agents, err := l.reader.AllAgents()
	if err := cmp.Or(countErr, err); err != nil {
		return report, err
	}
	for _, agent := range agents {
		if agent.State == wake.StateTerminated && l.accounts[agent.Handle] == nil && !agent.NeedsSomeone() {
			continue
		}
		waiting, err := l.addPresent(agent)
		if err != nil {
			return report, err
		}
		report.Waiting = append(report.Waiting, waiting...)
	}
	for _, a := range l.accounts {
		a.WaitedMS = covered(a.waits)
		a.WorkedMS = covered(append(a.turns, a.waits...)) - a.WaitedMS
		report.Agents = append(report.Agents, a.AgentReport)
	}
	slices.SortFunc(report.Agents, func(a, b fleet.AgentReport) int {
		return cmp.Or(cmp.Compare(a.AgentID, b.AgentID), cmp.Compare(a.Handle, b.Handle))
	})
	slices.SortStableFunc(report.Waiting, func(a, b fleet.Waiting) int { return cmp.Compare(b.WaitedMS, a.WaitedMS) })
	return report, nil
}

func (l *ledger) countWakes() error {
	after, err := l.reader.Before(l.since)
	counted := []wake.Trigger{wake.TriggerPermission, wake.TriggerPlanReady, wake.TriggerQuestion, wake.TriggerSessionLost}
	for _, trigger := range wake.Triggers() {
		if endsTurn := trigger.Defaults().EndsTurn; err == nil && (endsTurn || slices.Contains(counted, trigger)) {
			err = l.reader.Moments(trigger, after, func(m journal.Moment) { l.count(trigger, endsTurn, m) })
		}
	}
	return err
}

func (l *ledger) count(trigger wake.Trigger, endsTurn bool, m journal.Moment) {
	if m.At.Before(l.since) || endsTurn && m.FromSubagent {
		return
	}
	a := l.account(m.Handle)
	if endsTurn {
		a.Turns++
		a.turns = append(a.turns, l.span(m.At.Add(-m.Took), m.At))
	}
	if !m.SettledAt.IsZero() {
		a.waits = append(a.waits, l.span(m.At, m.SettledAt))
	}
	switch decided := m.Prompt == wake.PromptPermission || m.Prompt == wake.PromptPlan; {
	case trigger == wake.TriggerAPIError, trigger == wake.TriggerSessionLost:
		a.Errors++
	case decided && m.Outcome == fleet.Allowed:
		a.Allowed++
	case decided && m.Outcome == fleet.Denied:
		a.Denied++
	}
}

// addPresent adds what the agent is called and does now, and returns its wakes that need someone.
func (l *ledger) addPresent(agent *journal.Agent) (waiting []fleet.Waiting, err error) {
	a := l.account(agent.Handle)
	a.AgentID, a.GitBranch, a.Folder = agent.AgentID, agent.GitBranch, cmp.Or(agent.Folder, agent.Cwd)
	a.Now, a.Task = agent.StateWord(), agent.Task
	if agent.Base == wake.StateWorking && !agent.TurnBegan.IsZero() {
		a.turns = append(a.turns, l.span(agent.TurnBegan, l.now))
	}
	ids := agent.OpenPrompts
	if lost := agent.Status == wake.StatusSessionLost && !agent.Attended; len(ids) == 0 && (lost || agent.NeedsSomeone()) {
		ids = []string{agent.LastWake}
	}
	for _, id := range ids {
		entry, err := l.reader.Entry(id)
		if errors.Is(err, journal.ErrNoWake) {
			continue // It has been pruned.
		} else if err != nil {
			return nil, err
		}
		w := entry.Wake
		if w.Prompt != nil || w.Status == wake.StatusQuestion {
			a.waits = append(a.waits, l.span(w.Timestamp, l.now))
		}
		waiting = append(waiting, fleet.Waiting{
			ID: w.ID, Handle: a.Handle, AgentID: a.AgentID, Status: w.Status, WaitedMS: l.now.Sub(w.Timestamp).Milliseconds(), Summary: alert.Summary(w),
		})
	}
	return waiting, nil
}

// span is a stretch of time, in Unix milliseconds.
type span struct{ from, to int64 }

// covered is the time that lies in at least one of the spans.
func covered(spans []span) (milliseconds int64) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var reached int64
	for _, s := range spans {
		milliseconds += max(s.to-max(s.from, reached), 0)
		reached = max(reached, s.to)
	}
	return milliseconds
}
