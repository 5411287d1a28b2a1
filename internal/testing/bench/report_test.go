package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// BenchmarkScaleReport reads a journal of the first release's format, in which every wake counts for the report.
func BenchmarkScaleReport(b *testing.B) {
	const wakes, runs = 200_000, 5
	h := testrig.NewHome(b)
	h.Config("[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n")
	h.Write(h.Dirs.Journal(), h.Read("../faults/testdata/v1/journal.db"))
	b.ReportMetric(float64(fillFirstFormat(b, h.Dirs.Journal(), wakes))/wakes, "wake-B")

	began := time.Now()
	report := testrig.Decode[fleet.Report](h, h.Must("report", "--json"))
	b.ReportMetric(time.Since(began).Seconds(), "upgrade-s")
	counted := 0
	for _, agent := range report.Agents {
		counted += agent.Turns + agent.Allowed
	}
	if counted < wakes {
		b.Fatalf("the report counts %d of %d wakes", counted, wakes)
	}
	for name, line := range map[string]string{
		"report": "report", "log-n": "log -n 20", "log-since": "log --since 1m", "log-agent": "log --agent agent7 -n 20",
		"log-trigger": "log --trigger stalled", "log-grep": "log --grep nowhere",
	} {
		var times, cpuTimes []int64
		for range runs {
			command, began := h.Command("wakerelay", strings.Fields(line)...), time.Now()
			if result := h.Exec(command); result.Code != 0 {
				b.Fatalf("%s: %+v", line, result)
			}
			times = append(times, time.Since(began).Milliseconds())
			cpuTimes = append(cpuTimes, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Milliseconds())
		}
		slices.Sort(times)
		slices.Sort(cpuTimes)
		b.ReportMetric(float64(times[runs/2]), name+"-ms")
		b.ReportMetric(float64(cpuTimes[runs/2]), name+"-cpu-ms")
	}
	b.ReportMetric(0, "ns/op")
}

// fillFirstFormat adds twelve hours of 20 agents' turns and allowed permissions, and returns their bytes.
func fillFirstFormat(b *testing.B, path string, count int) (bytes int) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	exec := func(query string, args ...any) {
		if _, err := db.Exec(query, args...); err != nil {
			b.Fatal(err)
		}
	}
	exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; DELETE FROM deliveries; DELETE FROM wakes; BEGIN")
	const night = 12 * time.Hour
	start := time.Now().Add(-night)
	for i := range count {
		at, name := start.Add(night/time.Duration(count)*time.Duration(i)).UTC().Truncate(time.Millisecond), fmt.Sprint("agent", i%20)
		w := wake.Wake{
			Version: wake.Version, ID: spool.NewID(at, ""), Timestamp: at, Trigger: wake.TriggerResponseComplete, Status: wake.StatusTaskComplete, State: wake.StateIdle,
			Session:   wake.Session{AgentID: name, Handle: name + "-6f20", SessionID: "8dc666e2-2001-446d-9634-a1ec0535d34f", Cwd: "/src/" + name, GitBranch: name},
			Response:  strings.Repeat("The parser is mended, and its tests pass. ", 20),
			PaneDelta: slices.Repeat([]string{"  ok   example.com/shop/internal/parser  0.412s"}, 12),
			Activity:  &wake.Activity{Tools: 3, DurationMS: 3000},
			Actions:   slices.Repeat([]string{"wakerelay send " + name + "-6f20 type <text>"}, 4),
		}
		settled := fleet.Settlement{By: "cli", At: at.Add(time.Second)}
		if i%3 == 0 {
			w.Trigger, w.Status, w.State = wake.TriggerPermission, wake.StatusPermission, wake.StatePermission
			w.Prompt = &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash", ToolInput: json.RawMessage(`{"command":"make test"}`)}
			settled.Reply = &fleet.Reply{Decision: fleet.Allow}
		}
		body, _ := json.Marshal(w)
		settlement, _ := json.Marshal(settled)
		exec("INSERT INTO wakes VALUES (?1, ?2, ?3, ?4, ?5, '', ?1, '', 0, ?6, NULL, ?7)",
			start.UnixMicro()+int64(i), w.ID, at.UnixMilli(), w.Session.Handle, name, string(settlement), string(body))
		bytes += len(body)
	}
	exec("COMMIT")
	return bytes
}
