package agents

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// killed is a World in which only the listed processes have ended.
type killed map[int]bool

func (k killed) Gone(process proc.ID) bool  { return k[process.PID] }
func (killed) Stored(string) *journal.Agent { return nil }

// Each step is "PID PANE SESSION EVENT", or "kill PID". A pid of 0 is a client that the hook could not find, and "-" is no pane.
// The result has a letter for each event's agent.
func TestAnAgentIsOneRunningClientInOnePlace(t *testing.T) {
	for name, c := range map[string]struct{ steps, want string }{
		"a second client resumes a conversation that is open": {"1 %1 s start; 2 %2 s resume; 1 %1 s stop; 2 %2 s stop; 2 %2 s exit; 1 %1 s stop", "ababba"},
		"a headless run resumes it":                           {"1 %1 s start; 2 - s resume; 2 - s stop; 1 %1 s stop", "abba"},
		"a client is suspended, and another takes its pane":   {"1 %1 s start; 2 %1 s resume; 1 %1 s stop", "aba"},
		"neither client could be found":                       {"0 %1 s start; 0 %2 s resume; 0 %1 s stop; 0 %2 s stop", "abab"},
		"a client resumes what another has cleared":           {"1 %1 s start; 1 %1 s leave; 1 %1 t clear; 2 %2 s resume; 1 %1 t stop", "aaaba"},
		"a client switches to a conversation that is open":    {"1 %1 s start; 2 %2 t start; 2 %2 t leave; 2 %2 s resume; 1 %1 s stop; 2 %2 s stop", "abbbab"},
		"a client switches to a conversation that has ended":  {"1 %1 s start; 1 %1 s exit; 2 %2 t start; 2 %2 t leave; 2 %2 s resume; 2 %2 s stop", "aabbbb"},
		"a conversation is resumed after an exit":             {"1 %1 s start; 1 %1 s exit; 2 %2 s resume; 2 %2 s stop", "aaaa"},
		"a conversation is resumed after a crash":             {"1 %1 s start; kill 1; 2 %2 s resume", "aa"},
		"a third client follows the second":                   {"1 %1 s start; 2 %2 s resume; 2 %2 s exit; 3 %3 s resume; 1 %1 s stop", "abbba"},
		"the hook finds its client only later":                {"0 %1 s start; 1 %1 s stop; 0 %1 s stop", "aaa"},
		"a killed pane's last event has no pane":              {"1 %1 s start; 2 %2 s resume; 1 - s exit; 2 %2 s stop", "abab"},
		"two programs choose the same session id":             {"0 - s start; 0 - other:s start; 0 - s stop", "aba"},
	} {
		roster, world, got := NewRoster(), killed{}, ""
		var handles, labels []string
		for line := range strings.SplitSeq(c.steps, "; ") {
			words := strings.Fields(line)
			if words[0] == "kill" {
				pid, _ := strconv.Atoi(words[1])
				world[pid] = true
				continue
			}
			event := scripted(words)
			handle := roster.Identify(&event, world, noon)
			a, _ := Step(roster.Get(handle), event, noon)
			roster.Put(a)
			if !slices.Contains(handles, handle) {
				if a.Program == "" && slices.Contains(labels, a.Label) {
					t.Errorf("%s: two agents are labelled %s", name, a.Label)
				}
				handles, labels = append(handles, handle), append(labels, a.Label)
			}
			got += string(rune('a' + slices.Index(handles, handle)))
		}
		if got != c.want {
			t.Errorf("%s: agents %s, want %s", name, got, c.want)
		}
	}
}

func scripted(words []string) Heard {
	e := heard("E", wake.TriggerSessionStart, wake.StateIdle)
	e.Origin.Process = proc.ID{}
	e.Origin.Process.PID, _ = strconv.Atoi(words[0])
	if number, err := strconv.Atoi(words[1][1:]); err == nil {
		e.Origin.Pane, e.PaneProcess = &pane.Ref{Kind: pane.Tmux, ID: words[1]}, proc.ID{PID: 1000 + number}
	}
	if e.Wake.Session.SessionID = words[2]; strings.Contains(words[2], ":") {
		e.Wake.Session.Program, e.Wake.Session.SessionID, _ = strings.Cut(words[2], ":")
	}
	switch words[3] {
	case "resume":
		e.Cause = spool.Resumed
	case "clear":
		e.Cause = spool.Cleared
	case "stop":
		e.Wake.Trigger = wake.TriggerResponseComplete
	case "exit":
		e.Wake.Trigger, e.Wake.State, e.Cause = wake.TriggerSessionEnd, wake.StateTerminated, spool.Exited
	case "leave":
		e.Wake.Trigger, e.Wake.State, e.Cause = wake.TriggerSessionEnd, wake.StateTerminated, spool.Resumed
	}
	return e
}
