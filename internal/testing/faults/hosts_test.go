//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"
)

// TestSoakAcrossHosts plays the soak's agents on three hosts. The receivers and the commands are a fourth one's, the operator's.
func TestSoakAcrossHosts(t *testing.T) {
	n := newNetwork(t)
	desk := n.join("desk", "--operator")
	var farms []*machine
	for i := range 3 {
		farms = append(farms, n.join(fmt.Sprint("farm", i)))
	}
	s := newSoak(desk, farms, *agentCount/2)
	const pace = 3 * time.Second
	s.play(s.networkMishaps(n, pace), s.relayMishaps(append(farms, desk), pace))
}

// networkMishaps cut links, kill the hub and delete its stream.
func (s *soak) networkMishaps(n *network, longestPause time.Duration) mishaps {
	random := rand.New(rand.NewPCG(*seed, 1<<32))
	pause := func(longest time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(longest)))) }
	longestCut := time.Second
	if *inNamespaces {
		longestCut = 25 * time.Second // Some of these outlast the connection, and some do not.
	}
	partition := func(m *machine) {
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
	return mishaps{func() { pause(longestPause) }, []mishap{
		{"hosts cut off", func() { partition(s.hosts[random.IntN(len(s.hosts))]) }},
		{"hubs killed", func() { killHub(func() {}) }},
		{"operators cut off", func() { partition(s.operator) }},
		{"streams lost", func() { killHub(func() { s.must(os.RemoveAll(n.hub.Dirs.Hub() + "/jetstream")) }) }},
	}}
}
