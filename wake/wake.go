// Package wake defines the message that wakerelay makes of each agent event,
// and its text rendering. Orchestrators written in Go can decode into Wake.
package wake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// Version is the wake_message_version that this package describes.
const Version = 2

// Wake says that an agent finished, asked or broke, and what can be done about it.
// schema.json documents every field.
type Wake struct {
	Version   int       `json:"wake_message_version"`
	ID        string    `json:"id"`
	Timestamp time.Time `json:"timestamp"`
	Session   Session   `json:"session"`
	Trigger   Trigger   `json:"trigger"`
	Status    Status    `json:"status"`
	State     State     `json:"state"`

	// Task is the prompt that began the turn, with secrets masked and cut to 500 bytes.
	Task string `json:"task,omitempty"`
	// ReplyTo lists the wakes of the sends whose turn this wake ends or blocks.
	ReplyTo []string `json:"reply_to,omitempty"`
	// Actor is set on a wake that records what someone did to the agent.
	Actor *Actor `json:"actor,omitempty"`

	// Response is this turn's final text, never an earlier turn's.
	Response string  `json:"response,omitempty"`
	Prompt   *Prompt `json:"prompt,omitempty"`
	// Answers is what was chosen, on ask_user_question_answered.
	Answers []Answer `json:"answers,omitempty"`
	// Message is the error, the notice or the reason, on triggers that have one.
	Message  string    `json:"message,omitempty"`
	Tool     *Tool     `json:"tool,omitempty"`
	Subagent *Subagent `json:"subagent,omitempty"`
	// ResetsAt is when the usage limit that ended the turn resets, in UTC. It is zero if the program does not say.
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// Recovery is set when wakerelay will try to get the agent going again, or has given that up.
	Recovery *Recovery `json:"recovery,omitempty"`

	// Conversation is set for a destination that asks for it. It is not stored.
	Conversation *Conversation `json:"conversation,omitempty"`

	PaneDelta []string `json:"pane_delta"`
	// PaneContent is the whole capture, for destinations with legacy_sections.
	PaneContent     []string         `json:"pane_content,omitempty"`
	ContextPressure *ContextPressure `json:"context_pressure,omitempty"`
	Activity        *Activity        `json:"activity,omitempty"`
	BackgroundTasks []BackgroundTask `json:"background_tasks,omitempty"`
	Actions         []string         `json:"actions"`
	// Repeat marks a second firing of one event, which only dedup_mode "lightweight" sends.
	Repeat bool `json:"repeat,omitempty"`
	// Reminder counts from 1 on a wake that repeat_every sends again, because nobody has dealt with it.
	Reminder int `json:"reminder,omitempty"`
}

// DeliveryKey is the same for all attempts at one delivery, and differs for each reminder. It suits a receiver's idempotency key.
func (w Wake) DeliveryKey() string {
	if w.Reminder == 0 {
		return w.ID
	}
	return w.ID + "-" + strconv.Itoa(w.Reminder)
}

// Session identifies the agent.
type Session struct {
	AgentID   string `json:"agent_id"`
	Handle    string `json:"handle"`
	SessionID string `json:"session_id"`
	Label     string `json:"label"`
	Program   string `json:"program"`
	Host      string `json:"host"`
	Cwd       string `json:"cwd"`
	// Folder is where the agent was started. Cwd moves when the agent changes its working folder.
	Folder      string `json:"folder,omitempty"`
	GitBranch   string `json:"git_branch,omitempty"`
	Multiplexer string `json:"multiplexer,omitempty"`
	// TmuxSessionName holds the zellij session's name too.
	TmuxSessionName string `json:"tmux_session_name,omitempty"`
	// Window is the name of the tmux window.
	Window string `json:"window,omitempty"`
	Pane   string `json:"pane,omitempty"`
	// Headless is true for a run without a terminal, such as claude -p.
	Headless bool `json:"headless,omitempty"`
}

// FolderName is the last element of the agent's folder.
func (s Session) FolderName() string {
	folder := strings.TrimRight(cmp.Or(s.Folder, s.Cwd), `/\`) // The wake may come from another kind of system.
	return folder[strings.LastIndexAny(folder, `/\`)+1:]
}

// Actor is who did something to an agent.
type Actor struct {
	// By is the route, such as "cli", after the name that the actor gave: "boss via cli".
	By string `json:"by"`
	// Verb is the verb of a send, whose text is the wake's Message.
	Verb string `json:"verb,omitempty"`
	Note string `json:"note,omitempty"`
}

// Prompt is what the agent waits for. A permission without a ToolName is a
// dialog that the client announced without saying what it is about.
type Prompt struct {
	Kind      PromptKind      `json:"kind"`
	Questions []Question      `json:"questions,omitempty"`
	ToolName  string          `json:"tool_name,omitempty"`
	ToolInput json.RawMessage `json:"tool_input,omitempty"`
	// SubjectKey is the key in ToolInput that says most about the call, such as its command or its file.
	SubjectKey string `json:"subject_key,omitempty"`
	// SubjectSaysAll is true when nothing else in ToolInput changes what the call does.
	SubjectSaysAll bool   `json:"subject_says_all,omitempty"`
	Plan           string `json:"plan,omitempty"`
	// Truncated is true when ToolInput or Plan was cut to the size limit.
	Truncated bool `json:"truncated,omitempty"`
	// Always is what the answer "always" would allow from then on.
	Always []Grant `json:"always,omitempty"`
}

// Grant is one rule that the answer "always" would add.
type Grant struct {
	// Rule is in the program's own notation, such as "Bash(git reset *)".
	Rule  string `json:"rule"`
	Scope Scope  `json:"scope"`
}

// String is the rule and where it would hold, in words, on one line.
func (g Grant) String() string {
	return strings.ReplaceAll(SpelledOut(g.Rule+" "+g.Scope.inWords()), "\n", `\n`)
}

// Subject is what a permission asks for: the value of SubjectKey, or without one all of ToolInput.
// saysAll is true when a person who reads it knows what the call would do.
func (p *Prompt) Subject() (subject string, saysAll bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(p.ToolInput, &fields) != nil {
		return "", false
	}
	if p.SubjectKey != "" && json.Unmarshal(fields[p.SubjectKey], &subject) == nil && subject != "" {
		return subject, p.SubjectSaysAll && !p.Truncated
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, p.ToolInput)
	return unescapeJSON(compact.String()), err == nil && !p.Truncated
}

// Question is one of up to four that an agent asks at once.
type Question struct {
	Question    string   `json:"question"`
	Header      string   `json:"header"`
	MultiSelect bool     `json:"multi_select"`
	Options     []Option `json:"options"`
}

// Option is one choice; commands number them from 1.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

// Answer pairs a question with what was chosen or typed.
type Answer struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// Tool is a short summary of one call, without its input and output.
type Tool struct {
	Name string `json:"name"`
	// Summary is the call's own description, or the file that it names.
	Summary    string      `json:"summary,omitempty"`
	Outcome    ToolOutcome `json:"outcome"`
	DurationMS int64       `json:"duration_ms,omitempty"`
	// Codes are the guard's rule codes, on guard_denied.
	Codes []string `json:"codes,omitempty"`
}

// Recovery is what wakerelay does next about a limit, an error or a crash.
type Recovery struct {
	Next RecoveryStep `json:"next"`
	// At is when the next step is due. It is zero once recovery has given up.
	At time.Time `json:"at,omitzero"`
	// Try counts from 1 to Tries. Once recovery has given up, it is the number of tries that were made.
	Try   int `json:"try"`
	Tries int `json:"tries"`
}

// InHand is true while wakerelay will try again, so that nobody else needs to. It is false for nil.
func (r *Recovery) InHand() bool { return r != nil && r.Next != RecoveryGaveUp }

// Subagent names the subagent that an event came from.
type Subagent struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
}

// ContextPressure is how full the model's context window is.
type ContextPressure struct {
	Percent int           `json:"percent"`
	Level   PressureLevel `json:"level"`
}

// Activity counts the turn's tool calls; on session_end, the session's.
type Activity struct {
	NewFiles   int   `json:"new_files"`
	Edits      int   `json:"edits"`
	Commands   int   `json:"commands"`
	Reads      int   `json:"reads"`
	Tools      int   `json:"tools"`
	DurationMS int64 `json:"duration_ms"`
}

// BackgroundTask is a shell or a subagent that still runs.
type BackgroundTask struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
}
