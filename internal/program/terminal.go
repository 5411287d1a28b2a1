package program

import (
	"slices"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// Terminal is the part of an adapter that knows how a program's screen looks and which keys it takes.
type Terminal interface {
	Read(capture pane.Capture) Screen
	// Lines is the capture's text without escape codes, frames, and whatever changes while the state does not.
	Lines(capture pane.Capture) []string
	Habits() Habits
	// Padded is what must be pasted for text to be submitted as it is, with nothing completed or chosen.
	Padded(text string) string
	// DraftIs is true when the input holds this pasted text and nothing else, even if it shows a placeholder for it.
	DraftIs(screen Screen, text string) bool
	// DraftWasSent is true when the draft is a prompt that the program put back, given the Lines from before that.
	DraftWasSent(screen Screen, earlier []string) bool
}

// Habits are the commands and keys of a program's input box.
type Habits struct {
	// CommandPrefix starts a command that the program runs by itself, perhaps without an event.
	CommandPrefix string
	// Clear is the command that starts a new conversation.
	Clear string
	// ShellKey, as the input's first character, makes the rest a shell command. It is empty if there is no such mode.
	ShellKey pane.Key
	// EraseRow takes the last row out of the input. These keys must do nothing in a dialog.
	EraseRow []pane.Key
}

// Screen is what a program shows. With no Input, Dialog or Menu, there is no telling what a key would do.
type Screen struct {
	// Input is true when the input box is visible and takes what is typed.
	Input bool
	// Draft is the text in the input box. It starts with the ShellKey in shell mode. A suggestion is no draft.
	Draft string
	Busy  bool
	// Queued is true while submitted messages wait for the turn to end.
	Queued bool
	// UnknownCommand is the command, without its prefix, that the program has just rejected.
	UnknownCommand string
	// Dialog comes together with Input while the program holds it back for a draft. Keys then go to the input.
	Dialog *Dialog
	// Menu is true for a chooser or viewer that is no prompt of the agent.
	Menu bool
	// Options are the choices of the dialog or menu.
	Options []Option
	// Continuation is what the program says that it will do when a usage limit resets. It is zero if it says nothing.
	Continuation Continuation
	// ContextPercent is the share of the context in use, or -1 if none is shown.
	ContextPercent int
}

// Continuation is a program's own plan for the moment when a usage limit resets.
type Continuation int

// The plans.
const (
	// WillContinue is a program that will go on by itself.
	WillContinue Continuation = iota + 1
	// ToldToWait is a program that would have, until a person cancelled that.
	ToldToWait
)

// Dialog is a question, a permission request or a plan that waits for an answer.
type Dialog struct {
	Kind wake.PromptKind
	// Text is all that the dialog says above its options.
	Text string
	// Editing is true when the selected option is a text field, where an option's key would be typed as text.
	Editing bool
	// ReasonKey opens a text field in the selected option. It is empty if that has none.
	ReasonKey pane.Key
	// SubmitKey finishes this step of the dialog, where Enter would not.
	SubmitKey pane.Key
	// Reviewing is true at a last step that only shows the answers before they are sent.
	Reviewing bool
	// Fits is true for the prompt that this dialog asks.
	Fits func(wake.Prompt) bool
}

// Option is one choice.
type Option struct {
	Number int
	// Label has the option's further rows too, after newlines.
	Label    string
	Selected bool
	// Key picks the option at once. It is empty if no key does.
	Key     pane.Key
	Meaning Meaning
}

// Meaning is what an option of a permission dialog does.
type Meaning int

// The meanings. An option that does anything else has none.
const (
	// AllowsOnce allows this call alone.
	AllowsOnce Meaning = iota + 1
	// AllowsAlways also allows later calls like this one.
	AllowsAlways
	// Refuses denies the call.
	Refuses
)

// Shows is true when the open dialog is this prompt.
func (s Screen) Shows(p wake.Prompt) bool { return s.Dialog != nil && s.Dialog.Fits(p) }

// Selected is the option under the cursor. Its Number is 0 if there is none.
func (s Screen) Selected() Option {
	option, _ := s.find(func(o Option) bool { return o.Selected })
	return option
}

// OptionThat finds the first option with this meaning.
func (s Screen) OptionThat(means Meaning) (Option, bool) {
	return s.find(func(o Option) bool { return o.Meaning == means })
}

func (s Screen) find(fits func(Option) bool) (Option, bool) {
	if at := slices.IndexFunc(s.Options, fits); at >= 0 {
		return s.Options[at], true
	}
	return Option{}, false
}

// DraftSpells is true when the input shows exactly this text, however it is wrapped.
func (s Screen) DraftSpells(text string) bool {
	return s.Draft != "" && visible(s.Draft) == visible(text)
}

// visible leaves out spaces and characters without width, which terminals keep or drop as they like.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Mn) {
			return -1
		}
		return r
	}, text)
}
