//go:build linux

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// history is all that a run did and saw.
type history struct {
	// fired has each agent's wakes in the order of their hooks.
	fired []fired
	// arrived has, for each receiver, what it accepted, in order.
	arrived map[string][]arrival
	prompts []answered
	// leftovers names each process, descriptor and file that outlasted the run.
	leftovers []string
}

// journalReceiver is the journal, which gets noise too, and nothing twice.
const journalReceiver = "journal"

type fired struct {
	agent, label string
	// exited is false when every hook for the event was killed, so that nothing was promised.
	exited, noise bool
	// kills is how often the relay had been killed before.
	kills int
}

type arrival struct {
	id, label string
	// kills counts those that had begun by the time of arrival.
	kills int
}

type answered struct {
	label string
	// taken are the replies that hooks gave to the agent; confirmed and refused, those whose sender was told so.
	taken, confirmed, refused []string
}

// violations lists the ways in which the history breaks the promise.
func (h history) violations() []string {
	var found []string
	for _, receiver := range slices.Sorted(maps.Keys(h.arrived)) {
		for _, violation := range h.violationsAt(receiver) {
			found = append(found, violation+" at "+receiver)
		}
	}
	for _, p := range h.prompts {
		switch {
		case len(p.taken) != 1 || len(p.confirmed) > 1:
			found = append(found, fmt.Sprintf("not answered once: %+v", p))
		case len(p.confirmed) == 1 && p.confirmed[0] != p.taken[0], slices.Contains(p.refused, p.taken[0]):
			found = append(found, fmt.Sprintf("misreported answer: %+v", p))
		}
	}
	for _, leftover := range h.leftovers {
		found = append(found, "left over: "+leftover)
	}
	return found
}

func (h history) violationsAt(receiver string) (found []string) {
	copies, firstAt := map[string][]arrival{}, map[string]int{}
	for at, a := range h.arrived[receiver] {
		if copies[a.label] == nil {
			firstAt[a.label] = at
		}
		copies[a.label] = append(copies[a.label], a)
	}
	latest, labelOf := map[string]int{}, map[string]string{}
	for _, f := range h.fired {
		got := copies[f.label]
		delete(copies, f.label)
		if len(got) == 0 {
			if f.exited && (!f.noise || receiver == journalReceiver) {
				found = append(found, "lost: "+f.label)
			}
			continue
		}
		if firstAt[f.label] < latest[f.agent] {
			found = append(found, "out of order: "+f.label)
		}
		latest[f.agent] = max(latest[f.agent], firstAt[f.label])
		if labelOf[got[0].id] != "" {
			found = append(found, "id used twice: "+f.label)
		}
		labelOf[got[0].id] = f.label
		kills := 0
		for _, a := range got {
			if kills = max(kills, a.kills-f.kills); a.id != got[0].id {
				found = append(found, "duplicate with another id: "+f.label)
			}
		}
		if len(got) > 1+kills {
			found = append(found, "duplicate without a kill: "+f.label)
		}
	}
	for label := range copies {
		found = append(found, "never fired: "+label)
	}
	return found
}

func (h history) duplicatesAt(receiver string) int {
	ids := map[string]bool{}
	for _, a := range h.arrived[receiver] {
		ids[a.id] = true
	}
	return len(h.arrived[receiver]) - len(ids)
}

// plantFaults spoils a real run's history in each way that the checker is there to catch.
func plantFaults(t *testing.T, sound history) {
	// The run ends with no kills, and each agent with a turn's end and the session's.
	var promised []fired
	for _, f := range sound.fired {
		if f.exited && !f.noise && f.agent == sound.fired[len(sound.fired)-1].agent {
			promised = append(promised, f)
		}
	}
	web := sound.arrived["web"]
	find := func(f fired) int { return slices.IndexFunc(web, func(a arrival) bool { return a.label == f.label }) }
	first, last := find(promised[0]), find(promised[len(promised)-1])
	for want, plant := range map[string]func(h *history, web []arrival){
		"lost: " + web[last].label: func(h *history, web []arrival) { h.arrived["web"] = slices.Delete(web, last, last+1) },
		"out of order":             func(_ *history, web []arrival) { web[first], web[last] = web[last], web[first] },
		"duplicate without a kill": func(h *history, web []arrival) { h.arrived["web"] = append(web, web[last]) },
		"duplicate with another id": func(h *history, web []arrival) {
			h.arrived["web"] = append(web, arrival{"another", web[last].label, web[last].kills + 1})
		},
		"id used twice":     func(_ *history, web []arrival) { web[last].id = web[first].id },
		"never fired":       func(h *history, web []arrival) { h.arrived["web"] = append(web, arrival{"another", "stranger", 0}) },
		"not answered once": func(h *history, _ []arrival) { h.prompts = []answered{{taken: []string{"a", "b"}}} },
		"misreported answer": func(h *history, _ []arrival) {
			h.prompts = []answered{{taken: []string{"a"}, confirmed: []string{"b"}}}
		},
		"left over": func(h *history, _ []arrival) { h.leftovers = []string{"process 1"} },
	} {
		spoilt := sound
		spoilt.arrived = map[string][]arrival{"web": slices.Clone(web)}
		plant(&spoilt, spoilt.arrived["web"])
		if found := spoilt.violations(); !slices.ContainsFunc(found, func(v string) bool { return strings.HasPrefix(v, want) }) {
			t.Errorf("the checker missed a planted %q, and found %q", want, found)
		}
	}
}
