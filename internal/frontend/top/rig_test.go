package top

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/wake"
)

// rig is a board on a clock that the test moves, over a relay that notes what it is asked.
type rig struct {
	*board
	t       *testing.T
	clock   time.Time
	records map[string]fleet.Record
	calls   []string
	refusal error
	quit    bool
}

// inRig runs in a bubble, where the board's timers take no time.
func inRig(t *testing.T, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, clock: time.Now(), records: map[string]fleet.Record{}}
		r.board = newBoard(t.Context(), r, false)
		r.now = func() time.Time { return r.clock }
		r.give(tea.WindowSizeMsg{Width: 80, Height: 24})
		test(r)
	})
}

func (r *rig) called(words ...string) error {
	r.calls = append(r.calls, strings.TrimSpace(strings.Join(words, " ")))
	return r.refusal
}

func (r *rig) Show(_ context.Context, id string) (fleet.Record, error) { return r.records[id], nil }

func (r *rig) Ack(_ context.Context, request control.AckRequest) error {
	return r.called("ack", request.ID)
}

func (r *rig) Focus(_ context.Context, a fleet.Agent) error { return r.called("focus", a.Handle) }

func (r *rig) Answer(_ context.Context, request control.AnswerRequest) error {
	return r.called("answer", request.ID, request.Reply.String())
}

func (r *rig) Send(_ context.Context, request control.SendRequest) (control.SendResult, error) {
	return control.SendResult{}, r.called("send", request.Agent, request.Text)
}

func (r *rig) Mute(_ context.Context, request control.MuteRequest) (fleet.Agent, error) {
	return fleet.Agent{}, r.called("mute", request.Agent, fmt.Sprint(!request.Off))
}

func (r *rig) Retry(_ context.Context, request control.RetryRequest) (int, error) {
	return 1, r.called("retry", request.ID)
}

func (r *rig) give(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.QuitMsg:
		r.quit = true
	case tea.BatchMsg:
		for _, cmd := range msg {
			r.give(cmd())
		}
	default:
		if _, cmd := r.Update(msg); cmd != nil {
			r.give(cmd())
		}
	}
}

func (r *rig) look() { r.clock = r.clock.Add(glance) }

// hurry presses keys with no time between them. A word that names no key is typed.
func (r *rig) hurry(keys ...string) {
	named := map[string]tea.KeyPressMsg{
		"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "space": {Code: tea.KeySpace, Text: " "},
		"left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight}, "home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd},
		"backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete},
		"ctrl+u": {Code: 'u', Mod: tea.ModCtrl}, "ctrl+w": {Code: 'w', Mod: tea.ModCtrl},
	}
	for _, key := range keys {
		if msg, ok := named[key]; ok {
			r.give(msg)
			continue
		}
		for _, letter := range key {
			r.give(tea.KeyPressMsg{Code: letter, Text: string(letter)})
		}
	}
}

// keys presses each after a look at the screen.
func (r *rig) keys(keys ...string) {
	for _, key := range keys {
		r.look()
		r.hurry(key)
	}
}

func (r *rig) agents(agents ...fleet.Agent) { r.give(fleet.Status{Agents: agents}) }

// waiting is an agent whose last wake is id: a prompt, or with nil a response.
func (r *rig) waiting(handle, id string, prompt *wake.Prompt) fleet.Agent {
	agent := fleet.Agent{Session: wake.Session{Handle: handle}, State: wake.StateIdle, Since: r.clock, LastWake: id}
	if prompt != nil {
		agent.State, agent.OpenPrompts = wake.StatePermission, []string{id}
	}
	r.records[id] = fleet.Record{Wake: wake.Wake{ID: id, Prompt: prompt, Response: "response " + id, Actions: []string{"wakerelay answer " + id + " --always"}}}
	return agent
}

func bash(command string) *wake.Prompt {
	input, _ := json.Marshal(map[string]string{"command": command})
	return &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash", ToolInput: input, SubjectKey: "command", SubjectSaysAll: true}
}

func (r *rig) screen() string { return ansi.Strip(r.View().Content) }

func (r *rig) shows(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.screen(), text) {
			r.t.Fatalf("no %q on the screen:\n%s", text, r.screen())
		}
	}
}

// did checks the calls since the last check.
func (r *rig) did(want string) {
	r.t.Helper()
	if got := strings.Join(r.calls, "; "); got != want {
		r.t.Fatalf("the board did %q, want %q:\n%s", got, want, r.screen())
	}
	r.calls = nil
}
