package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestBriefBatchesOfOpenWakesWithCallsThatWork(t *testing.T) {
	o := connect(newHome(t))
	for _, agent := range []string{"api-1", "api-2", "web"} {
		finish(o.Home, agent, "From "+agent)
	}
	o.call("ack", `{"agent":"api-1","as":"night shift","note":"merged"}`)
	batch := o.wait(`{"brief":true,"open":true,"max":9}`).Wakes
	if len(batch) != 2 || batch[0].Wake != nil || !strings.Contains(batch[0].Brief, "From api-2") {
		t.Fatalf("%+v", batch)
	}
	call := batch[1].Actions[0]
	arguments, _ := json.Marshal(call.Arguments)
	o.call(call.Tool, string(arguments))
	if shown := testrig.Decode[told](o.Home, o.call("show", string(arguments))); shown.Wake.Response != "From web" || shown.Settled == nil {
		t.Errorf("%+v", shown)
	}
	o.call("name", `{"agent":"web","name":"shop"}`)
	report := testrig.Decode[fleet.Report](o.Home, o.call("report", `{"since":"1h"}`))
	if len(report.Waiting) != 1 || report.Waiting[0].AgentID != "api-2" || report.Agents[2].AgentID != "shop" || report.Agents[2].Turns != 1 {
		t.Errorf("%+v", report)
	}
	if lines := testrig.Decode[logLines](o.Home, o.call("log", `{"grep":"merged"}`)).Lines; len(lines) != 1 || !strings.Contains(lines[0], "night shift via mcp (ack)") {
		t.Errorf("%q", lines)
	}
	if each := testrig.Decode[muted](o.Home, o.call("mute", `{"agent":"api-*","people":true}`)).Agents; len(each) != 2 || each[0].Error != "" {
		t.Errorf("%+v", each)
	}
	if each := testrig.Decode[sent](o.Home, o.call("send", `{"agent":"*","text":"go"}`)).Agents; len(each) != 3 || !strings.Contains(each[2].Error, "no tmux") {
		t.Errorf("%+v", each)
	}
}

func TestWhatDoesNotFitABatchStaysQueued(t *testing.T) {
	o := connect(newHome(t))
	for i := range 3 {
		finish(o.Home, "ann", fmt.Sprint(i, strings.Repeat(" long", 2400)))
	}
	if first, rest := o.wait(`{"max":9}`).Wakes, o.wait(`{"max":9}`).Wakes; len(first) != 2 || len(rest) != 1 || rest[0].Wake.Response[0] != '2' {
		t.Errorf("%d wakes, and then %d", len(first), len(rest))
	}
}

func TestEachActionIsAToolCall(t *testing.T) {
	for action, want := range map[string]string{
		"answer W --always":                      `[{"tool":"answer","arguments":{"id":"W","decision":"always"}}]`,
		"answer W --deny <reason>":               `[{"tool":"answer","arguments":{"id":"W","decision":"deny","reason":"<reason>"}}]`,
		"answer W --reply <n> --reply <numbers>": `[{"tool":"answer","arguments":{"id":"W","replies":["<n>","<numbers>"]}}]`,
		"send a-1 choose <n> --prompt W":         `[{"tool":"send","arguments":{"agent":"a-1","verb":"choose","text":"<n>","prompt":"W"}}]`,
		"send a-1 esc":                           `[{"tool":"send","arguments":{"agent":"a-1","verb":"esc"}}]`,
		"send a-1 snapshot":                      `[{"tool":"snapshot","arguments":{"agent":"a-1"}}]`,
	} {
		data, _ := json.Marshal(toolCalls([]string{"wakerelay " + action}))
		if got := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(data)); got != want {
			t.Errorf("%s gave %s", action, got)
		}
	}
}
