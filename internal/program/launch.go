package program

import (
	"slices"

	"github.com/wakerelay/wakerelay/pane"
)

// Launch is the part of an adapter that knows how a program is started and resumed. The hook does not link it.
// A first prompt is no business of this part: it is typed, like any other, once the program takes input.
type Launch interface {
	Traits() LaunchTraits
	// Invocation takes apart the command line of a process for which Events.IsClient is true, or of one that is about to be started.
	// It is false for a run that is no agent at a terminal, such as a subcommand. Syntax does most of the work.
	Invocation(commandLine []string) (Invocation, bool)
	// Resume says how to go on with a conversation, also with one to which nothing has been said yet.
	Resume(sessionID, transcript string) Resumption
	// Blocked reads a dialog that keeps the program from starting, such as its question whether to trust a folder.
	Blocked(capture pane.Capture) (StartupDialog, bool)
}

// LaunchTraits are the plain facts about starting a program.
type LaunchTraits struct {
	// Command is the program's name on PATH.
	Command string
	// Args are added to each start and restart that lacks them.
	Args []string
	// SilentUntilPrompt is true if the program sends no event before its first prompt. It is then ready once it takes input.
	SilentUntilPrompt bool
	// SessionVariables show that an environment is that of an agent's child. All that the program owns is then left out of it.
	SessionVariables []string
}

// With puts the Args that are missing before the given ones.
func (t LaunchTraits) With(args []string) []string {
	missing := slices.DeleteFunc(slices.Clone(t.Args), func(arg string) bool { return slices.Contains(args, arg) })
	return append(missing, args...)
}

// Invocation is what a restart needs of a command line.
type Invocation struct {
	// Executable is the program, or the script that an interpreter runs.
	Executable string
	// Args hold no prompt, no secret, and nothing that picks a conversation or makes a folder.
	Args []string
	// LeftOut names the options that were dropped because they may hold a secret.
	LeftOut []string
}

// Resumption is what to add to an Invocation to go on with a conversation.
type Resumption struct {
	// Args come before the Invocation's, so they can begin with a subcommand.
	Args []string
	// Env has NAME=VALUE entries without which the program would not find the conversation.
	Env []string
}

// StartupDialog is a screen that waits for someone before the program takes input.
type StartupDialog struct {
	// Title says in one line what it is about.
	Title string
	// Options are numbered from 1, whether or not the screen shows numbers. The arrow keys and Enter choose one.
	// There are none on a screen that only wants Enter, or text.
	Options []Option
}
