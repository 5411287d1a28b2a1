package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func (p *play) finishedTurn() {
	p.Say(p.Pane, "play:text")
	w := p.ExpectResponse(TextResponse)
	equal(p.T, "program", w.Session.Program, p.name)
	equal(p.T, "agent", w.Session.AgentID+" "+w.Session.TmuxSessionName+" "+w.Session.Pane, "warden warden-main "+p.Pane.ID)
	equal(p.T, "task", w.Task, "play:text")
	equal(p.T, "conversation", told(w), "prompt: play:text\nanswer: "+TextResponse+"\n")
	equal(p.T, "folder", w.Session.Folder, w.Session.Cwd)
	if p.can.ReportContext {
		equal(p.T, "pressure", *w.ContextPressure, wake.ContextPressure{Percent: 20_000 * 100 / p.Window, Level: wake.PressureOK})
	}
	// A banner's title may stand in its frame.
	text := slices.DeleteFunc(slices.Clone(w.PaneDelta), func(line string) bool { return strings.HasPrefix(line, "╭─── ") })
	if len(text) == 0 || !hasLine(text, "play:text") || hasLine(text, "────") || hasLine(w.PaneDelta, "\x1b") {
		p.T.Errorf("pane delta: %q", w.PaneDelta)
	}
}

func (p *play) countedActivity() {
	p.say("play:edit")
	p.Must("answer", p.Expect(Permission).ID, "--allow")
	activity := *p.ExpectResponse("Created notes.txt and checked it.").Activity
	equal(p.T, "activity", activity, wake.Activity{NewFiles: 1, Commands: 1, Tools: 2, DurationMS: max(activity.DurationMS, 1)})
}

func (p *play) review() {
	p.say("play:review")
	p.Expect("response_complete review_complete idle")
}

func (p *play) failedTool() {
	p.say("play:fail")
	p.Must("answer", p.Expect(Permission).ID, "--allow")
	p.ExpectResponse("That folder does not exist.")
}

func (p *play) fullContext() {
	want := wake.ContextPressure{Percent: 150_000 * 100 / p.Window, Level: wake.PressureOK}
	if want.Percent >= 50 {
		want.Level = wake.PressureWarning
	}
	p.say("play:full")
	equal(p.T, "pressure", *p.ExpectResponse("The context is filling up.").ContextPressure, want)
}

func (p *play) sameAnswerTwice() {
	for range 2 {
		p.say("Done.")
		p.ExpectResponse("Heard: Done.")
	}
}

func (p *play) compaction() {
	p.say(p.Compact)
	p.Expect("pre_compact compacting working")
	p.Expect("post_compact compacted idle")
	equal(p.T, "state", p.Agent().State, wake.StateIdle)
}

func (p *play) clearing() {
	before := p.Agent().Session
	p.Must("send", "warden", "clear_then", "afresh")
	w := p.Expect(Done)
	if !strings.Contains(told(w), "prompt: afresh\nanswer: Heard: ") || strings.Contains(told(w), "play:") {
		p.T.Errorf("the conversation across clearing is:\n%s", told(w))
	}
	if after := w.Session; after.Handle != before.Handle || after.SessionID == before.SessionID {
		p.T.Errorf("clearing made %+v of %+v", after, before)
	}
}

// continuedOnce leaves an orchestrator in the config that blocks every finished turn, so only exit may follow it.
func (p *play) continuedOnce() {
	p.Config(config + p.Inbox.Table + `[hook_settings]
hook_mode = "bidirectional"
[destinations.strict]
type = "command"
command = ["echo", '{"decision":"block","reason":"Run the tests too"}']
`)
	p.say("play:text")
	p.ExpectResponse(TextResponse)
	p.Expect(Done)
	equal(p.T, "the model heard the reason", p.model.Heard("Run the tests too"), true)
}

// subagent relies on the next scene to find a second wake, if the subagent's own end made one.
func (p *play) subagent() {
	p.say("play:subagent")
	equal(p.T, "the wake's subagent", p.Expect(Done).Subagent, nil)
	equal(p.T, "the subagent had finished", p.model.Heard("I read the README."), true)
}

// exit also shows that no other wake came, because that of the end must be the next.
func (p *play) exit() {
	p.Say(p.Pane, p.Exit)
	p.Expect(Ended)
	equal(p.T, "agents", len(p.Status().Agents), 1)
}

func (p *play) questionAtTheKeyboard() {
	p.say("play:ask")
	w := p.Expect(Question)
	equal(p.T, "option", w.Prompt.Questions[0].Options[1], wake.Option{Label: "SQLite", Description: "One file, no server"})
	p.Pane.Choose("One file, no server", "2")
	p.expectSQLite()
	p.Refused("already settled by the keyboard", "answer", w.ID, "--reply", "1")
}

func (p *play) questionByLabel() {
	p.say("play:ask")
	p.Must("answer", p.Expect(Question).ID, "--reply", "sqlite")
	p.expectSQLite()
}

func (p *play) questionByKeys() {
	p.say("play:ask")
	p.Expect(Question)
	p.Must("send", Session, "choose", "2")
	p.expectSQLite()
}

func (p *play) expectSQLite() {
	p.T.Helper()
	equal(p.T, "answer", p.Expect(Answered).Answers[0].Answer, "SQLite")
	p.ExpectResponse("Going with your choice.")
}

func (p *play) twoQuestions() {
	p.say("play:ask-two")
	w := p.Expect(Question)
	p.Refused("no bare allow", "answer", w.ID, "--allow")
	p.Refused("no option 4", "answer", w.ID, "--reply", "1", "--reply", "1,4")
	p.Refused("one --reply for each", "answer", w.ID, "--reply", "1")
	if p.can.Type {
		p.Refused("dialog", "send", Session, "type", "hurry up")
	}
	p.Must("stop") // the waiting prompt outlives the relay
	numbers, labels := "1,3", "Lint, E2E"
	if p.SingleChoice {
		numbers, labels = "3", "E2E"
	}
	p.Must("answer", w.ID, "--reply", `Plain "files" & $(more)`, "--reply", numbers)
	equal(p.T, "answers", fmt.Sprint(p.Expect(Answered).Answers),
		`[{Which database should the service use? Plain "files" & $(more)} {Which checks should run before a merge? `+labels+`}]`)
	p.ExpectResponse("Both answers are noted.")
	p.Refused("already settled by cli", "answer", w.ID, "--reply", "1", "--reply", "1")
}

const buildOver = "The build step is over."

func (p *play) deniedPermission() {
	p.say("play:permission")
	w := p.Expect(Permission)
	if shown := p.Must("show", w.ID); !strings.Contains(shown, "mkdir -p build && touch") {
		p.T.Errorf("the command is not in:\n%s", shown)
	}
	if p.can.AnswerByKeys {
		p.Refused("--prompt", "send", Session, "enter")
		p.Refused("--prompt", "send", Session, "choose", "1")
	}
	p.Must("answer", w.ID, "--deny", "Use the out folder")
	p.ExpectResponse(buildOver)
	equal(p.T, "the model heard the reason", p.model.Heard("Use the out folder"), true)
	equal(p.T, "the denied tool ran", p.Exists("build"), false)
}

func (p *play) dismissedPermission() {
	p.say("play:permission")
	p.Expect(Permission)
	p.Pane.Choose(p.AsksPermission, "Escape")
	p.Expect(Interrupted)
}

func (p *play) rememberedPermission() {
	p.say("play:permission")
	w := p.Expect(Permission)
	// Some clients offer a rule for the command, and others a mode for the session.
	if grants := fmt.Sprint(w.Prompt.Always); !strings.Contains(grants, "mkdir") && !strings.Contains(grants, "in this session") {
		p.T.Errorf("always would add %s", grants)
	}
	p.Must("answer", w.ID, "--always")
	p.ExpectResponse(buildOver)
	equal(p.T, "the allowed tool ran", p.Exists("build/stamp"), true)
	p.say("play:permission")
	p.ExpectResponse(buildOver)
}

func (p *play) rejectedPlan() {
	p.say(p.PlanMode + "play:plan")
	w := p.Expect(Plan)
	equal(p.T, "plan", w.Prompt.Plan, "# Split the parser\n\n1. Move the lexer\n2. Add tests\n")
	p.Must("answer", w.ID, "--deny", "Add a step for docs")
	p.ExpectResponse("The plan step is over.")
	equal(p.T, "the model heard the feedback", p.model.Heard("Add a step for docs"), true)
}

func (p *play) apiErrors() {
	for _, c := range []struct{ scene, status, message string }{
		{"auth-error", "api_error", p.BadKey},
		{"overloaded", "api_error_overloaded", "529"},
		{"rate-limit", "api_error_overloaded", "429"},
	} {
		if p.AsksWhenOverloaded && c.status == "api_error_overloaded" {
			continue
		}
		p.say("play:" + c.scene)
		if w := p.Expect("api_error " + c.status + " error"); !strings.Contains(w.Message, c.message) || w.Response != "" {
			p.T.Errorf("%s: message %q, response %q", c.scene, w.Message, w.Response)
		}
	}
}

// recovery takes the agent through an overloaded API with nobody at the keyboard.
func (p *play) recovery() {
	plain := p.Read(p.Dirs.ConfigFile())
	p.Config(plain + "[recovery]\nafter_error = 1\nfirst_wait = \"1s\"\nprompt = \"play:text\"\n")
	defer p.Config(plain)
	p.say("play:overloaded")
	equal(p.T, "that recovery has it", p.Expect("api_error api_error_overloaded error").Recovery != nil, true)
	p.ExpectResponse(TextResponse)
}

// guardDenial's command would only fail if it ran, because the project is no repository.
func (p *play) guardDenial() {
	p.say("play:force-push")
	p.ExpectResponse("The push step is over.")
	equal(p.T, "the model heard the guard", p.model.Heard("FORCE_PUSH"), true)
}

func (p *play) interruption() {
	p.say("play:slow")
	equal(p.T, "state", p.Agent().State, wake.StateWorking)
	p.Must("send", Session, "esc")
	p.Expect(Interrupted)
}

func (p *play) death() {
	p.say("play:slow")
	testrig.Kill(p.Pane.PID)
	p.Expect("session_lost session_lost terminated")
	p.Refused("has ended", "send", Session, "type", "hello")
	equal(p.T, "wakes", len(p.Inbox.Wakes()), p.read)
}
