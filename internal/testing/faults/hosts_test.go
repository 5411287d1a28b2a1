//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// TestSoakAcrossHosts plays the soak's agents on three hosts. The receivers and the answers are a fourth one's, the operator's.
func TestSoakAcrossHosts(t *testing.T) {
	n := newNetwork(t)
	s := &soak{Home: testrig.NewHome(t), slots: make(chan struct{}, 6)}
	s.startReceivers()
	desk, sites := n.join(s.Home, "desk", "--operator"), map[*agent]site{}
	var farms []machine
	for i := range 3 {
		farms = append(farms, n.join(testrig.NewHome(t), fmt.Sprint("farm", i)))
		farms[i].Config(noDesktop)
	}
	for i := range *agentCount / 2 {
		farm := farms[i%len(farms)]
		a := &agent{soak: s, host: farm.Home, name: fmt.Sprint("agent", i), random: rand.New(rand.NewPCG(*seed, uint64(i+1)))}
		s.agents, sites[a] = append(s.agents, a), farm.site
	}
	t.Logf("seed %d", *seed)
	began, each := time.Now(), *eventCount / *agentCount

	calm := s.troubleTheFleet(n, desk, farms)
	s.everyAgent(func(a *agent) { sites[a].do(func() { a.playUntil(each * 3 / 4) }) })
	t.Logf("mishaps: %v", calm())
	s.everyAgent(func(a *agent) {
		sites[a].do(func() {
			a.playUntil(max(each, a.events+1))
			a.end()
		})
		s.awaitEverywhere(a.fired[len(a.fired)-1].label)
	})
	testrig.Eventually(t, "every delivery to end", func() bool {
		return !slices.ContainsFunc(s.Status().Destinations, func(d fleet.Destination) bool { return d.Pending > 0 })
	})

	h := s.record()
	for receiver, arrivals := range h.arrived {
		h.arrived[receiver] = slices.DeleteFunc(arrivals, func(a arrival) bool { return strings.Contains(a.label, string(wake.TriggerHostLost)) })
	}
	s.report(h, time.Since(began))
	for _, violation := range h.violations() {
		t.Error(violation)
	}
	if len(h.prompts) == 0 {
		t.Error("no prompt was answered across hosts")
	}
}

// troubleTheFleet causes each kind of mishap in turn, at least once. calm ends that, and counts them.
func (s *soak) troubleTheFleet(n *network, desk machine, farms []machine) (calm func() map[string]int) {
	random, stop, counts := rand.New(rand.NewPCG(*seed, 0)), make(chan struct{}), map[string]int{}
	pause := func(longest time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(longest)))) }
	longestCut := time.Second
	if *inNamespaces {
		longestCut = 25 * time.Second // Some of these outlast the connection, and some do not.
	}
	partition := func(m machine) {
		m.cut()
		pause(longestCut >> random.IntN(4))
		m.mend()
	}
	killHub := func(whileDead func()) {
		n.hub.Kill()
		whileDead()
		pause(time.Second)
		n.hubSite.do(n.hub.Start)
	}
	mishaps := []struct {
		name  string
		cause func(farm machine)
	}{
		{"host cut off", partition},
		{"hub killed", func(machine) { killHub(func() {}) }},
		{"host's relay killed", func(farm machine) {
			kill(farm.Home, relays(farm.Home))
			farm.do(func() { farm.Run("status") })
		}},
		{"operator cut off", func(machine) { partition(desk) }},
		{"stream lost", func(machine) { killHub(func() { s.must(os.RemoveAll(n.hub.Dirs.Hub() + "/jetstream")) }) }},
		{"operator's relay killed", func(machine) {
			s.killRelay()
			s.Run("status")
		}},
	}
	var causing sync.WaitGroup
	causing.Go(func() {
		for {
			for _, mishap := range mishaps {
				pause(3 * time.Second)
				mishap.cause(farms[random.IntN(len(farms))])
				counts[mishap.name]++
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	})
	return func() map[string]int {
		close(stop)
		causing.Wait()
		return counts
	}
}
