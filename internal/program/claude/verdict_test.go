package claude

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

const (
	later       = `,"timestamp":"2026-12-25T10:00:01Z"`
	stopSummary = `{"type":"system","subtype":"stop_hook_summary"` + later
	stopPassed  = stopSummary + `,"hookErrors":[]}` + "\n"
	stopDenied  = stopSummary + `,"hookErrors":["run tests"],"failedHookErrorIndexes":[]}` + "\n"
	refusal     = `{"type":"system","subtype":"informational","preventContinuation":true,"content":"blocked: no\n\nOriginal prompt: secret"` + later + "}\n"
)

// observed is a client with this status and transcript, and further files in its config folder.
func observed(t *testing.T, status, records string, files map[string]string) program.Observed {
	t.Helper()
	folder := t.TempDir()
	all := map[string]string{"projects/p/s.jsonl": records}
	if status != "" {
		all["sessions/7.json"] = `{"sessionId":"s","statusUpdatedAt":1,"status":"` + status + `"}`
	}
	maps.Copy(all, files)
	for name, content := range all {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return program.Observed{SessionID: "s", Origin: &spool.Origin{Process: proc.ID{PID: 7}, Transcript: filepath.Join(folder, "projects/p/s.jsonl")}}
}

func TestVerdicts(t *testing.T) {
	at := time.Date(2026, 12, 25, 10, 0, 0, 0, time.UTC)
	for _, row := range []struct {
		name            string
		on              program.EventKind
		status, records string
		want            program.Ruling
	}{
		{"no evidence", program.TurnEnded, "", answer("done"), 0},
		{"hooks still run", program.TurnEnded, "busy", answer("done"), program.Undecided},
		{"an earlier turn's block", program.TurnEnded, "busy", strings.Replace(stopDenied, "T10", "T09", 1), program.Undecided},
		{"blocked", program.TurnEnded, "busy", stopDenied, program.Overruled},
		{"blocked, and long over", program.TurnEnded, "idle", stopDenied + said("assistant", `"more"`, later) + stopPassed, program.Overruled},
		{"a hook that only failed", program.TurnEnded, "busy", strings.Replace(stopDenied, "[]", "[0]", 1), program.Upheld},
		{"the next turn was blocked", program.TurnEnded, "busy", stopPassed + said("user", `"next"`, later) + stopDenied, program.Upheld},
		{"a teammate wrote", program.TurnEnded, "busy", stopPassed + said("user", `"<teammate-message>"`, later), program.Overruled},
		{"a prompt with no evidence", program.TurnBegan, "", "", 0},
		{"a prompt beside a running turn", program.TurnBegan, "busy", said("assistant", `"more"`, later), program.Undecided},
		{"a prompt that was taken", program.TurnBegan, "busy", said("user", `"go"`, later), program.Upheld},
		{"a prompt that was kept and stopped", program.TurnBegan, "idle", said("user", `"go"`, later) + refusal, program.Overruled},
	} {
		got := events{}.Verdict(observed(t, row.status, row.records, nil), row.on, at)
		if got.Ruling != row.want || strings.Contains(got.Reason, "secret") {
			t.Errorf("%s: %+v, want the ruling %v", row.name, got, row.want)
		}
	}
}

func TestPresence(t *testing.T) {
	team := func(active string) map[string]string {
		return map[string]string{"teams/t/config.json": `{"leadProcess":{"pid":7},"members":[{"backendType":"in-process"},{"backendType":"tmux"` + active + `}]}`}
	}
	for _, row := range []struct {
		name, status, records string
		files                 map[string]string
		want                  program.Doing
	}{
		{"no file", "", "", nil, 0},
		{"half a file", "", "", map[string]string{"sessions/7.json": `{"sessionId":"s","status":"idle",`}, 0},
		{"another session's file", "", "", map[string]string{"sessions/7.json": `{"sessionId":"old","status":"idle"}`}, 0},
		{"a dialog", "waiting", "", nil, 0},
		{"a background shell", "shell", "", nil, program.Resting},
		{"a teammate that has just started", "busy", stopPassed, team(""), program.Working},
		{"a teammate that rests", "busy", stopPassed, team(`,"isActive":false`), program.Resting},
		{"a turn beside a teammate that rests", "busy", stopPassed + prompt("go"), team(`,"isActive":false`), program.Working},
	} {
		if got := (events{}).Presence(observed(t, row.status, row.records, row.files)); got.Doing != row.want {
			t.Errorf("%s: %+v, want %v", row.name, got, row.want)
		}
	}
}
