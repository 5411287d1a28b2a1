package program

import "slices"

// Adapter is all that wakerelay knows about one program. It has several parts, so that the hook links only what it needs.
type Adapter struct {
	// Name is a wake's session.program, and the value of --program.
	Name     string
	Can      Abilities
	Events   Events
	Terminal Terminal
	// Setup and Launch are nil in the hook. A program without a Launch is neither started, restarted nor found in a pane.
	Setup  Setup
	Launch Launch
	// Control is nil in the hook, and for a program without a server.
	Control Control
}

// Abilities states what a program lets wakerelay do. The conformance suite plays the scenes of each one that is true.
type Abilities struct {
	// AnswerWithoutKeys is true when a waiting hook can settle a prompt.
	AnswerWithoutKeys bool
	// AnswerByKeys is true when the Terminal reads dialogs well enough to settle them.
	AnswerByKeys bool
	// Type is true when the Terminal reads the input box well enough to type into it.
	Type bool
	// DenyCalls is true when the hook can stop a tool call before it runs, which the guard needs.
	DenyCalls bool
	// ContinueTurn is true when the hook of a finished turn can hand the agent a further instruction.
	ContinueTurn bool
	// AskQuestions, ProposePlans and RunSubagents are true when the program does so, and its events show it.
	AskQuestions, ProposePlans, RunSubagents bool
	// ReportContext is true when wakes say how full the context window is.
	ReportContext bool
}

// List is the programs that a command knows, the default first. Only cmd/ spells one out.
type List []Adapter

// Find looks an adapter up by its name.
func (l List) Find(name string) (Adapter, bool) {
	if at := slices.IndexFunc(l, func(a Adapter) bool { return a.Name == name }); at >= 0 {
		return l[at], true
	}
	return Adapter{Name: name, Events: unknownEvents{}, Terminal: PlainTerminal{}}, false
}

// Names lists the values of --program.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, adapter := range l {
		names[i] = adapter.Name
	}
	return names
}

// For is Find for an agent's session.program. A program that is not listed gets an adapter that can do nothing
// and reads nothing, so its wakes are still delivered and no key is sent on a guess.
func (l List) For(name string) Adapter {
	adapter, _ := l.Find(name)
	return adapter
}

// SessionFromEnv is the session of the agent that started this process, if its program says.
func (l List) SessionFromEnv() string {
	for _, adapter := range l {
		if session := adapter.Events.SessionFromEnv(); session != "" {
			return session
		}
	}
	return ""
}

// OwnsVariable is true for an environment variable that one of the programs sets for its children.
func (l List) OwnsVariable(name string) bool {
	return slices.ContainsFunc(l, func(a Adapter) bool { return a.Events.OwnsVariable(name) })
}
