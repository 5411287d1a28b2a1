package program

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Setup is the part of an adapter that knows where a program's hooks are set, and what it accepts there.
// Package register edits the files, and doctor checks them.
type Setup interface {
	Wording() Wording
	// Version asks the program that is on PATH.
	Version(ctx context.Context) (Version, error)
	// Supported fails for a version that is known to be too old.
	Supported(version Version) error
	// Format says what kind of file SettingsFile is.
	Format() Format
	// SettingsFile is the file of a scope. The project is the working folder. It fails for a scope that the program lacks.
	SettingsFile(scope Scope) (string, error)
	// Hooks is what to register for this version. For an unknown version, it is what every supported one accepts.
	Hooks(version Version, guard Guarding) Hooks
	// Review finds what else in a settings file bears on wakerelay.
	Review(settings []byte, others []OtherHook) Review
	// Obstacles finds what keeps a registered hook from running in the working folder, such as trust that the user has not given.
	Obstacles(ctx context.Context) []Obstacle
	// ToolFor names the tool that would run a command in shell, or write a whole file, when a user tries the guard.
	ToolFor(kind CallKind, shell Shell) string
	// SampleEnd is the payload of a turn that ended with this response, which doctor plays to the hook.
	SampleEnd(response string) string
}

// Wording is how messages name a program, and the commands that they suggest.
type Wording struct {
	// Title is the program's name for people, and Command is what starts it.
	Title, Command string
	// Upgrade, Resume and RemovePlugin are command lines.
	Upgrade, Resume, RemovePlugin string
	// OffVariable is an environment variable that makes the program's events Unwatched.
	OffVariable string
	// Trust is a sentence that says what the user must approve before the hook runs. It is empty if there is nothing.
	Trust string
	// Pane says why an agent whose process is shared has no pane, and how to give it one.
	Pane string
}

// Format is a kind of file in which a hook is registered.
type Format int

// The formats.
const (
	// JSONSettings is a JSON object whose member "hooks" has a list of entries for each event.
	JSONSettings Format = iota
	// CommentedSettings is the same, and may hold comments.
	CommentedSettings
	// ScriptFile is a JavaScript file that is wakerelay's alone.
	ScriptFile
)

// Obstacle is something that only the user may mend.
type Obstacle struct {
	Summary, Remedy string
	// CostsWakes is false when wakes arrive all the same, but lack something.
	CostsWakes bool
}

// Version is a version of a program. The zero value is an unknown one.
type Version [3]int

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// Known is false for the zero value.
func (v Version) Known() bool { return v != Version{} }

// AtLeast is true when v is other or newer.
func (v Version) AtLeast(other Version) bool { return slices.Compare(v[:], other[:]) >= 0 }

// Scope says whose settings a file holds.
type Scope string

// The scopes.
const (
	ScopeUser Scope = "user"
	// ScopeProject is shared with all who work on the project.
	ScopeProject Scope = "project"
	// ScopeLocal is one user's settings for one project.
	ScopeLocal Scope = "local"
)

// Scopes lists them all, the user's first.
func Scopes() []Scope { return []Scope{ScopeUser, ScopeProject, ScopeLocal} }

// Guarding says which calls the hook must be shown for the guard.
type Guarding struct {
	// On asks for every tool that runs commands or writes files.
	On bool
	// RuleTools are the further tools that the user's rules name. They may be globs, and in any letter case.
	RuleTools []string
}

// Pattern is the regular expression for the tools that the hook must see before they run: ask, with which the model
// puts a question, and those that the guard judges. Rules name tools by globs in any letter case, so for them it takes all.
func (g Guarding) Pattern(ask string, guarded ...string) string {
	switch {
	case !g.On:
		return "^" + ask + "$"
	case len(g.RuleTools) > 0:
		return "*"
	}
	return "^(" + ask + "|" + strings.Join(guarded, "|") + ")$"
}

// Hooks is what to register.
type Hooks struct {
	// Flags are the hook's first arguments. Every program but the default one needs "--program" and its name.
	Flags []string
	// Entries are for the settings formats.
	Entries []HookEntry
	// Script is the text of a ScriptFile. It is preceded by `const hook = [...]`, which holds the hook's path and arguments.
	Script string
	// NoShell is true when the program can start the hook from a path and arguments, without a shell.
	NoShell bool
}

// HookEntry asks for one event.
type HookEntry struct {
	Event, Matcher string
	// Timeout is in the unit of the program's settings.
	Timeout float64
}

// OtherHook is a hook that is not wakerelay's.
type OtherHook struct{ Event, Command string }

// Review is what a settings file says, apart from wakerelay's own entries.
type Review struct {
	// DisabledBy is the setting that turns every hook off, if one does.
	DisabledBy string
	// Plugin is true when wakerelay's plugin is on. It runs the hook too, but not for the guard.
	Plugin bool
	// OtherAlerts names the hooks and plugins of other tools that alert on the same events.
	OtherAlerts []string
}
