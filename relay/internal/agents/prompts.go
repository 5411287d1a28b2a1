package agents

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// NeverShownLimit is how long a dialog may take to be drawn. After that, an agent that shows none has had its answer.
const NeverShownLimit = 3 * time.Second

// closePrompt ends a prompt everywhere, and lets its waiting hook go.
func (s *step) closePrompt(p journal.Prompt, settled fleet.Settlement) {
	s.Prompts = slices.DeleteFunc(s.Prompts, func(other journal.Prompt) bool { return other.ID == p.ID })
	for _, id := range append([]string{p.ID}, p.Repeats...) {
		s.settle(id, settled, Everywhere)
	}
	if s.Base == wake.StateWorking {
		s.attendAll(settled) // Whoever answered has seen to the agent.
	}
	s.outdate(p.ID)
	s.noteDialogGone(p)
	s.Heard, s.LastEvent = s.now, settled.At // The time at the dialog was no stall.
	s.outcome.Mail = append(s.outcome.Mail, Mail{ID: p.ID})
	s.deriveState(settled.At)
}

func (s *step) closePrompts(settled fleet.Settlement) {
	for len(s.Prompts) > 0 {
		s.closePrompt(s.Prompts[0], settled)
	}
}

// atKeyboard credits whoever settled a prompt in its pane: a send that has just pressed keys, or else a person.
func (s *step) atKeyboard(p journal.Prompt, how spool.How) fleet.Settlement {
	settled := s.by("the keyboard" + map[spool.How]string{spool.Ran: " (answered)", spool.Dismissed: " (dismissed)"}[how])
	if p.Keyed != nil && s.now.Sub(p.Keyed.At).Abs() < KeysTakeEffect {
		settled = *p.Keyed
	}
	settled.Ended = how
	return settled
}

// promptEnded takes a hook's word that a prompt is over. shownBy is the wake of the event that showed it.
func (s *step) promptEnded(closure spool.Closure, shownBy *wake.Wake) {
	s.noteEnding(closure, shownBy.Answers)
	switch p := s.Prompt(closure.ID); {
	case p == nil && s.Unexplained != nil && s.Unexplained.ID == closure.ID:
		explained := s.Unexplained.Settled
		explained.Ended, s.Unexplained = closure.How, nil
		s.settle(closure.ID, explained, Nowhere)
	case p == nil:
	case shownBy.Trigger == wake.TriggerSessionEnd:
		s.closePrompt(*p, s.by("the end of the session"))
	case s.Headless:
		s.closePrompt(*p, s.by("the client, which went on"))
	default:
		s.closePrompt(*p, s.atKeyboard(*p, closure.How))
	}
}

// answerTaken follows a waiting hook that has handed over a prompt's answer, or an instruction to go on with the turn.
func (s *step) answerTaken(id string, at time.Time) {
	if answer := s.AnswerTo(id); answer != nil {
		answer.Taken = true
	}
	switch p := s.Prompt(id); {
	case p != nil && p.Posted != nil:
		s.closePrompt(*p, *p.Posted)
	case id == s.TurnWake:
		s.attendAll(s.by("the orchestrator (block)"))
		s.beginTurn(at, s.TurnOffset)
	}
}

// ScreenRead is one look at the pane of an agent with open prompts. An approval at the keyboard shows nowhere else.
type ScreenRead struct {
	At time.Time
	// Prompts were open when the look began. Shown are those that the dialog on the screen could be,
	// and Taken are those whose hook has taken a posted answer.
	Prompts, Shown, Taken []string
	// NoDialog is true when the screen positively has none. Draft is true when text in its input, or a hook, may hold one back.
	NoDialog, Draft bool
	// Next is an inline dialog that has taken the place of an open one. No event tells of it.
	Next *NextPrompt
}

// NextPrompt is a prompt that only the screen shows, with the id for its wake.
type NextPrompt struct {
	ID        string
	Asked     wake.Prompt
	Remembers bool
	Screen    []string
}

func (e ScreenRead) apply(s *step) {
	shown := slices.DeleteFunc(slices.Clone(e.Shown), func(id string) bool { return s.Prompt(id) == nil })
	for _, id := range shown {
		s.Prompt(id).Seen = true
	}
	// Of two looks at once, only the first finds the earlier prompt still open.
	if e.Next != nil && slices.ContainsFunc(e.Prompts, func(id string) bool { return s.Prompt(id) != nil }) {
		defer s.raise(*e.Next)
	}
	for _, id := range e.Prompts {
		p := s.Prompt(id)
		if p == nil {
			continue
		}
		replaced := e.Next != nil || p.Seen && len(shown) > 0 && !slices.Contains(shown, id)
		neverShown := e.At.Sub(p.At) > NeverShownLimit && !e.Draft && p.State != wake.StateMenu
		switch gone := replaced || e.NoDialog && (p.Seen || neverShown); {
		case gone && p.Posted != nil && slices.Contains(e.Taken, id):
			s.closePrompt(*p, *p.Posted)
		case gone:
			settled := s.atKeyboard(*p, "")
			if s.closePrompt(*p, settled); settled.Reply == nil {
				s.Unexplained = &journal.Unexplained{ID: id, Settled: settled}
			}
		}
	}
}

func (s *step) raise(next NextPrompt) {
	s.Prompts = append(s.Prompts, journal.Prompt{ID: next.ID, State: wake.StatePermission, At: s.now, Remembers: next.Remembers, Seen: true})
	s.announce(wake.Wake{ID: next.ID, Trigger: wake.TriggerPermission, Status: wake.StatusAttention, Prompt: &next.Asked, PaneDelta: next.Screen})
}
