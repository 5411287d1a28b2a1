package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// newUser has the programs of bin/, and no destination.
func newUser(b *testing.B) *testrig.Home {
	h := testrig.NewBareHome(b)
	h.Setenv("PATH", h.Path+":"+testrig.Root()+"/bin:/usr/bin:/bin")
	h.Config(noDestination)
	return h
}

const noDestination = "[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n"

func newFleet(b *testing.B) (hub *testrig.Hub, desk *track) {
	hub, desk = newUser(b).ServeHub(), newTrack(b, "")
	desk.Must("join", hub.Invite("desk", "--operator"))
	return hub, desk
}

// BenchmarkHostsLatency times, in alternation, a Stop to a webhook of a machine on its own, and to that of an operator on another host.
func BenchmarkHostsLatency(b *testing.B) {
	hub, desk := newFleet(b)
	alone, farm := newTrack(b, "").newAgent(1e5), newTrack(b, "").newAgent(1e5)
	farm.Config(noDestination)
	farm.arrivals = desk.arrivals
	farm.Must("join", hub.Invite("farm"))
	alone.timeStop("warm-up")
	farm.timeStop("warm-up")
	for b.Loop() {
		for _, a := range []*agent{alone, farm} {
			a.turns++
			a.timeStop("turn")
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, percent := range []int{50, 95} {
		local, remote := alone.percentile("turn-to-webhook", percent), farm.percentile("turn-to-webhook", percent)
		b.ReportMetric(local, fmt.Sprintf("local-p%d-ms", percent))
		b.ReportMetric(remote/local, fmt.Sprintf("remote-p%d-x", percent))
	}
}

// BenchmarkHostsStatus sets the start-up work of the libraries for many hosts, as Go's runtime traces it, beside all of `status --line`.
func BenchmarkHostsStatus(b *testing.B) {
	t := newTrack(b, "")
	t.Hook(t.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}))
	t.arrival()
	library := regexp.MustCompile(`(?m)^init (?:github.com/nats-io|github.com/klauspost|golang.org/x/crypto)\S* @\S+ ms, (\S+) ms clock`)
	for b.Loop() {
		t.run("status", "wakerelay status --line", "")
		traced := t.Command("wakerelay", "status", "--line")
		traced.Env = append(traced.Env, "GODEBUG=inittrace=1")
		var spent time.Duration
		for _, match := range library.FindAllStringSubmatch(t.Exec(traced).Stderr, -1) {
			each, _ := time.ParseDuration(match[1] + "ms")
			spent += each
		}
		t.note("libraries", spent)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(t.percentile("status", 50), "status-ms")
	b.ReportMetric(t.percentile("libraries", 50), "libraries-ms")
}

// BenchmarkScaleHosts runs 50 real relays with 20 agents each, whose wakes all go to one operator's webhook.
func BenchmarkScaleHosts(b *testing.B) {
	const hosts, agents, turns = 50, 20, 10
	hub, desk := newFleet(b)
	var farms []*testrig.Home
	for i := range hosts {
		farms = append(farms, newUser(b))
		farms[i].Must("join", hub.Invite(fmt.Sprint("farm", i)))
	}
	b.ReportMetric(peakMB(hub.Home, hub.PID()), "hub-idle-MB")
	response := strings.Repeat("The parser is mended, and its tests pass. ", 20)
	var hooks sync.WaitGroup
	slots, began := make(chan struct{}, 8), time.Now()
	for _, farm := range farms {
		hooks.Go(func() {
			for event := range agents * turns {
				slots <- struct{}{}
				farm.Hook(farm.Event(fmt.Sprint(event%agents), "Stop", testrig.Payload{"prompt_id": fmt.Sprint(event), "last_assistant_message": response}))
				<-slots
			}
		})
	}
	for range hosts * agents * turns {
		desk.arrival()
	}
	b.ReportMetric(hosts*agents*turns/time.Since(began).Seconds(), "wakes/s")
	hooks.Wait()
	status := desk.Status()
	if len(status.Agents) != hosts*agents {
		b.Fatalf("the operator lists %d agents", len(status.Agents))
	}
	b.ReportMetric(peakMB(hub.Home, hub.PID()), "hub-peak-MB")
	b.ReportMetric(peakMB(desk.Home, status.RelayPID), "operator-peak-MB")
	b.ReportMetric(0, "ns/op")
}

func peakMB(h *testrig.Home, pid int) float64 {
	_, peak, _ := strings.Cut(h.Read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	kibibytes, _ := strconv.ParseFloat(strings.Fields(peak)[0], 64)
	return kibibytes * 1024 / 1e6
}
