package agents

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// KeysTakeEffect is how long a dialog may stay after the keys that settle it.
const KeysTakeEffect = 10 * time.Second

// AnswerBegun makes this the one answer that is on its way to a prompt.
type AnswerBegun struct {
	ID, PromptID, By string
	// Denies is true for a refusal that goes by keys, which may end the turn.
	Denies bool
}

func (e AnswerBegun) apply(s *step) { s.Answering = append(s.Answering, e) }

// Answerer is who is answering the prompt right now. It is nil when nobody is.
func (a *Agent) Answerer(promptID string) *AnswerBegun {
	if at := slices.IndexFunc(a.Answering, func(begun AnswerBegun) bool { return begun.PromptID == promptID }); at >= 0 {
		return &a.Answering[at]
	}
	return nil
}

// AnswerTo is the last answer that has gone out to a prompt, or to a repeat of it. It is nil once its sender has been told the outcome.
func (a *Agent) AnswerTo(promptID string) *journal.Answer {
	if a == nil {
		return nil
	}
	for i := range a.Answers {
		if answer := &a.Answers[i]; answer.Prompt == promptID || slices.Contains(answer.Repeats, promptID) {
			return answer
		}
	}
	return nil
}

// AnswerAdvanced is an answer that is about to take a step which must not be made twice.
type AnswerAdvanced struct {
	ID, PromptID string
	Stage        journal.AnswerStage
	Shown        bool
	// Credit is for the prompt's record, if this answer turns out to close it.
	Credit fleet.Settlement
}

func (e AnswerAdvanced) apply(s *step) {
	const most, longestWait = 8, time.Hour
	if known := s.AnswerTo(e.PromptID); known != nil && known.ID == e.ID {
		known.Stage, known.At = e.Stage, s.now.UTC()
		return
	}
	p := s.Prompt(e.PromptID)
	if p == nil {
		return
	}
	s.Answers = slices.DeleteFunc(s.Answers, func(old journal.Answer) bool { return old.Prompt == p.ID || s.now.Sub(old.At) > longestWait })
	s.Answers = append(s.Answers[max(len(s.Answers)-most+1, 0):], journal.Answer{
		ID: e.ID, Prompt: p.ID, Repeats: p.Repeats, Offset: p.Offset, Stage: e.Stage, At: s.now.UTC(), Shown: e.Shown,
	})
	if e.Credit.At = s.by("").At; e.Stage == journal.AnswerPosted {
		p.Posted = &e.Credit
	} else {
		p.Keyed = &e.Credit
	}
}

// AnswerEnded follows every AnswerBegun.
type AnswerEnded struct {
	ID, PromptID string
	// Credit, if set, is who turned out to have settled the prompt.
	Credit *fleet.Settlement
	// InDoubt is true when it is still not known whether the agent has the answer.
	InDoubt bool
}

func (e AnswerEnded) apply(s *step) {
	s.Answering = slices.DeleteFunc(s.Answering, func(begun AnswerBegun) bool { return begun.ID == e.ID })
	wakes := []string{e.PromptID}
	if answer := s.AnswerTo(e.PromptID); answer != nil {
		wakes = append(wakes, answer.Repeats...)
	}
	s.Answers = slices.DeleteFunc(s.Answers, func(answer journal.Answer) bool { return answer.ID == e.ID && !e.InDoubt })
	switch p := s.Prompt(e.PromptID); {
	case e.Credit == nil:
	case p != nil:
		s.closePrompt(*p, *e.Credit)
	default:
		if s.Unexplained != nil && s.Unexplained.ID == e.PromptID {
			s.Unexplained = nil
		}
		for _, id := range wakes {
			s.settle(id, *e.Credit, Nowhere)
		}
	}
}

// The methods below keep the evidence by which an answer is confirmed, also while nobody is asking for it.

func (s *step) noteDialogGone(p journal.Prompt) {
	if answer := s.AnswerTo(p.ID); answer != nil && answer.Stage != journal.AnswerPosted {
		keyedLast := p.Keyed != nil && p.Keyed.Reply != nil // A send has no reply.
		answer.Taken = keyedLast && s.Base != wake.StateTerminated && s.now.Sub(answer.At).Abs() < KeysTakeEffect
	}
}

func (s *step) noteEnding(closure spool.Closure, chosen []wake.Answer) {
	if answer := s.AnswerTo(closure.ID); answer != nil && answer.Ended == "" {
		answer.Ended = closure.How
		for _, one := range chosen {
			answer.Chosen = append(answer.Chosen, one.Answer)
		}
	}
}

func (s *step) noteInstruction() {
	for i := range s.Answers {
		s.Answers[i].Followed = true
	}
}
