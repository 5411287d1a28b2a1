package testrig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// Payload is a hook's input. Its shape differs by event and version, and tests bend it on purpose.
type Payload map[string]any

// Event is the payload of an event in session; fields are added to it.
func (h *Home) Event(session, event string, fields Payload) string {
	h.T.Helper()
	payload := Payload{"session_id": session, "hook_event_name": event, "cwd": h.Project}
	for name, value := range fields {
		payload[name] = value
	}
	data, err := json.Marshal(payload)
	h.check(err)
	return string(data)
}

// Hook runs wakerelay-hook on a payload, with more variables, and returns its output.
// With no CLAUDE_CODE_ENTRYPOINT=cli among them, it never waits for an answer.
func (h *Home) Hook(payload string, env ...string) string {
	h.T.Helper()
	cmd := h.Command("wakerelay-hook")
	cmd.Env, cmd.Stdin = append(cmd.Env, env...), strings.NewReader(payload)
	result := h.Exec(cmd)
	if result.Code != 0 {
		h.T.Errorf("the hook must always exit 0: %+v", result)
	}
	return result.Stdout
}

// Decode reads JSON that a program printed.
func Decode[T any](h *Home, text string) T {
	h.T.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		h.T.Fatalf("%v in %q", err, text)
	}
	return value
}

// Wakes is the whole journal, oldest first.
func (h *Home) Wakes() []wake.Wake {
	h.T.Helper()
	var wakes []wake.Wake
	for line := range strings.Lines(h.Must("log", "--json")) {
		wakes = append(wakes, Decode[wake.Wake](h, line))
	}
	return wakes
}

// Next waits for the first wake with trigger that comes after the one that Next returned before.
func (h *Home) Next(trigger wake.Trigger) wake.Wake {
	h.T.Helper()
	for {
		w := Decode[wake.Wake](h, h.Must("wait", "--all", "--json", "--cursor", "testrig", "--from-start", "--timeout", Patience.String()))
		if w.Trigger == trigger {
			return w
		}
	}
}

// Show is one wake with its deliveries.
func (h *Home) Show(id string) fleet.Record {
	h.T.Helper()
	return Decode[fleet.Record](h, h.Must("show", id, "--json"))
}

// Status is `wakerelay status`.
func (h *Home) Status() fleet.Status {
	h.T.Helper()
	return Decode[fleet.Status](h, h.Must("status", "--json"))
}

// Inbox is an orchestrator command that keeps what it is given.
type Inbox struct {
	home *Home
	file string
	// Table is its [destinations.NAME], to which a test may add keys.
	Table string
}

// NewInbox makes a command destination that takes JSON.
func (h *Home) NewInbox(name string) Inbox {
	h.T.Helper()
	file := filepath.Join(h.Root, name+".jsonl")
	script := h.Script("inbox-"+name, "cat >>"+file)
	return Inbox{h, file, fmt.Sprintf("[destinations.%s]\ntype = \"command\"\ncommand = [%q]\nformat = \"json\"\n", name, script)}
}

// Wakes is what has arrived whole so far.
func (i Inbox) Wakes() []wake.Wake {
	i.home.T.Helper()
	data, _ := os.ReadFile(i.file)
	var wakes []wake.Wake
	for line := range strings.Lines(string(data)) {
		if strings.HasSuffix(line, "\n") {
			wakes = append(wakes, Decode[wake.Wake](i.home, line))
		}
	}
	return wakes
}

// Await waits until count wakes have arrived, and returns all that have.
func (i Inbox) Await(count int) []wake.Wake {
	i.home.T.Helper()
	Eventually(i.home.T, fmt.Sprintf("%d wakes in %s", count, filepath.Base(i.file)), func() bool { return len(i.Wakes()) >= count })
	return i.Wakes()
}

// HoldRelay stops the relay and takes its lock, so that events stay in the spool until release is called.
func (h *Home) HoldRelay() (release func()) {
	h.T.Helper()
	h.check(os.MkdirAll(h.Dirs.State, 0o700))
	lock := flock.New(h.Dirs.RelayLock())
	Eventually(h.T, "the relay's lock", func() bool {
		h.Must("stop")
		locked, _ := lock.TryLock()
		return locked
	})
	return func() { h.check(lock.Unlock()) }
}
