package mcpserver

import (
	"context"
	"errors"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
)

const startHelp = `Start a new agent in a pane of its own. It returns once the agent has its prompt; wait_for_wake tells when it is done.
If it stops at a start-up dialog, the error has its screen: ask the user before you trust a folder.`

// startInput has no arguments for the program, so that a model cannot turn an agent's permissions off.
type startInput struct {
	Name     string `json:"name" jsonschema:"letters, digits, dots, dashes and underscores; no running agent may have it. NAME@HOST starts it on another host"`
	Program  string `json:"program,omitempty" jsonschema:"claude-code if left out"`
	Dir      string `json:"dir,omitempty" jsonschema:"the folder to work in; yours if left out"`
	Worktree string `json:"worktree,omitempty" jsonschema:"a branch, whose git worktree is made or reused"`
	Prompt   string `json:"prompt,omitempty" jsonschema:"its first instruction"`
	credit
}

func (t tools) start(ctx context.Context, in startInput) (_ control.Launched, err error) {
	request := control.StartRequest{Name: in.Name, Program: in.Program, Dir: in.Dir, Worktree: in.Worktree, Prompt: in.Prompt}
	if request.By, request.Note, err = t.credit(ctx, in.credit); err != nil {
		return control.Launched{}, err
	}
	return t.client.Start(ctx, request)
}

const restartHelp = `Bring back a lost or ended agent with its handle, folder and conversation. It is idle afterwards, so send it an instruction to go on.`

type restartInput struct {
	Agent  string `json:"agent,omitempty" jsonschema:"a handle or a name"`
	Lost   bool   `json:"lost,omitempty" jsonschema:"in place of agent: every lost agent"`
	Fresh  bool   `json:"fresh,omitempty" jsonschema:"start a new conversation"`
	DryRun bool   `json:"dry_run,omitempty" jsonschema:"only say what would be started"`
	credit
}

type restarted struct {
	Agents []control.Launched `json:"agents"`
	Failed []agentResult      `json:"failed,omitempty"`
}

func (t tools) restart(ctx context.Context, in restartInput) (result restarted, err error) {
	if in.Lost == (in.Agent != "") {
		return result, errors.New(`give either "agent" or "lost"`)
	}
	request := control.RestartRequest{Agent: in.Agent, Fresh: in.Fresh, DryRun: in.DryRun}
	if request.By, request.Note, err = t.credit(ctx, in.credit); err != nil {
		return result, err
	}
	if !in.Lost {
		one, err := t.client.Restart(ctx, request)
		return restarted{Agents: []control.Launched{one}}, err
	}
	result.Agents = []control.Launched{}
	err = t.client.RestartLost(ctx, request, func(agent fleet.Agent, one control.Launched, err error) {
		if err != nil {
			result.Failed = append(result.Failed, agentResult{Handle: agent.Handle, Error: err.Error()})
		} else {
			result.Agents = append(result.Agents, one)
		}
	})
	return result, err
}

const endHelp = `End an agent, even in the middle of a turn. Its conversation and its worktree stay, so restart can bring it back.`

type endInput struct {
	Agent string `json:"agent" jsonschema:"a handle, or any name that fits one agent"`
	credit
}

type ended struct {
	Handle string `json:"handle"`
}

func (t tools) end(ctx context.Context, in endInput) (result ended, err error) {
	request := control.EndRequest{Agent: in.Agent}
	if request.By, request.Note, err = t.credit(ctx, in.credit); err == nil {
		result.Handle, err = t.client.End(ctx, request)
	}
	return result, err
}
