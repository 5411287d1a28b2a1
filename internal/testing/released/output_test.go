//go:build linux

package released

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// varying is what differs between two runs of one build: ids, times, processes and scratch folders.
var varying = regexp.MustCompile(`\b0[0-9A-Z]{25}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|/tmp/wr\d+|/dev/pts/\d+`)

var varyingNumber = regexp.MustCompile(`(pid|_ms|start|started)$`)

// facts has a line for each value in lines of JSON, and otherwise each line of the text.
func facts(output string) (lines []string) {
	var walk func(path string, value gjson.Result)
	walk = func(path string, value gjson.Result) {
		switch {
		case value.IsObject() || value.IsArray():
			lines = append(lines, path+" is "+value.Raw[:1])
			value.ForEach(func(key, part gjson.Result) bool { walk(path+"."+key.String(), part); return true })
		case value.Type == gjson.Number && varyingNumber.MatchString(path):
			lines = append(lines, path+" is a number")
		default:
			lines = append(lines, path+" = "+value.Raw)
		}
	}
	for i, line := range slices.Collect(strings.Lines(varying.ReplaceAllString(output, "…"))) {
		if strings.HasPrefix(line, "{") && gjson.Valid(line) {
			walk(strconv.Itoa(i), gjson.Parse(line))
		} else {
			lines = append(lines, strconv.Quote(line))
		}
	}
	return lines
}

// replay fires the events of the session that was recorded for the release. A turn is not in the transcript until it ends.
func replay(h *testrig.Home, release build, env ...string) {
	dir, transcript := release.source+"/testdata/recordings/current", h.Project+"/transcript.jsonl"
	turns, begun := []string{""}, 0
	for record := range strings.Lines(h.Read(dir + "/transcript.jsonl")) {
		if strings.Contains(record, `"content":"play:`) {
			turns = append(turns, "")
		}
		turns[len(turns)-1] += record
	}
	for event := range strings.Lines(h.Read(dir + "/events.jsonl")) {
		switch gjson.Get(event, "hook_event_name").Str {
		case "UserPromptSubmit":
			begun++
			h.Write(transcript, strings.Join(turns[:begun], ""))
		case "Stop", "StopFailure", "Interrupt":
			h.Write(transcript, strings.Join(turns[:begun+1], ""))
		}
		h.Hook(strings.Replace(event, `"transcript.jsonl"`, strconv.Quote(transcript), 1), env...)
		h.Must("status", "--line") // The relay takes each event before the next, as it does at a real client's pace.
	}
}

// step is what one command of a script gave.
type step struct {
	command, output string
	code            int
}

// script is an orchestrator's day, written against the release.
func script(h *testrig.Home) (steps []step) {
	do := func(args ...string) string {
		result := h.Run(args...)
		steps = append(steps, step{varying.ReplaceAllString(strings.Join(args, " "), "ID"), result.Stdout, result.Code})
		return result.Stdout
	}
	h.Config(noDesktop)
	warden, asker := startAgent(h, "warden"), startAgent(h, "asker")
	warden.begin(h, "the tests")
	do("status", "--line")
	warden.finish(h, "the tests")
	prompt, _ := asker.ask(h, "make clean")
	finished := h.Wakes()[0].ID
	for _, line := range []string{
		"status --line", "status --json", "wait --cursor a", "wait --cursor a", "wait --cursor a --timeout 0s", "wait --cursor b --json",
		"wait --json --after " + finished, "wait --from-start --agent asker --json", "log --json", "log --json --agent nobody",
		"show --json " + prompt, "answer " + prompt, "answer --reply 1 " + prompt, "answer --allow " + finished, "answer --allow " + prompt,
		"answer --deny no " + prompt, "show --json " + prompt, "ack " + finished, "ack " + finished, "ack nothing", "ack", "show --json " + finished,
		"mute warden --turns 2", "mute warden --for 1h", "mute warden --off", "mute nobody", "mute warden --for 0s",
		"send warden type hello", "send warden dance", "send nobody esc", "send warden", "show nothing", "wait --timeout soon",
		"retry", "test nowhere", "config check", "config path", "backup", "backup nonsense", "nonsense", "status --line",
	} {
		do(strings.Fields(line)...)
	}
	asker.finish(h, "make clean") // Until then, the release wrongly shows the settled prompt as the agent's status.
	do("mute", "warden")
	do("status", "--json")
	pane := h.StartPane("Warden", "sh", "-c", "echo On the screen; exec sleep 3600")
	pane.Await("On the screen")
	agent{"in a pane", append(pane.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(pane.PID))}.finish(h, "the docs")
	for _, line := range []string{"send Warden snapshot", "send Warden snapshot --json", "send Warden choose 1", "mute Warden --off", "mute warden --off"} {
		do(strings.Fields(line)...)
	}
	session := connect(h)
	second, _ := asker.ask(h, "make test")
	for _, call := range [][2]string{
		{"list_agents", `{}`},
		{"wait_for_wake", `{"timeout_seconds":0}`},
		{"wait_for_wake", `{"timeout_seconds":0,"agent":"nobody"}`},
		{"answer", `{"decision":"allow","id":"` + second + `"}`},
		{"snapshot", `{"agent":"warden"}`},
		{"notify", `{"text":"Done"}`},
		{"ack", `{"id":"` + finished + `"}`},
		{"mute", `{"agent":"warden","turns":1}`},
	} {
		result, err := session.CallTool(h.T.Context(), &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])})
		check(h.T, err)
		steps = append(steps, step{fmt.Sprintf("MCP %s (failed: %t)", call[0], result.IsError), result.Content[0].(*mcp.TextContent).Text, 0})
	}
	return steps
}

func TestAScriptGetsTheSameOutputAndExitCodes(t *testing.T) {
	t.Parallel()
	old, _ := newUser(t)
	_, today := newUser(t)
	before, now := script(old), script(today)
	for i, was := range before {
		if now[i].command != was.command || now[i].code != was.code || (was.output == "") != (now[i].output == "") {
			t.Errorf("the release gave %+v, and today's build %+v", was, now[i])
		} else if gjson.Get(was.output, "settled").Exists() && gjson.Get(was.output, "wake.prompt").Exists() {
			requireAll(t, was.command, withoutActions(was.output), facts(now[i].output))
		} else if was.output != "" && was.command != "backup" { // That one prints its help.
			requireAll(t, was.command, facts(was.output), facts(now[i].output))
		}
	}
}

// withoutActions is for a settled prompt, for which the release wrongly went on offering answers.
func withoutActions(output string) []string {
	return slices.DeleteFunc(facts(output), func(fact string) bool { return strings.Contains(fact, ".actions") })
}

func TestARecordedSessionGivesTheSameWakesToTheSameDestinations(t *testing.T) {
	t.Parallel()
	release, _ := builds(t)
	filters := map[string]string{
		"all": "", "named": `agents = ["scout"]`, "glob": `agents = ["sc*"]`, "session": `agents = ["warden"]`, "folder": `agents = ["shop"]`,
		"triggers": `triggers = ["tool_used", "response_complete"]`, "statuses": `statuses = ["task_complete", "question"]`,
	}
	play := func(h *testrig.Home) (wakes, routes []string) {
		config := noDesktop + "[[agents]]\nagent_id = \"scout\"\ntmux_session_name = \"warden\"\n"
		for name, filter := range filters {
			config += h.NewInbox(name).Table + filter + "\n"
		}
		h.Config(config)
		replay(h, release, h.StartPane("warden", "sleep", "3600").Env...)
		for line := range strings.Lines(h.Must("log", "--json")) {
			w := testrig.Decode[wake.Wake](h, line)
			if !strings.Contains(h.Read(release.source+"/wake/schema.json"), strconv.Quote(string(w.Trigger))) {
				continue
			}
			list := facts
			if w.Prompt != nil {
				list = withoutActions
			}
			for _, fact := range list(line) {
				wakes = append(wakes, fmt.Sprintf("wake %d: %s", len(routes), fact))
			}
			route := string(w.Trigger) + " to"
			for _, delivery := range h.Show(w.ID).Deliveries {
				route += " " + delivery.Destination
			}
			routes = append(routes, route)
		}
		return wakes, routes
	}
	old, _ := newUser(t)
	_, today := newUser(t)
	oldWakes, oldRoutes := play(old)
	wakes, routes := play(today)
	expect(t, "today's routing", routes, oldRoutes...)
	requireAll(t, "log --json", oldWakes, wakes)
}
