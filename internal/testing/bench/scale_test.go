package bench

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func BenchmarkScaleRelay(b *testing.B) {
	const agents, wakes, largeJournal = 200, 20_000, 200_000
	t := newTrack(b, "")
	response := strings.Repeat("The parser is mended, and its tests pass. ", 20)
	var hooks sync.WaitGroup
	slots, began := make(chan struct{}, 8), time.Now()
	for agent := range agents {
		process := t.Command("sleep", "3600")
		if err := process.Start(); err != nil {
			b.Fatal(err)
		}
		hooks.Go(func() {
			for turn := range wakes / agents {
				slots <- struct{}{}
				t.Hook(t.Event(fmt.Sprint(agent), "Stop", testrig.Payload{"prompt_id": fmt.Sprint(turn), "last_assistant_message": response}),
					"CLAUDE_PID="+strconv.Itoa(process.Process.Pid))
				<-slots
			}
		})
	}
	var sample wake.Wake
	for range wakes {
		sample = t.arrival().Wake
	}
	b.ReportMetric(wakes/time.Since(began).Seconds(), "wakes/s")
	hooks.Wait()
	pid := t.Status().RelayPID
	b.ReportMetric(peakMB(t.Home, pid), "relay-peak-MB")

	t.timeReaders("20k")
	t.fill(largeJournal-wakes, sample)
	t.timeReaders("200k")
	b.ReportMetric(0, "ns/op")
}

// fill grows the journal through the spool, without the cost of a process for each wake.
func (t *track) fill(count int, sample wake.Wake) {
	sample.Session.SessionID = "filler"
	for i := range count {
		sample.ID = spool.NewID(time.Now(), "")
		stored, err := spool.Store(t.Dirs, &spool.Event{Wake: sample})
		if err != nil {
			t.b.Fatal(err)
		}
		if stored.Close(); i%1000 == 999 {
			t.Status()
			for range 1000 {
				t.arrival()
			}
		}
	}
}

func (t *track) timeReaders(size string) {
	for turn := range 100 {
		t.rest()
		began := t.run("hook", "wakerelay-hook", t.Event("timed", "Stop", testrig.Payload{"prompt_id": size + fmt.Sprint(turn), "last_assistant_message": "Done.", "cwd": "/timed"}))
		t.note("delivery-"+size, t.arrival().at.Sub(began))
		t.rest()
		t.run("status-"+size, "wakerelay status", "")
		t.run("wait-"+size, "wakerelay wait --agent timed --cursor bench", "")
	}
	for _, name := range []string{"delivery-", "status-", "wait-"} {
		t.b.ReportMetric(t.percentile(name+size, 50), name+size+"-ms")
	}
}

func BenchmarkScaleWakeSize(b *testing.B) {
	const turns = 50
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		b.Run(string(client), func(b *testing.B) {
			t := newTrack(b, "")
			t.InstallClaude(client)
			t.Must("register-hooks")
			pane := t.StartClaude("warden", "--allowedTools", "Bash,Write")
			var text, delta, dump, read int
			for turn := range turns {
				read += len(t.Must("send", "warden", "type", "play:"+[]string{"text", "review", "fail", "full", "edit"}[turn%5]))
				got := t.arrival()
				read += len(t.Must("wait", "--cursor", "boss", "--open", "--brief"))
				text, delta = text+len(got.Text(wake.TextOptions{})), delta+len(strings.Join(got.PaneDelta, "\n"))
				dump += len(t.Tmux("capture-pane", "-p", "-S", "-100", "-t", pane.ID))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(text)/turns, "wake-B")
			b.ReportMetric(float64(read)/turns, "brief-B")
			b.ReportMetric(float64(delta)/turns, "delta-B")
			b.ReportMetric(float64(dump)/turns, "dump-B")
		})
	}
}
