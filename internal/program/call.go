// Package program is the contract between wakerelay and the coding agents' programs.
// Each program has an adapter, in a folder beside this file, that owns all that is known about it.
package program

import "github.com/wakerelay/wakerelay/wake"

// CallKind is what a tool call does, in words that fit every program.
type CallKind int

// The kinds of call.
const (
	// CallOther is a tool that the adapter does not know. It may change anything.
	CallOther CallKind = iota
	// CallCommand runs a shell command.
	CallCommand
	// CallWrite writes, edits or removes files.
	CallWrite
	// CallRead reads or searches files or the web.
	CallRead
	// CallAsk asks the user questions.
	CallAsk
	// CallPlan asks the user to approve a plan.
	CallPlan
	// CallBookkeeping changes only the agent's own notes, such as its list of things to do.
	CallBookkeeping
)

// Prompt is the kind of prompt that a call of this kind is in itself. It is empty for all but a question and a plan.
func (k CallKind) Prompt() wake.PromptKind {
	switch k {
	case CallAsk:
		return wake.PromptQuestion
	case CallPlan:
		return wake.PromptPlan
	}
	return ""
}

// Count adds one call to activity, and says whether a call of this kind does more than read.
func (k CallKind) Count(activity *wake.Activity, created, failed bool) (changes bool) {
	activity.Tools++
	switch {
	case k == CallRead:
		activity.Reads++
	case k == CallCommand:
		activity.Commands++
	case k == CallWrite && created:
		activity.NewFiles++
	case k == CallWrite && !failed:
		activity.Edits++
	}
	return k != CallRead && k != CallBookkeeping
}

// Call is one use of a tool.
type Call struct {
	Kind CallKind
	// Tool is the program's own name for the tool. It is shown, and users' guard rules match it.
	Tool string
	// ID is empty where the program gives none.
	ID string
	// Input is the tool's own arguments as JSON. It is cut or missing when Oversized is true.
	Input     string
	Oversized bool
}

// Shell is the language of a command.
type Shell int

// The shells.
const (
	POSIXShell Shell = iota
	PowerShell
)

// Effect is what a call would do, in the detail that the guard needs.
type Effect struct {
	// Command and Shell are set for a CallCommand.
	Command string
	Shell   Shell
	// Files are those that a call names. For a command, they are only those that the shell does not show, such as those of a patch.
	Files []File
}

// File is a file that a call names, with the text that the call puts into it.
type File struct {
	// Path may be relative to the agent's working folder. It is empty if the call has text but names no file.
	Path string
	// Content is the whole new file. With Edits or Partial, it is only the text that is added.
	Content string
	Edits   []Edit
	// Partial marks Content that is a piece of the file, in no known place.
	Partial bool
	Removes bool
}

// Edit replaces the first occurrence of Old, or with All every one.
type Edit struct {
	Old, New string
	All      bool
}
