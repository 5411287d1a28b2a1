package codex

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// recorded writes the real transcript up to the end of the first turn with this prompt, with some text replaced.
func recorded(t *testing.T, prompt string, oldNew ...string) string {
	t.Helper()
	whole, err := os.ReadFile("../../../testdata/recordings/codex/rollout.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	text, begun := "", false
	for line := range strings.Lines(string(whole)) {
		text, begun = text+line, begun || strings.Contains(line, `"text":"`+prompt+`"`)
		if kind := gjson.Get(line, "payload.type").Str; begun && (kind == turnCompleted || kind == turnAborted) {
			break
		}
	}
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	if err := os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(text)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHowEachRecordedTurnEnded(t *testing.T) {
	for _, c := range []struct {
		prompt, text       string
		status             wake.Status
		ended, interrupted bool
	}{
		{"play:edit", "Created notes.txt", wake.StatusTaskComplete, true, false},
		{"play:plan", "Here is the plan.", wake.StatusPlanReady, false, false},
		{"play:usage-limit", "usage limit", wake.StatusLimitReached, true, false},
		{"play:auth-error", "401", wake.StatusAPIError, true, false},
		{"play:overloaded", "at capacity", wake.StatusAPIOverloaded, true, false},
		{"play:slow", "", wake.StatusTaskComplete, false, true},
	} {
		path := recorded(t, c.prompt)
		turn, w := events{}.Turn(path), wake.Wake{}
		program.Conclude(&w, turn)
		_, interrupted := events{}.Interruption(path)
		ended := events{}.Ending(program.Observed{Origin: &spool.Origin{Transcript: path}}) != program.Ending{}
		if turn.PromptText != c.prompt || !strings.Contains(turn.Text, c.text) || w.Status != c.status || ended != c.ended || interrupted != c.interrupted {
			t.Errorf("%s: %s, ended %t, interrupted %t: %+v", c.prompt, w.Status, ended, interrupted, turn)
		}
	}
}

func TestActivityAndConversation(t *testing.T) {
	path := recorded(t, "play:edit")
	turn := readTurn(path)
	if turn.Activity.DurationMS = 0; turn.Activity != (wake.Activity{Tools: 2, Commands: 1, NewFiles: 1}) || turn.ContextTokens != 20040 || turn.window != 258400 {
		t.Errorf("%+v", turn)
	}
	var got []string
	for entry := range (events{}).Conversation(path, turn.Prompt.Offset, math.MaxInt64) {
		got = append(got, entry.Tool+":"+entry.Text)
	}
	want := []string{":Created notes.txt and checked it.", "apply_patch:/src/shop/notes.txt", "Bash:echo hi", ":I will add the file.", ":play:edit"}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func read(t *testing.T, fields map[string]string) *program.Event {
	t.Helper()
	payload, _ := json.Marshal(fields)
	event, err := events{}.Read(strings.NewReader(string(payload)))
	if err != nil {
		t.Fatal(err)
	}
	return event
}

func TestAPermissionThatCodexReviewsByItselfAsksNobody(t *testing.T) {
	for reviewer, want := range map[string]program.EventKind{"user": program.CallWaits, "auto_review": program.Ignored} {
		path := recorded(t, "play:permission", `"approvals_reviewer":"user"`, `"approvals_reviewer":"`+reviewer+`"`)
		if got := read(t, map[string]string{"hook_event_name": PermissionRequest, "transcript_path": path}).Kind; got != want {
			t.Errorf("%s: kind %d, want %d", reviewer, got, want)
		}
	}
}

func TestASubagentsTranscriptIsNotTheAgents(t *testing.T) {
	if e := read(t, map[string]string{"hook_event_name": PostToolUse, "transcript_path": "/sub.jsonl", "agent_id": "a"}); e.Transcript != "" || e.Subagent.ID != "a" {
		t.Errorf("%+v", e)
	}
}

func TestErrorStatus(t *testing.T) {
	for info, want := range map[string]wake.Status{
		`{"http_connection_failed":{"http_status_code":null}}`:           wake.StatusAPIOverloaded,
		`{"response_too_many_failed_attempts":{"http_status_code":429}}`: wake.StatusAPIOverloaded,
		`{"http_connection_failed":{"http_status_code":403}}`:            wake.StatusAPIError,
		`"context_window_exceeded"`:                                      wake.StatusAPIError,
		`null`:                                                           wake.StatusAPIError,
	} {
		if got := errorStatus(gjson.Parse(info)); got != want {
			t.Errorf("%s: %s", info, got)
		}
	}
}

func TestLimitReset(t *testing.T) {
	said := time.Date(2030, 8, 1, 9, 0, 0, 0, time.Local)
	for message, want := range map[string]time.Time{
		"Try again at 3:05 PM.":                    time.Date(2030, 8, 1, 15, 5, 0, 0, time.Local),
		"or try again at Aug 22nd, 2030 12:00 AM.": time.Date(2030, 8, 22, 0, 0, 0, 0, time.Local),
		"Try again later.":                         {},
	} {
		if got := limitReset(message, said); !got.Equal(want) {
			t.Errorf("%s: %v", message, got)
		}
	}
}

func TestOnlyAClientThatRunsItsOwnConversationIsInteractive(t *testing.T) {
	for line, want := range map[string]role{
		"codex --no-daemon": interactive, "codex -m exec resume abc": interactive, "codex -- exec": interactive,
		"codex -c a=b exec hello": headless, "codex app-server --listen unix://": server, "": server,
	} {
		if got := roleOf(strings.Fields(line)); got != want {
			t.Errorf("%q: role %d, want %d", line, got, want)
		}
	}
}
