package program

import (
	"slices"
	"strings"
	"time"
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
	// CommandsNeedRest is true if the program takes no command until a turn and the hooks of its end are over.
	CommandsNeedRest bool
	// DropsSubmit is true if a busy machine can make the program lose the key that submits, and that key does nothing in an empty input.
	DropsSubmit bool
	// ClearsSilently is true if the program reports the new conversation only with its first prompt.
	ClearsSilently bool
	// KeysAnswerAll is true if questions and plans can be answered by keys too, and not only permissions.
	KeysAnswerAll bool
	// HaltsOnScreen is true if only Screen.Halt tells of some errors. The relay then looks at a working agent that is silent.
	HaltsOnScreen bool
	// ShellKey, as the input's first character, makes the rest a shell command. It is empty if there is no such mode.
	ShellKey pane.Key
	// EraseRow takes the last row out of the input. These keys must do nothing in a dialog.
	EraseRow []pane.Key
	// LoadTime is how long the program may go on loading once it has drawn a screen. A prompt and its turn wait for that.
	LoadTime time.Duration
	// InsertKey takes a modal editor, such as vim's, to the end of the row and lets it insert.
	// Any other editor types it as a letter. It is empty if the program has no such editor.
	InsertKey pane.Key
	// Bindings reads the user's own keys for the client that writes this transcript. If it is nil, UsualBindings hold.
	Bindings func(transcript string) Bindings
}

// KeysAnswer is true for a prompt whose dialog can be told from others, and settled by keys.
func (h Habits) KeysAnswer(p wake.Prompt) bool {
	if p.Kind == wake.PromptPermission {
		return p.ToolName != ""
	}
	return h.KeysAnswerAll
}

// Bindings are the keys that a user can change. Each is pressed in order, and is empty if no key that can be sent does the job.
type Bindings struct {
	Submit, Stop []pane.Key
	// File is where the user changed them.
	File string
}

// UsualBindings submit with Enter and stop a turn with Escape.
func UsualBindings() Bindings {
	return Bindings{Submit: []pane.Key{pane.Enter}, Stop: []pane.Key{pane.Escape}}
}

// Screen is what a program shows. With no Input, Dialog, Menu or Aside, there is no telling what a key would do.
type Screen struct {
	// Input is true when the main thread's input box is visible and takes what is typed.
	Input bool
	// Draft is the text in the input box. It starts with the ShellKey in shell mode. A suggestion is no draft.
	Draft string
	// HiddenRows counts the draft's rows that have scrolled out of the box. Draft has Elision in their place.
	HiddenRows int
	// Inserting is true while a modal editor inserts. Escape then only changes its mode.
	Inserting bool
	// Obstacle says why this input cannot take a text, and is empty if it can. It may be nil.
	Obstacle func(text string) string
	// Aside is set in place of Input while keys would go to something other than the main thread.
	Aside *Aside
	Busy  bool
	// HooksRun is true while the program waits for hooks, after which a dialog may be drawn.
	HooksRun bool
	// Halt is the error for which a Menu has stopped the turn.
	Halt *Halt
	// StopAsksFirst is true while the key that stops the turn would only ask to be pressed again.
	StopAsksFirst bool
	// Queued is true while submitted messages wait for the turn to end.
	Queued bool
	// UnknownCommand is the command, without its prefix, that the program has just rejected.
	UnknownCommand string
	// Dialog comes together with Input while the program holds it back for a draft. Keys then go to the input.
	// An Inline dialog always comes with Input.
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

// Halt is an error of the model's API, after which the program asks what to do.
type Halt struct {
	Status  wake.Status
	Message string
	// ResetsAt is when a usage limit resets. It is zero when unknown.
	ResetsAt time.Time
	// Stop is the key that gives the turn up, and brings the input back.
	Stop pane.Key
}

// Continuation is a program's own plan for the moment when a usage limit resets.
type Continuation int

// The plans.
const (
	// WillContinue is a program that will go on by itself.
	WillContinue Continuation = iota + 1
	// ToldToWait is a program that would have, until a person cancelled that.
	ToldToWait
	// AsksWhatToDo is a program that has put up a menu about the limit, which Esc closes.
	AsksWhatToDo
)

// Elision stands for the part of a draft that is out of sight.
const Elision = "…"

// Aside is a view that a person has turned to, such as a subagent's conversation.
type Aside struct {
	// Name says what has the keys, such as "a subagent's view".
	Name string
	// Back is the next key on the way to the main thread's input. It is empty if none is safe.
	Back pane.Key
}

// Dialog is a question, a permission request or a plan that waits for an answer.
type Dialog struct {
	Kind wake.PromptKind
	// Text is all that the dialog says above its options.
	Text string
	// Editing is true when the selected option is a text field, where an option's key would be typed as text.
	Editing bool
	// ReasonKey opens a text field in the selected option. It is empty if that has none.
	ReasonKey pane.Key
	// ReasonFollows is true when a refusal ends the turn and has no field for its reason, which is then sent as a prompt.
	ReasonFollows bool
	// Question is the index of the question that is shown. A dialog that does not number them has Asks instead.
	Question int
	Asks     func(wake.Question) bool
	// SubmitKey finishes this step of the dialog, where Enter would not.
	SubmitKey pane.Key
	// Reviewing is true at a last step that only shows the answers before they are sent.
	Reviewing bool
	// Fits is true for the prompt that this dialog asks.
	Fits func(wake.Prompt) bool
	// Inline is what the dialog asks, if it stands in the conversation above a live input and no event describes it.
	Inline *wake.Prompt
	// Leader is pressed before an option's key, which would otherwise be typed into the input.
	Leader pane.Key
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
	// Field is true for an option that takes text as soon as it is selected, and cannot be chosen without any.
	Field bool
	// Checked is true for a ticked option of a question that takes several.
	Checked bool
}

// Meaning is what an option of a dialog does.
type Meaning int

// The meanings. An option that does anything else has none.
const (
	// AllowsOnce allows this call alone.
	AllowsOnce Meaning = iota + 1
	// AllowsAlways also allows later calls like this one.
	AllowsAlways
	// Refuses denies the call.
	Refuses
	// TakesText answers a question in the user's own words.
	TakesText
	// Finishes ends a question that takes several options.
	Finishes
)

// Shows is true when the open dialog is this prompt.
func (s Screen) Shows(p wake.Prompt) bool { return s.Dialog != nil && s.Dialog.Fits(p) }

// Inline is what an inline dialog asks, or nil if none shows.
func (s Screen) Inline() *wake.Prompt {
	if s.Dialog == nil {
		return nil
	}
	return s.Dialog.Inline
}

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
	return s.Draft != "" && Visible(s.Draft) == Visible(text)
}

// Visible leaves out spaces and characters without width, which terminals keep or drop as they like.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Mn) {
			return -1
		}
		return r
	}, text)
}
