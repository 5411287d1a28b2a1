package agents

import (
	"fmt"
	"slices"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// loopFailures is how often one call must fail in a row to be a loop.
const loopFailures = 5

// countFailures follows the calls of each thread. Any other call ends a streak, so an edit between two tests is no loop.
func (s *step) countFailures(e *spool.Event) {
	w := &e.Wake
	endsCall := w.Tool != nil && w.Tool.Outcome != wake.ToolRunning && w.Trigger != wake.TriggerLooping
	if w.Repeat || !endsCall && w.Trigger != wake.TriggerQuestionAnswered && w.Trigger != wake.TriggerSubagentComplete {
		return
	}
	thread := threadOf(w)
	s.endStreaks(func(streak journal.Streak) bool { return streak.Subagent == thread && streak.Call != e.FailedCall })
	if e.FailedCall == "" {
		return
	}
	const mostThreads = 32
	streak := s.streakOf(thread)
	if streak == nil {
		s.Streaks = append(s.Streaks[max(len(s.Streaks)-mostThreads+1, 0):], journal.Streak{Subagent: thread, Call: e.FailedCall})
		streak = s.streakOf(thread)
	}
	streak.Failures++
	s.outcome.Loops = streak.Failures == loopFailures
}

func threadOf(w *wake.Wake) string {
	if w.Subagent == nil {
		return ""
	}
	return w.Subagent.ID
}

func (s *step) streakOf(thread string) *journal.Streak {
	if at := slices.IndexFunc(s.Streaks, func(streak journal.Streak) bool { return streak.Subagent == thread }); at >= 0 {
		return &s.Streaks[at]
	}
	return nil
}

// endStreaks leaves the step with a slice of its own, which it may change.
func (s *step) endStreaks(over func(journal.Streak) bool) {
	s.Streaks = slices.DeleteFunc(slices.Clone(s.Streaks), func(streak journal.Streak) bool {
		if over(streak) && streak.Told != "" {
			s.attend(streak.Told, s.by("the agent, which went on"))
			s.outdate(streak.Told)
		}
		return over(streak)
	})
}

// reviewStreaks ends every step. A new prompt or a new life starts the count afresh.
func (s *step) reviewStreaks(before *Agent) {
	if s.Prompted != before.Prompted || !s.Living() {
		s.endStreaks(func(journal.Streak) bool { return true })
	}
}

// Looped follows the failure whose Outcome has Loops set.
type Looped struct {
	ID      string
	Failure wake.Wake
}

func (e Looped) apply(s *step) {
	s.Streaks = slices.Clone(s.Streaks)
	streak, failure := s.streakOf(threadOf(&e.Failure)), e.Failure
	if streak == nil || !s.Living() {
		return
	}
	streak.Told = e.ID
	s.announce(wake.Wake{
		ID: e.ID, Trigger: wake.TriggerLooping, Tool: failure.Tool, Subagent: failure.Subagent, PaneDelta: failure.PaneDelta,
		Message: fmt.Sprintf("The same call of %s has failed %d times in a row: %s", failure.Tool.Name, streak.Failures, failure.Message),
	})
}
