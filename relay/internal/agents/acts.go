package agents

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
