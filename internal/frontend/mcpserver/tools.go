package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

type tools struct{ client client.Client }

const listAgentsHelp = `List the agents as they are now, those that need someone first, each with the prompts that it waits on.
Other tools take an agent's handle. The entry with "you": true is yourself.`

type agentList struct {
	Agents   []agent  `json:"agents"`
	Problems []string `json:"problems,omitempty" jsonschema:"what the user has to mend, such as a broken config"`
}

type agent struct {
	Handle          string                `json:"handle"`
	AgentID         string                `json:"agent_id"`
	You             bool                  `json:"you,omitempty"`
	State           wake.State            `json:"state"`
	Since           time.Time             `json:"since" jsonschema:"when the state began"`
	NeedsSomeone    bool                  `json:"needs_someone" jsonschema:"it will not go on by itself, and nobody has dealt with it"`
	Unheard         fleet.Unheard         `json:"unheard,omitempty" jsonschema:"set until a hook has spoken for it; with no hooks it gives no wakes"`
	Cwd             string                `json:"cwd"`
	Folder          string                `json:"folder,omitempty" jsonschema:"where it was started"`
	Task            string                `json:"task,omitempty" jsonschema:"the prompt that began its turn"`
	GitBranch       string                `json:"git_branch,omitempty"`
	TmuxSessionName string                `json:"tmux_session_name,omitempty"`
	Pane            string                `json:"pane,omitempty" jsonschema:"send and snapshot need one"`
	LastWake        string                `json:"last_wake,omitempty" jsonschema:"the id of its newest wake, which status and last_line are from"`
	Status          wake.Status           `json:"status,omitempty"`
	LastLine        string                `json:"last_line,omitempty"`
	ContextPressure *wake.ContextPressure `json:"context_pressure,omitempty"`
	OpenPrompts     []openPrompt          `json:"open_prompts,omitempty" jsonschema:"what answer can settle, oldest first"`
	Mute            *fleet.Mute           `json:"mute,omitempty"`
}

type openPrompt struct {
	ID     string       `json:"id"`
	Prompt *wake.Prompt `json:"prompt,omitempty"`
}

func (t tools) listAgents(ctx context.Context, _ struct{}) (agentList, error) {
	status, err := t.client.Status(ctx)
	own, _ := t.client.OwnAgentIn(status) // the caller need not be an agent
	list := agentList{Agents: []agent{}, Problems: status.Problems}
	for _, a := range status.Agents {
		listed := agent{
			Handle: a.Handle, AgentID: a.AgentID, You: a.Handle == own.Handle, State: a.State, Since: a.Since, NeedsSomeone: a.NeedsSomeone(),
			Cwd: a.Cwd, Folder: a.Folder, Task: a.Task, GitBranch: a.GitBranch, TmuxSessionName: a.TmuxSessionName, Pane: a.Pane,
			LastWake: a.LastWake, Status: a.Status, LastLine: a.LastLine, ContextPressure: a.ContextPressure, Mute: a.Mute, Unheard: a.Unheard,
		}
		for _, id := range a.OpenPrompts {
			record, showErr := t.client.StoredRecord(ctx, id)
			if errors.Is(showErr, journal.ErrNoWake) {
				continue // it was lost with a damaged page
			}
			listed.OpenPrompts, err = append(listed.OpenPrompts, openPrompt{id, record.Wake.Prompt}), cmp.Or(err, showErr)
		}
		list.Agents = append(list.Agents, listed)
	}
	return list, err
}

const answerHelp = `Settle one question, permission or plan of another agent, by the id of its wake. It succeeds only once the agent has the answer.
A question takes "replies". A permission takes decision "allow", "always" or "deny"; a plan "allow" or "deny". Read the tool input or plan before you allow it.
The first answer wins: on "already settled", move on. On "unconfirmed", do not repeat it; look with list_agents.`

type answerInput struct {
	ID       string         `json:"id" jsonschema:"the id of the wake that holds the prompt"`
	Decision fleet.Decision `json:"decision,omitempty" jsonschema:"always also allows such calls from now on; reply is implied by replies"`
	Reason   string         `json:"reason,omitempty" jsonschema:"with deny: why, or what to do instead; the agent reads it"`
	Replies  []string       `json:"replies,omitempty" jsonschema:"one for each question, in order: an option's number from 1, several such as \"1,3\" where multi_select, a label, or free text"`
	credit
}

type confirmation struct {
	OK bool `json:"ok"`
}

func (t tools) answer(ctx context.Context, in answerInput) (confirmation, error) {
	reply := fleet.Reply{Decision: cmp.Or(in.Decision, fleet.Respond), Reason: in.Reason, Replies: in.Replies}
	switch {
	case (reply.Decision == fleet.Respond) != (len(in.Replies) > 0):
		return confirmation{}, errors.New(`give either "replies", for a question, or a "decision" of allow, always or deny`)
	case in.Reason != "" && reply.Decision != fleet.Deny:
		return confirmation{}, errors.New(`a "reason" reaches the agent only with deny: leave it out, and use send for further instructions`)
	}
	by, note, err := t.credit(ctx, in.credit)
	if err != nil {
		return confirmation{}, err
	}
	return confirmation{true}, t.client.Answer(ctx, control.AnswerRequest{ID: in.ID, Reply: reply, By: by, Note: note})
}

const snapshotHelp = `Read an agent's screen as plain text, changing nothing. Use it on a stalled agent, or when send was refused.`

type snapshotInput struct {
	Agent string `json:"agent" jsonschema:"a handle, or any name, branch, folder or pane id that fits one agent"`
}

type screen struct {
	Handle string `json:"handle"`
	Screen string `json:"screen"`
}

func (t tools) snapshot(ctx context.Context, in snapshotInput) (screen, error) {
	result, err := t.client.Send(ctx, control.SendRequest{Agent: in.Agent, Verb: fleet.VerbSnapshot, By: route})
	return screen{result.Handle, strings.Join(result.Lines, "\n")}, err
}

const muteHelp = `Stop an agent's wakes from reaching anyone, wait_for_wake included; they stay in the journal. With "people", you still get them.
Give at most one of minutes, turns and off. With none, the mute lasts until off.`

type muteInput struct {
	Agent   string   `json:"agent,omitempty" jsonschema:"an agent, or a glob such as api-* or * for several; yourself if left out"`
	People  bool     `json:"people,omitempty" jsonschema:"spare only people"`
	Minutes *float64 `json:"minutes,omitempty" jsonschema:"mute for this long"`
	Turns   *int     `json:"turns,omitempty" jsonschema:"mute for this many of its turns"`
	Off     bool     `json:"off,omitempty" jsonschema:"end the mute"`
}

type muted struct {
	Handle string `json:"handle"`
	Muted  bool   `json:"muted"`
	fleet.Mute
	Agents []agentResult `json:"agents,omitempty" jsonschema:"for a glob, in place of the rest"`
}

func (t tools) mute(ctx context.Context, in muteInput) (muted, error) {
	const mostMinutes = 365 * 24 * 60
	request := control.MuteRequest{Agent: in.Agent, Off: in.Off, People: in.People}
	switch {
	case in.Minutes != nil && in.Turns != nil, in.Off && (in.Minutes != nil || in.Turns != nil):
		return muted{}, errors.New("give at most one of minutes, turns and off")
	case in.Minutes != nil && *in.Minutes > 0 && *in.Minutes <= mostMinutes:
		request.For = max(time.Duration(*in.Minutes*float64(time.Minute)), time.Second)
	case in.Turns != nil && *in.Turns > 0:
		request.Turns = *in.Turns
	case in.Minutes != nil || in.Turns != nil:
		return muted{}, errors.New("a mute lasts for more than zero minutes (up to a year) or turns; off ends one")
	}
	if group, err := t.client.Group(ctx, in.Agent, false); group != nil || err != nil {
		return muted{Muted: !in.Off, Agents: forEach(group, func(agent fleet.Agent) (agentResult, error) {
			request := request
			request.Agent = agent.Handle
			_, err := t.client.Mute(ctx, request)
			return agentResult{}, err
		})}, err
	}
	a, err := t.client.Mute(ctx, request)
	return muted{Handle: a.Handle, Muted: a.Mute != nil, Mute: *cmp.Or(a.Mute, &fleet.Mute{})}, err
}

const ackHelp = `Mark a wake as dealt with, so that no person is alerted to it later. Use it for finished work that needs no reply.
answer and send do this by themselves. It does not settle a prompt.`

type ackInput struct {
	ID    string `json:"id,omitempty" jsonschema:"the wake's id"`
	Agent string `json:"agent,omitempty" jsonschema:"in place of id: all the wakes of an agent, or of a glob such as api-* or *"`
	credit
}

type acked struct {
	confirmation
	Agents []agentResult `json:"agents,omitempty"`
}

func (t tools) ack(ctx context.Context, in ackInput) (_ acked, err error) {
	if (in.ID == "") == (in.Agent == "") {
		return acked{}, errors.New(`give either "id" or "agent"`)
	}
	var request control.AckRequest
	if request.By, request.Note, err = t.credit(ctx, in.credit); err != nil {
		return acked{}, err
	}
	record, agents, err := t.client.AckTarget(ctx, in.ID+in.Agent)
	if err != nil {
		return acked{}, err
	}
	if record != nil {
		request.ID = record.Wake.ID
		return acked{confirmation: confirmation{true}}, t.client.Ack(ctx, request)
	}
	results := forEach(agents, func(agent fleet.Agent) (agentResult, error) {
		count, err := t.client.AckAgent(ctx, agent.Handle, request)
		return agentResult{Acked: count}, err
	})
	return acked{confirmation{!slices.ContainsFunc(results, func(r agentResult) bool { return r.Error != "" })}, results}, nil
}

const nameHelp = `Give an agent a name, which becomes its agent_id in tools, wakes and alerts. Its handle stays.`

type nameInput struct {
	Agent string `json:"agent,omitempty" jsonschema:"a handle, or any name, branch, folder or pane id that fits one agent; yourself if left out"`
	Name  string `json:"name" jsonschema:"letters, digits, dots, dashes and underscores; empty takes an earlier name back"`
}

type named struct {
	Handle  string `json:"handle"`
	AgentID string `json:"agent_id"`
}

func (t tools) name(ctx context.Context, in nameInput) (named, error) {
	a, err := t.client.Name(ctx, control.NameRequest(in))
	return named{a.Handle, a.AgentID}, err
}

const notifyHelp = `Tell the user something on their desktop, chat or phone, as they have configured. It interrupts a person, so keep it for what they must decide or know.
It brings no reply. The result lists the deliveries; if there are none, nobody was told.`

type notifyInput struct {
	Text  string `json:"text" jsonschema:"plain text that makes sense by itself, up to 4000 bytes"`
	Agent string `json:"agent,omitempty" jsonschema:"the handle of the agent that it is about, if any"`
}

type notified struct {
	ID         string           `json:"id"`
	Deliveries []fleet.Delivery `json:"deliveries" jsonschema:"as they stand now; pending ones go on by themselves"`
}

func (t tools) notify(ctx context.Context, in notifyInput) (notified, error) {
	id, err := t.client.Notify(ctx, in.Text, in.Agent)
	if err != nil {
		return notified{}, err
	}
	record, err := t.client.Show(ctx, id)
	return notified{id, record.Deliveries}, err
}
