//go:build linux

package faults

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestBadPayloadsAreLoggedAndCostNoOtherWake(t *testing.T) {
	u := newUser(t)
	payloads := []string{"", "not JSON", "[]", "null", "{}", `{"hook_event_name":"Stop"`, `{"hook_event_name":Stop}`, `{"hook_event_name":7}`, "\x00\xff", `{"a":]}`}
	for i, payload := range payloads {
		if out, lines := u.Hook(payload), strings.Count(u.Read(u.Dirs.Log()), "payload"); out != "" || lines != i+1 {
			t.Errorf("%q: printed %q; the log has %d entries", payload, out, lines)
		}
	}
	u.Hook(u.turn("sound"))
	u.received("sound")
}

func TestStdinLeftOpen(t *testing.T) {
	u := newUser(t)
	for _, input := range []string{`{"hook_event_name":"Stop","last_assistant_message":"half`, u.turn("whole")} {
		reader, writer, err := os.Pipe()
		check(t, err)
		defer reader.Close()
		defer writer.Close()
		_, err = writer.WriteString(input)
		check(t, err)
		cmd := hookCommand(u.Home, "")
		cmd.Stdin = reader
		if result := u.Exec(cmd); result != (testrig.Result{}) {
			t.Errorf("%+v", result)
		}
	}
	u.received("whole")
	u.logged("the input never ended")
}

func TestWakesWaitForABrokenConfigToBeMended(t *testing.T) {
	u := newUser(t)
	u.Config("[destinations.boss\n")
	if out := u.Hook(u.turn("first")) + u.Hook(u.turn("second")); out != "" {
		t.Errorf("the hooks printed %q", out)
	}
	u.reports("config.toml")
	u.Config(noDesktop + u.inbox.Table)
	u.received("first", "second")
}

func TestAHungTmuxCostsOnlyThePane(t *testing.T) {
	u := newUser(t)
	u.Script("tmux", `[ "$1" = kill-server ] && exit; sleep 600 & exec sleep 600`)
	u.Hook(u.turn("no pane"), "TMUX="+u.Root+"/run/hung,0,0", "TMUX_PANE=%1")
	if w := u.received("no pane")[0]; len(w.PaneDelta) != 0 {
		t.Errorf("pane_delta: %q", w.PaneDelta)
	}
	u.logged("no pane data")
	testrig.Eventually(t, "the hung tmux to be ended", func() bool { return len(processesWith(u.Home, "sleep")) == 0 })
}

func TestOddSessionIDs(t *testing.T) {
	u := newUser(t)
	ids := []string{"../../../escaped", "/", ".", "", "a b\n'\"$(x)", "nul\x00", "-rf", "日本語", "S", "s", strings.Repeat("long", 1000)}
	for i, id := range ids {
		u.Hook(u.Event(id, "Stop", testrig.Payload{"last_assistant_message": fmt.Sprint(i)}))
	}
	handles := map[string]bool{}
	for _, w := range u.inbox.Await(len(ids)) {
		if handles[w.Session.Handle] = true; fmt.Sprint(slices.Index(ids, w.Session.SessionID)) != w.Response {
			t.Errorf("wake %s has the session %q", w.Response, w.Session.SessionID)
		}
	}
	if states, _ := filepath.Glob(u.Dirs.Sessions() + "/*.json"); len(states) != len(ids) || len(handles) != len(ids) {
		t.Errorf("%d states and %d handles for %d sessions", len(states), len(handles), len(ids))
	}
}

// repeated is text count times, without holding that in memory.
func repeated(text string, count int) io.Reader {
	readers := make([]io.Reader, count)
	for i := range readers {
		readers[i] = strings.NewReader(text)
	}
	return io.MultiReader(readers...)
}

func TestAHugeToolResultCostsNoWake(t *testing.T) {
	u := newUser(t)
	megabyte := strings.Repeat(`a line of \"output\" é\n.......`, 1<<15)
	around := func(before, after string) io.Reader {
		return io.MultiReader(strings.NewReader(before), repeated(megabyte, 100), strings.NewReader(after))
	}
	cmd := hookCommand(u.Home, "")
	// The names come last, so that all of it has to be read.
	cmd.Stdin = around(`{"tool_response":{"stdout":"`, `"},"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Bash"}`)
	if result := u.Exec(cmd); result != (testrig.Result{}) {
		t.Errorf("%+v", result)
	}
	if w := u.Next(wake.TriggerToolUsed); w.Tool.Name != "Bash" {
		t.Errorf("%+v", w.Tool)
	}

	transcript, err := os.Create(u.Root + "/transcript.jsonl")
	check(t, err)
	defer transcript.Close()
	_, err = io.Copy(transcript, around(`{"type":"user","message":{"content":[{"type":"tool_result","content":"`,
		`"}]}}`+"\n"+`{"type":"assistant","message":{"content":"the answer"}}`+"\n"))
	check(t, err)
	u.Hook(u.Event("s", "Stop", testrig.Payload{"transcript_path": transcript.Name()}))
	u.received("the answer")
}

func TestAPromptWithMonstrousInputStillWakes(t *testing.T) {
	for name, value := range map[string]string{
		"long": `"` + strings.Repeat("x", 20<<20) + `"`,
		"deep": strings.Repeat("[", 8_000_000) + strings.Repeat("]", 8_000_000),
		"wide": "0" + strings.Repeat(`,"more":0`, 2000),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Hook(`{"session_id":"s","hook_event_name":"PermissionRequest","tool_name":"Write","tool_input":{"content":` + value + `}}`)
			if prompt := u.Next(wake.TriggerPermission).Prompt; prompt.ToolName != "Write" || !prompt.Truncated {
				t.Errorf("tool %q, truncated %v", prompt.ToolName, prompt.Truncated)
			}
		})
	}
}
