package control

import (
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
)

// The calls that start and end agents. An agent that does not get ready is an error, which quotes its screen.
// That is fleet.ErrUnconfirmed while the agent still runs.
const (
	Start   Call[StartRequest, Launched]   = "/start"
	Restart Call[RestartRequest, Launched] = "/restart"
	// End returns the handle of the agent, once that has ended.
	End Call[EndRequest, string] = "/end"
	// Claim is made from a new pane, by the process that is to become the agent.
	Claim Call[ClaimRequest, Execution] = "/claim"
)

// Surroundings are what a new agent takes from the command that asked for it. They are never stored.
// With none, as when the relay acts by itself, the agent gets those of its multiplexer and of the relay.
type Surroundings struct {
	Dir    string      `json:"dir,omitempty"`
	Env    []string    `json:"env,omitempty"`
	Server pane.Server `json:"server,omitzero"`
}

// StartRequest starts an agent whose agent_id is Name.
type StartRequest struct {
	Name string `json:"name"`
	// Program is an adapter's name or its command. It is empty for the default.
	Program string `json:"program,omitempty"`
	// Dir is the agent's folder, or with Worktree a folder of the repository. It may be relative to From.Dir.
	Dir string `json:"dir,omitempty"`
	// Worktree is the branch whose git worktree is made or reused.
	Worktree string       `json:"worktree,omitempty"`
	Prompt   string       `json:"prompt,omitempty"`
	Args     []string     `json:"args,omitempty"`
	By       string       `json:"by"`
	Note     string       `json:"note,omitempty"`
	From     Surroundings `json:"from,omitzero"`
}

// RestartRequest brings back one agent that was lost or has ended. It types no prompt.
type RestartRequest struct {
	Agent string `json:"agent"`
	// Fresh starts a new conversation.
	Fresh bool `json:"fresh,omitempty"`
	// DryRun only says what would be started.
	DryRun bool         `json:"dry_run,omitempty"`
	By     string       `json:"by"`
	Note   string       `json:"note,omitempty"`
	From   Surroundings `json:"from,omitzero"`
}

// EndRequest ends an agent. For one that was lost, it says that nobody wants it back.
type EndRequest struct {
	Agent string `json:"agent"`
	By    string `json:"by"`
	Note  string `json:"note,omitempty"`
}

// Launched describes an agent that takes input.
type Launched struct {
	Handle string `json:"handle"`
	Name   string `json:"name"`
	Folder string `json:"folder"`
	// Command is the command line of a restart.
	Command []string `json:"command,omitempty"`
	// LeftOut names the options that a restart does not repeat, because they may hold a secret.
	LeftOut []string `json:"left_out,omitempty"`
	// SentID is the wake that records the first prompt. The wake that ends its turn lists it in reply_to.
	SentID string `json:"sent_id,omitempty"`
}

// ClaimRequest says which process, in which pane, has come for a start's Execution.
type ClaimRequest struct {
	Ticket  string   `json:"ticket"`
	Process proc.ID  `json:"process"`
	Pane    pane.Ref `json:"pane"`
	// Env is what the multiplexer gave the pane.
	Env []string `json:"env"`
}

// Execution is the program that a new pane is to run. It goes over the socket, so that no shell, multiplexer or file sees it.
type Execution struct {
	Dir string `json:"dir"`
	// Command begins with the program's path.
	Command []string `json:"command"`
	Env     []string `json:"env"`
}

// Check finds mistakes of usage.
func (r StartRequest) Check() error {
	if err := names.Check(r.Name); err != nil || r.Prompt == "" {
		return err
	}
	if err := fleet.CheckSend(fleet.VerbType, r.Prompt); err != nil {
		return fmt.Errorf("the prompt cannot be typed: %w", err)
	}
	return nil
}

// Omission is a sentence about what a restart leaves out. It is empty if that is nothing.
func (l Launched) Omission() string {
	if len(l.LeftOut) == 0 {
		return ""
	}
	return "A restart leaves out " + strings.Join(l.LeftOut, ", ") + ", which may hold a secret; the path of a file would be kept."
}
