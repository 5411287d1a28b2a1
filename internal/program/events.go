package program

import (
	"io"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// Events is the part of an adapter that knows what a program reports: its payloads, its transcript and its process.
type Events interface {
	// Read reads one payload and no further, because the program may keep the input open.
	Read(in io.Reader) (*Event, error)
	// Client describes the process that ran this hook.
	Client(event *Event) Client
	// IsClient is true for a process of this program.
	IsClient(process proc.Info) bool
	// SessionFromEnv is the session whose hook or tool this process is. It is empty if the program does not say.
	SessionFromEnv() string
	// OwnsVariable is true for a variable that the program sets for its children, but not for a user's setting.
	OwnsVariable(name string) bool
	Transcripts
}

// Transcripts reads a program's transcript files. A file that is missing or unreadable is empty.
// A program without such files embeds NoTranscripts, and puts the answer into its events.
type Transcripts interface {
	// Turn is the newest turn.
	Turn(path string) transcript.Turn
	// Interruption finds the mark of an interrupted turn, if the file ends with one.
	Interruption(path string) (transcript.Mark, bool)
	// Denied is true when a tool call was refused with this reason, at or after offset.
	Denied(path string, offset int64, reason string) bool
	// Conversation yields the entries of the records that begin at or after the offset from and before to, the newest first.
	Conversation(path string, from, to int64) iter.Seq[wake.Entry]
	// Pending is what the running turn waits for. known is false if the file does not tell.
	Pending(path string) (pending Pending, known bool)
}

// Pending is the tool call that a turn has waited for since some time. Tool is nil while the turn waits for the model.
type Pending struct {
	Tool  *wake.Tool
	Since time.Time
}

// Client is one running process of a program.
type Client struct {
	// Process is zero when it could not be found.
	Process proc.ID
	// Headless is true for a run that has no terminal, though it may have inherited a pane's variables.
	Headless bool
	// LostTerminal is true when Headless rests only on the lack of a terminal, as it also does after a pane is killed.
	LostTerminal bool
	// OwnsPane is true when the pane that the hook's environment names is known to be this client's.
	OwnsPane bool
	// HookMayWait is true when this event's dialog stays usable while the hook waits for an answer.
	HookMayWait bool
	// ProjectDir is the folder where the client was started, if it says.
	ProjectDir string
	// Detached is true for a client that a daemon runs. MovedFrom is set at its SessionBegan if it took over a pane's conversation.
	Detached  bool
	MovedFrom Former
	// Shared is true for a Process that runs the conversations of several agents. Control is then the address for the adapter's Control, if it has one.
	Shared  bool
	Control string
	// Standby is true for a client that was started in advance, and has had no prompt.
	Standby bool
	// Teammate is the name of a client that works for another agent, and reports to that one.
	Teammate string
}

// Former is the session and the client from which a conversation has moved. That client stays in its pane as a viewer.
type Former struct {
	SessionID string
	Process   proc.ID
}

// EventKind is what happened, in words that fit every program.
type EventKind int

// The kinds of event.
const (
	// Ignored is an event that says nothing of use.
	Ignored EventKind = iota
	SessionBegan
	SessionEnded
	// TurnBegan is a submitted prompt. It may also come during a turn, and is then queued.
	TurnBegan
	TurnEnded
	// TurnFailed is a turn that an error of the model's API ended.
	TurnFailed
	TurnInterrupted
	// CallProposed comes before a tool runs. The guard judges it, and for a question or a plan it opens the prompt.
	CallProposed
	// CallWaits is a call that waits for the user's answer.
	CallWaits
	// CallAnswered says that the call with this ID waits no longer. Its Outcome is ToolDenied for a refusal.
	CallAnswered
	CallEnded
	// WentIdle is a reminder that the agent has waited for input for some time.
	WentIdle
	// DialogNoticed is a notice that some dialog is open. It does not say which, and may follow a CallWaits.
	DialogNoticed
	// FormNoticed is a notice that a tool has put up a form.
	FormNoticed
	// FormClosed is a form that was sent or declined. Its tool works on.
	FormClosed
	SubagentEnded
	Compacting
	// Compacted is the end of a compaction. A SessionBegan with the cause Compacted stands for it too.
	Compacted
)

// Event is one payload. Fields that its kind or its program lacks are zero.
type Event struct {
	Kind EventKind
	// Name is the program's own name for the event. It is only logged and hashed.
	Name                       string
	SessionID, Transcript, Cwd string
	// TurnID is the same for all events of one turn.
	TurnID string
	// WindowSize is the size of the context window in tokens.
	WindowSize int
	// Subagent is nil on the main thread.
	Subagent *wake.Subagent
	// Unwatched marks a run that another tool made for its own use. It is guarded, but makes no wakes.
	Unwatched bool

	// Message is the program's words for what happened: the error, the notice or the reason.
	Message string
	// Cause is why a session began or ended.
	Cause spool.Cause
	// Automatic marks a turn or a compaction that the program began by itself.
	Automatic bool
	// Joins marks a TurnBegan whose prompt becomes part of a running turn, so that no turn of its own follows.
	Joins bool
	// Submitted is the text that began a turn.
	Submitted string
	// Task is Submitted as its author wrote it, where the program has added markup of its own.
	Task string
	// Response is the final text of a turn or a subagent. Without it, the hook looks in the transcript.
	Response string
	// Continued marks the end of a turn that a hook had made go on.
	Continued       bool
	BackgroundTasks []wake.BackgroundTask
	// AwaitsTasks is true when the turn will go on by itself once its background tasks end.
	AwaitsTasks bool
	// Failure classifies the error of a TurnFailed.
	Failure wake.Status
	// ResetsAt is when the usage limit of a TurnFailed resets. Without it, the transcript is asked.
	ResetsAt time.Time

	// Call and Details are set for the three kinds of event that are about a call, and Outcome for CallEnded and FormClosed.
	Call    Call
	Details CallDetails
	Outcome wake.ToolOutcome

	// Preceding is an event for which the program has sent none. It is stored before this one.
	Preceding *Event

	// WaitNotice is printed when the hook has stored the event and begins to wait for an answer.
	WaitNotice string
	// Render turns a reply to this event into what the hook prints. It is empty if the program has no way to take it.
	Render func(Reply) ([]byte, error)
}

// CallDetails takes a call's input and result apart. They can be large, so nothing is worked out until it is asked for.
type CallDetails interface {
	Effect() Effect
	// Prompt is the dialog that the call raises.
	Prompt() *wake.Prompt
	// CanRemember is true when that dialog takes "always" for an answer.
	CanRemember() bool
	// Subject stays the same from a call's request to its result, even if a person amends the input.
	Subject() string
	// Summary describes the call without its input and output.
	Summary(outcome wake.ToolOutcome) *wake.Tool
	// Answers is what was chosen for a question, in the order asked.
	Answers() []wake.Answer
	// Created is true for a call that made a new file.
	Created() bool
}

// Reply is what the hook has to say to the program.
type Reply struct {
	// Notice is shown to the person.
	Notice string
	// Denial stops a CallProposed, and is the reason that the model reads.
	Denial string
	// Advice about a CallProposed goes to the model.
	Advice string
	// Answer settles a CallWaits. For a TurnEnded, its Reason is the instruction to go on with.
	Answer *mailbox.Answer
}

// SwitchedOn reads an environment variable as a switch.
func SwitchedOn(variable string) bool {
	switch strings.ToLower(os.Getenv(variable)) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}
