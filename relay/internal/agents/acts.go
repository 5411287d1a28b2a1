package agents

import (
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// AnswerBegun makes this the one answer that is on its way to a prompt.
type AnswerBegun struct {
	PromptID, By string
	// Denies is true for a refusal that goes by keys, which may end the turn.
	Denies bool
}

func (e AnswerBegun) apply(s *step) {
	s.Answers = append(s.Answers, Answer{PromptID: e.PromptID, By: e.By, Denies: e.Denies})
}

// AnswerPosted is an answer that is about to go into the prompt's mailbox.
type AnswerPosted struct {
	PromptID string
	fleet.Settlement
}

func (e AnswerPosted) apply(s *step) {
	if p := s.Prompt(e.PromptID); p != nil {
		p.Posted = &e.Settlement
	}
}

// AnswerEnded follows every AnswerBegun.
type AnswerEnded struct {
	PromptID string
	// Credit, if set, is who turned out to have settled the prompt.
	Credit *fleet.Settlement
}

func (e AnswerEnded) apply(s *step) {
	s.Answers = slices.DeleteFunc(s.Answers, func(answer Answer) bool { return answer.PromptID == e.PromptID })
	switch p := s.Prompt(e.PromptID); {
	case e.Credit == nil:
	case p != nil:
		s.closePrompt(*p, *e.Credit)
	default:
		s.settle(e.PromptID, *e.Credit, Nowhere)
	}
}

// Decided is the orchestrators' word on the end of a turn whose hook waits for it (hook_mode "bidirectional").
type Decided struct {
	ID string
	// Instruction is empty if the agent may stop.
	Instruction string
}

func (e Decided) apply(s *step) {
	if s.Deciding == e.ID {
		s.endDecision(e.Instruction)
	}
}

func (s *step) endDecision(instruction string) {
	if s.Deciding != "" {
		s.outcome.Mail = append(s.outcome.Mail, Mail{ID: s.Deciding, Instruction: instruction})
		s.Deciding = ""
	}
}
