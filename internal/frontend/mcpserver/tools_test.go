package mcpserver

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestEveryToolIsDescribedAndTyped(t *testing.T) {
	var names []string
	for tool, err := range connect(newHome(t)).session.Tools(t.Context(), nil) {
		if err != nil || tool.Description == "" || tool.OutputSchema == nil {
			t.Fatalf("%+v: %v", tool, err)
		}
		names = append(names, tool.Name)
	}
	if slices.Sort(names); strings.Join(names, " ") != "ack answer end list_agents log mute name notify report restart send show snapshot start wait_for_wake" {
		t.Error(names)
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	o := connect(newHome(t))
	finish(o.Home, "ann", "1")
	id := o.wait(`{}`).Wake.ID
	for _, each := range [][3]string{
		{"wait_for_wake", `{"timeout_seconds":3601}`, "from 0 to 3600"},
		{"wait_for_wake", `{"timeout_seconds":-1}`, "from 0 to 3600"},
		{"wait_for_wake", `{"after":"nothing"}`, "no such wake"},
		{"wait_for_wake", `{"agnet":"ann"}`, "agnet"},
		{"start", `{"name":"bob","args":["--dangerously-skip-permissions"]}`, "args"},
		{"start", `{"name":"bob","program":"claude --dangerously-skip-permissions"}`, "cannot start"},
		{"start", `{"name":"--dangerously-skip-permissions"}`, "a name has"},
		{"start", `{"name":"bob","prompt":"!id"}`, "shell command"},
		{"start", `{"name":"ann"}`, "is in use"},
		{"restart", `{}`, "give either"},
		{"restart", `{"agent":"ann"}`, "still running"},
		{"end", `{"agent":"zed"}`, "no agent is called"},
		{"answer", `{"id":"ID"}`, "give either"},
		{"answer", `{"id":"ID","decision":"allow","replies":["1"]}`, "give either"},
		{"answer", `{"id":"ID","decision":"allow","reason":"but only once"}`, "only with deny"},
		{"answer", `{"id":"ID","decision":"yes"}`, "always"},
		{"answer", `{"id":"ID","decision":"allow"}`, "not a prompt"},
		{"send", `{"agent":"ann"}`, "needs text"},
		{"send", `{"agent":"ann","text":"go"}`, "no tmux or zellij pane"},
		{"snapshot", `{"agent":"zed"}`, "no agent is called"},
		{"mute", `{}`, "does not run inside an agent"},
		{"mute", `{"agent":"ann","minutes":0}`, "more than zero"},
		{"mute", `{"agent":"ann","minutes":1e30}`, "up to a year"},
		{"mute", `{"agent":"ann","turns":1,"off":true}`, "at most one"},
		{"ack", `{"id":"nothing"}`, "no such wake"},
		{"notify", `{"text":" "}`, "from 1 to 4000"},
	} {
		o.refuses(each[0], strings.Replace(each[1], "ID", id, 1), each[2])
	}
}

func TestMuteAckAndNotify(t *testing.T) {
	h := newHome(t)
	inbox := h.NewInbox("person")
	h.Config(inbox.Table + `triggers = ["notice"]`)
	finish(h, "ann", "1")
	o := connect(h)
	o.call("ack", fmt.Sprintf(`{"id":%q}`, h.Wakes()[0].ID))
	if settled := o.wait(`{}`).Settled; settled == nil || settled.By != "test via mcp (ack)" {
		t.Errorf("%+v", settled)
	}
	if got := testrig.Decode[muted](h, o.call("mute", `{"agent":"ann","minutes":90}`)); !got.Muted || time.Until(got.Until).Round(30*time.Minute) != 90*time.Minute {
		t.Errorf("%+v", got)
	}
	finish(h, "ann", "2")
	o.call("mute", `{"agent":"ann","off":true}`)
	finish(h, "ann", "3")
	o.call("mute", `{"agent":"ann","turns":1}`)
	finish(h, "ann", "4")
	finish(h, "ann", "5")
	o.drains("", "3 5")

	told := testrig.Decode[notified](h, o.call("notify", `{"text":"Please log in","agent":"ann"}`))
	if got := inbox.Await(1)[0]; got.ID != told.ID || got.Message != "Please log in" || got.Session.AgentID != "ann" || len(told.Deliveries) == 0 {
		t.Errorf("%+v\n%+v", told, got)
	}
}

func TestTheSDKClientDrivesARealAgent(t *testing.T) {
	h := newHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	h.StartClaude("warden")
	o := connect(h)
	until := func(trigger wake.Trigger) *wake.Wake {
		for {
			if next := o.wait(`{}`); next.TimedOut {
				t.Fatal("no", trigger)
			} else if next.Wake.Trigger == trigger {
				return next.Wake
			}
		}
	}
	h.Next(wake.TriggerSessionStart)
	o.call("send", `{"agent":"warden","text":"play:ask-two"}`)
	asked := until(wake.TriggerQuestion)
	listed := o.call("list_agents", `{}`)
	if a := testrig.Decode[agentList](h, listed).Agents[0]; !a.NeedsSomeone || a.You || a.OpenPrompts[0].ID != asked.ID ||
		len(a.OpenPrompts[0].Prompt.Questions) != 2 || strings.Contains(listed, "origin") {
		t.Error(listed)
	}
	o.refuses("send", `{"agent":"warden","text":"hello"}`, "question")
	reply := fmt.Sprintf(`{"id":%q,"replies":["2","1,3"]}`, asked.ID)
	o.call("answer", reply)
	o.refuses("answer", reply, "already settled by test via mcp")
	until(wake.TriggerResponseComplete)

	told := testrig.Decode[sent](h, o.call("send", `{"agent":"warden","verb":"type","text":"play:permission","wait":true,"brief":true}`))
	request := until(wake.TriggerPermission)
	if told.Outcome != "taken" || told.Reply.Brief != request.Brief() {
		t.Errorf("%+v", told)
	}
	o.call("answer", fmt.Sprintf(`{"id":%q,"decision":"deny","reason":"Use make instead"}`, request.ID))
	until(wake.TriggerResponseComplete)
	if !strings.Contains(string(request.Prompt.ToolInput), "mkdir") || !h.Model().Heard("Lint, E2E") || !h.Model().Heard("Use make instead") {
		t.Errorf("an answer did not arrive: %+v", request.Prompt)
	}
	testrig.Eventually(t, "the response on the screen", func() bool {
		return strings.Contains(o.call("snapshot", `{"agent":"warden"}`), "The build step is over.")
	})
}

func TestRealClaudeCodeUsesTheTools(t *testing.T) {
	h := newHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	if added := h.Exec(h.Command("claude", "mcp", "add", "--scope", "user", "wakerelay", "--", "wakerelay", "mcp")); added.Code != 0 {
		t.Fatalf("%+v", added)
	}
	h.Model().Scene("boss", `[[{"type":"tool_use","name":"mcp__wakerelay__list_agents","input":{}}],
		[{"type":"tool_use","name":"mcp__wakerelay__wait_for_wake","input":{}}], [{"type":"text","text":"Seen."}]]`)
	boss := h.StartClaude("boss", "--allowedTools", "mcp__wakerelay")
	boss.Say("a turn of its own")
	h.Next(wake.TriggerResponseComplete)
	boss.Say("play:boss")
	testrig.Eventually(t, "the list", func() bool { return h.Model().Heard(`"you":true`) })
	h.Hook(h.Event("ann", "Stop", testrig.Payload{"last_assistant_message": strings.Repeat("A long report, 日本語. ", 8000) + "The parser is split."}))
	boss.Await("Seen.")
	if !h.Model().Heard(`The parser is split."`) || !h.Model().Heard("the start is left out") {
		t.Error("the wake did not reach the model")
	}
}
