package agents

import (
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/wake"
)

// maxTask is the most bytes of a prompt that wakes and `status` show as the task.
const maxTask = 500

// TypingBegun says who is about to type into the pane, so that they get the credit for what follows.
type TypingBegun struct {
	// Typist is credited with a prompt or a command that the agent then reports.
	Typist string
	// Keyed is credited if the prompt PromptID then ends at its dialog.
	PromptID string
	Keyed    fleet.Settlement
}

func (e TypingBegun) apply(s *step) {
	s.Typist = e.Typist
	if p := s.Prompt(e.PromptID); p != nil {
		p.Keyed = &e.Keyed
	}
}

// Sent records a send just before its first key. A send that is refused before that leaves no record.
type Sent struct {
	ID    string
	Actor wake.Actor
	Text  string
}

func (e Sent) apply(s *step) {
	const most = 32
	if s.Base != wake.StateWorking {
		// An earlier text that has begun no turn by now was a command of the program.
		s.Sends = slices.DeleteFunc(s.Sends, func(send journal.Send) bool { return send.Stage == journal.SendTyped })
	}
	if e.Actor.Verb == fleet.VerbType || e.Actor.Verb == fleet.VerbClearThen {
		s.Sends = append(s.Sends[max(len(s.Sends)-most+1, 0):], journal.Send{ID: e.ID, Stage: journal.SendTyped})
	}
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerSent, Actor: &e.Actor, Message: e.Text})
}

// TypingEnded follows every TypingBegun.
type TypingEnded struct {
	// Failed is true when the keys did not settle a prompt, and cannot do so any more.
	Failed bool
	// SentID and Failure are set for a send that went wrong after its first key.
	SentID  string
	Failure fleet.Settlement
}

func (e TypingEnded) apply(s *step) {
	s.Typist = ""
	for i := range s.Prompts {
		if e.Failed {
			s.Prompts[i].Keyed = nil
		}
	}
	if e.SentID != "" {
		s.settle(e.SentID, e.Failure, Nowhere)
	}
}

// Stage is empty for a send whose turn has ended.
func (a *Agent) Stage(sendID string) journal.SendStage {
	if at := slices.IndexFunc(a.Sends, func(send journal.Send) bool { return send.ID == sendID }); at >= 0 {
		return a.Sends[at].Stage
	}
	return ""
}

// takeTask follows a submitted prompt, before the turn begins. One that comes in the middle of a turn is queued.
func (s *step) takeTask(prompt string) {
	task := plain.Clip(secrets.Mask(plain.Text(prompt)), maxTask) // A cut before the mask could leave half a secret.
	if midTurn := s.Base == wake.StateWorking && s.Held == "" && !s.TurnBegan.IsZero(); midTurn {
		s.NextTask = task
		s.advanceSends(journal.SendTyped, journal.SendQueued)
		return
	}
	s.Task, s.NextTask = task, ""
	s.advanceSends(journal.SendTyped, journal.SendRunning)
}

// endTask follows the end of a turn. Unless another turn follows at once, the one that has ended took in what was queued.
func (s *step) endTask(anotherFollows bool) {
	if anotherFollows && s.NextTask != "" {
		s.Task = s.NextTask
	}
	s.NextTask = ""
}

func (s *step) advanceSends(from, to journal.SendStage) {
	for i := range s.Sends {
		if s.Sends[i].Stage == from {
			s.Sends[i].Stage = to
		}
	}
}

// repliedTo lists the sends whose turn the event's wake ends or blocks, and forgets those that it ends.
func (s *step) repliedTo(e *spool.Event) (ids []string) {
	w := &e.Wake
	switch over := endsTurn(w) && !e.Held || w.Trigger == wake.TriggerPostCompact; {
	case over && w.State == wake.StateWorking:
		defer s.advanceSends(journal.SendQueued, journal.SendRunning)
		return s.endSends(journal.SendRunning)
	case over:
		return s.endSends(journal.SendRunning, journal.SendQueued)
	case w.State == wake.StateTerminated && !s.Continues:
		return s.endSends(journal.SendRunning, journal.SendQueued, journal.SendTyped)
	case w.Prompt != nil && !w.Repeat, w.Trigger == wake.TriggerStalled:
		for _, send := range s.Sends {
			ids = append(ids, send.ID)
		}
	}
	return ids
}

// endSends forgets the sends at these stages, and returns their ids.
func (s *step) endSends(stages ...journal.SendStage) (ids []string) {
	s.Sends = slices.DeleteFunc(s.Sends, func(send journal.Send) bool {
		if slices.Contains(stages, send.Stage) {
			ids = append(ids, send.ID)
		}
		return slices.Contains(ids, send.ID)
	})
	return ids
}
