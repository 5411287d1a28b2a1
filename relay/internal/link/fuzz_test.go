package link

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
	"github.com/wakerelay/wakerelay/wake"
)

// The journal has one wake of the local agent "api", and one of the agent "api" on the host "farm".
const localWake, farmWake = "01KD000000000000000000000A", "01KD000000000000000000000B"

const sampleNews = `{"all_agents":true,"agents":[{"handle":"api","host":"desk","state":"permission_prompt","since":"2026-12-29T04:00:00Z","last_wake":"WAKE",
"open_prompts":["WAKE"],"recovery":{"next":"restart"},"origin":{"transcript":"/a"}}],"changes":[
{"position":1,"handle":"api","made":{"turn_wake":"WAKE"},"settlement":{"by":"cli"},"wake":{"id":"01KD000000000000000000000C","timestamp":"2026-12-29T04:00:00Z",
"session":{"handle":"api"},"trigger":"idle_prompt","status":"question","state":"idle","reply_to":["WAKE"],"prompt":{"kind":"permission","tool_input":{}},
"actions":["wakerelay answer WAKE --deny <reason>","wakerelay send api <text>","wakerelay end api; true"]}},
{"position":2,"handle":"api","id":"WAKE","settled":{"by":"cli","at":"2026-12-29T04:00:00Z","withdraw_from":"people"}},
{"position":3,"handle":"api","id":"WAKE","released":{}}]}`

func FuzzNewsSpeaksOnlyOfItsOwnHostAndIsStorable(f *testing.F) {
	for _, text := range []string{strings.ReplaceAll(sampleNews, "WAKE", farmWake), strings.ReplaceAll(sampleNews, "WAKE", localWake)} {
		f.Add(text, uint16(0), "")
		f.Add(strings.ReplaceAll(text, "2026-12-29T04:00:00Z", "2026-01-01T00:00:00+24:00"), uint16(1), "api")
	}
	writer, err := journal.OpenWriter(filepath.Join(f.TempDir(), "journal.db"))
	if err != nil {
		f.Fatal(err)
	}
	defer writer.Close()
	for id, handle := range map[string]string{localWake: "api", farmWake: "api@farm"} {
		entry := journal.Entry{Seq: writer.NextPosition()}
		entry.Wake, entry.NotRouted = wake.Wake{ID: id, Session: wake.Session{Handle: handle}}, "held"
		writer.PutEntry(&entry)
	}
	if _, err := writer.Commit(); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, at uint16, value string) {
		l := &Link{state: &core.State{Journal: writer, Agents: agents.NewRoster()}}
		l.state.Apply = func(handle string, event agents.Event) {
			after, outcome := agents.Step(l.state.Agents.Get(handle), event, time.Now())
			// A value that cannot be stored would stop the relay, and each later one, since the stream still has it.
			_, err := json.Marshal([]any{after.Agent, outcome})
			if err != nil || !strings.HasSuffix(handle, "@farm") || after.Origin.Transcript != "" || slices.Contains(wakesIn(after, outcome), localWake) {
				t.Errorf("%s becomes %+v, with %+v: %v", handle, after.Agent, outcome, err)
			}
			if w := outcome.Wake; w != nil {
				checkActions(t, w.Wake, handle)
			}
		}
		farm := newPeer(journal.Host{Name: "farm"})
		body, listed, changes, _ := decodeNews([]byte(arbitrary.Replace(text, at, value)))
		_ = l.takeAgents(farm, listed, body.AllAgents)
		for _, c := range changes {
			_ = l.takeChange(farm, c, false)
		}
	})
}

func wakesIn(a *agents.Agent, outcome agents.Outcome) []string {
	ids := append([]string{a.LastWake}, a.OpenPrompts...)
	for _, settled := range outcome.Settled {
		ids = append(ids, settled.ID)
	}
	for _, released := range outcome.Released {
		ids = append(ids, released.ID)
	}
	if w := outcome.Wake; w != nil {
		ids = slices.Concat(ids, w.ReplyTo, []string{w.ID, w.TurnWake})
	}
	return ids
}

// checkActions fails for a command that could do more than act on the wake's own agent, if an orchestrator ran it.
func checkActions(t *testing.T, w wake.Wake, handle string) {
	for _, action := range w.Actions {
		target := strings.Fields(action)[2]
		if w.Session.Handle != handle || !slices.Contains([]string{handle, w.ID, farmWake}, target) || strings.ContainsAny(action, ";&|$`'\"\\\n(*") {
			t.Errorf("a wake of %s offers %q", w.Session.Handle, action)
		}
	}
}
