package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// BenchmarkScaleIdle has 1,000 agents, each a process in a tmux pane of its own with a transcript and a status file as
// Claude Code keeps them. They finish five turns each, and then rest while the relay watches them.
func BenchmarkScaleIdle(b *testing.B) {
	const agents, turns = 1000, 5
	t := newTrack(b, "")
	panes := make([]testrig.Pane, agents)
	for i := range panes {
		panes[i] = t.StartPane(fmt.Sprint("agent", i), "sh", "-c", "seq -f 'An earlier line of output, number %g.' 200; exec sleep 3600")
	}
	response := strings.Repeat("The parser is mended, and its tests pass. ", 20)
	for turn := range turns {
		for i, pane := range panes {
			session, pid := fmt.Sprint("session", i), strconv.Itoa(pane.PID)
			transcript := t.Write(t.Dir+"/.claude/projects/p/"+session+".jsonl", fmt.Sprintf(
				`{"type":"user","promptId":"%d","message":{"content":"Go on."}}`+"\n"+`{"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`+"\n", turn, response,
			))
			t.Write(t.Dir+"/.claude/sessions/"+pid+".json", fmt.Sprintf(`{"pid":%s,"sessionId":%q,"status":"idle","statusUpdatedAt":%d}`, pid, session, time.Now().UnixMilli()))
			t.Hook(t.Event(session, "Stop", testrig.Payload{"prompt_id": fmt.Sprint(turn), "transcript_path": transcript, "last_assistant_message": response}),
				append(pane.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+pid)...)
			if got := t.arrival(); len(got.PaneDelta) == 0 {
				b.Fatalf("a wake without its pane: %+v", got.Wake)
			}
		}
	}
	status := t.Status()
	for _, agent := range status.Agents {
		if agent.State != wake.StateIdle || len(status.Agents) != agents {
			b.Fatalf("one of %d agents is %+v", len(status.Agents), agent)
		}
	}
	time.Sleep(30 * time.Second) // The relay keeps each agent's last screen after its turn.
	const idle = time.Minute
	before := t.cpuTime(status.RelayPID)
	time.Sleep(idle)
	b.ReportMetric(100*float64(t.cpuTime(status.RelayPID)-before)/float64(idle), "idle-cpu-%")
	b.ReportMetric(peakMB(t.Home, status.RelayPID), "relay-peak-MB")

	began := time.Now()
	testrig.Kill(panes[agents/2].PID)
	if got := t.arrival(); got.Trigger != wake.TriggerSessionLost {
		b.Fatalf("an agent's death gave %+v", got.Wake)
	}
	b.ReportMetric(time.Since(began).Seconds(), "death-seen-s")
	b.ReportMetric(0, "ns/op")
}

// cpuTime is from the scheduler, which counts nanoseconds where /proc/PID/stat has only ticks.
func (t *track) cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		data, _ := os.ReadFile(thread)
		var ran time.Duration
		if _, err := fmt.Sscan(string(data), &ran); err != nil {
			t.b.Fatal(err)
		}
		total += ran
	}
	if total == 0 {
		t.b.Fatal("this kernel does not tell a thread's CPU time")
	}
	return total
}
