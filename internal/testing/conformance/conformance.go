// Package conformance plays the same scenes to the real program of every adapter, in tmux and against a scripted model.
package conformance

import (
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// Driver runs one version of a real program.
type Driver struct {
	// Install puts the program on PATH, past its first-run screens, and registers the hook. The program's model must
	// play the scenes of testrig/scenes.json with the program's own tools, and answer other text with "Heard: " and that text.
	Install func(h *testrig.Home) Model
	// Start returns once the program takes input. It must ask before it writes a file or runs a command that changes one.
	Start func(h *testrig.Home, session string) testrig.Pane
	// Say submits one line, as a person at the keyboard would.
	Say func(pane testrig.Pane, text string)
	// Exit and Compact are the program's commands.
	Exit, Compact string
	// AsksPermission is text that shows while the dialog of the scene "permission" is open.
	AsksPermission string
	// BadKey is part of what the program says when the API refuses its key.
	BadKey string
	// Window is the size of the model's context window, in tokens.
	Window int
	// PlanMode goes before a prompt that is to end in a plan, if the model cannot change to that mode by itself.
	PlanMode string
	// SingleChoice is true if no question takes several options.
	SingleChoice bool
	// AsksWhenOverloaded is true if an overloaded API opens a menu, which the program's own test must then cover.
	AsksWhenOverloaded bool
}

// Model is a scripted model.
type Model interface {
	// Heard is true once a request has held this text.
	Heard(text string) bool
}

// play is a running agent, with all that a scene needs to know about it.
type play struct {
	*Stage
	Driver
	name  string
	can   program.Abilities
	model Model
}

// scene is one step of a session. It begins and ends with an idle agent, unless it ends the session.
type scene struct {
	// possible is false if the program lacks an ability that the scene needs.
	possible bool
	play     func(*play)
}

// Run plays every scene that the adapter's abilities allow. A start is slow, so the scenes share a few sessions.
func Run(t *testing.T, adapter program.Adapter, driver Driver) {
	can := adapter.Can
	answers := can.AnswerWithoutKeys || can.AnswerByKeys
	for name, scenes := range map[string][]scene{
		"turns": {
			{true, (*play).finishedTurn},
			{answers, (*play).countedActivity},
			{true, (*play).review},
			{answers, (*play).failedTool},
			{can.ReportContext, (*play).fullContext},
			{true, (*play).sameAnswerTwice},
			{true, (*play).compaction},
			{can.Type, (*play).clearing},
			{can.ContinueTurn, (*play).continuedOnce},
			{true, (*play).exit},
		},
		"dialogs": {
			{can.RunSubagents, (*play).subagent},
			{can.AskQuestions, (*play).questionAtTheKeyboard},
			{can.AskQuestions && answers, (*play).questionByLabel},
			{can.AskQuestions && answers, (*play).twoQuestions},
			{can.AskQuestions && can.AnswerByKeys, (*play).questionByKeys},
			{answers, (*play).deniedPermission},
			{true, (*play).dismissedPermission},
			{answers, (*play).rememberedPermission},
			{can.ProposePlans && answers, (*play).rejectedPlan},
			{true, (*play).exit},
		},
		"troubles": {
			{true, (*play).apiErrors},
			{can.Type, (*play).recovery},
			{can.DenyCalls, (*play).guardDenial},
			{can.Type, (*play).interruption},
			{true, (*play).death},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &play{Stage: NewStage(t, config), Driver: driver, name: adapter.Name, can: can}
			p.model = driver.Install(p.Home)
			p.Pane = driver.Start(p.Home, Session)
			for _, scene := range scenes {
				if scene.possible {
					scene.play(p)
				}
			}
		})
	}
}

const config = `[guard]
enabled = true
[[agents]]
agent_id = "warden"
tmux_session_name = "warden-*"
`

// say submits text through wakerelay if that can type into the program, and otherwise at the keyboard.
func (p *play) say(text string) {
	p.T.Helper()
	// Some programs send no event before their first prompt, so there is no agent to send to yet.
	if p.can.Type && (p.read > 0 || len(p.Status().Agents) > 0) {
		p.Must("send", "warden", "type", text)
	} else {
		p.Say(p.Pane, text)
	}
}
