//go:build linux

package faults

import (
	"slices"
	"strings"
	"testing"
)

// plantFaults spoils a real run's history in each way that the checker is there to catch.
func plantFaults(t testing.TB, sound history) {
	// The run ends with no kills, and the first agent with the end of its session.
	var promised []int
	for i, f := range sound.fired {
		if f.exited && !f.noise && !f.muted && f.agent == sound.fired[0].agent {
			promised = append(promised, i)
		}
	}
	web, final := sound.arrived["web"], promised[len(promised)-1]
	find := func(i int) int {
		return slices.IndexFunc(web, func(a arrival) bool { return a.label == sound.fired[i].label })
	}
	first, last, sent := find(promised[0]), find(final), sound.confirmed[0]
	won := slices.IndexFunc(sound.prompts, func(p answered) bool { return len(p.winners()) == 1 })
	winner := sound.prompts[won].winners()[0]
	told := func(h *history, senders ...sender) { h.prompts[won].senders = senders }
	for _, c := range []struct {
		want  string
		plant func(h *history, web []arrival)
	}{
		{"lost: " + web[last].label, func(h *history, web []arrival) { h.arrived["web"] = slices.Delete(web, last, last+1) }},
		{"out of order", func(_ *history, web []arrival) { web[first], web[last] = web[last], web[first] }},
		{"duplicate without a kill", func(h *history, web []arrival) { h.arrived["web"] = append(web, web[last]) }},
		{"duplicate with another id", func(h *history, web []arrival) {
			h.fired[final].recurs, h.arrived["web"] = false, append(web, arrival{"another", web[last].label, web[last].kills + 1})
		}},
		{"id used twice", func(_ *history, web []arrival) { web[last].id = web[first].id }},
		{"never fired", func(h *history, web []arrival) { h.arrived["web"] = append(web, arrival{"another", "stranger", 0}) }},
		{"delivered though muted", func(h *history, _ []arrival) { h.fired[final].muted = true }},
		{"not answered once", func(h *history, _ []arrival) { h.prompts[won].taken = []string{winner.answer, winner.answer} }},
		{"misreported answer", func(h *history, _ []arrival) { h.prompts[won].taken = []string{"--reply another"} }},
		{"misreported answer", func(h *history, _ []arrival) { told(h, winner, winner) }},
		{"misreported answer", func(h *history, _ []arrival) { told(h, sender{answer: winner.answer, code: exitRefused}) }},
		{"too few confirmed", func(h *history, _ []arrival) {
			inDoubt := answered{taken: []string{winner.answer}, senders: []sender{{answer: winner.answer, code: exitUnconfirmed}}}
			h.prompts = append(h.prompts, slices.Repeat([]answered{inDoubt}, len(h.prompts)/99+2)...)
		}},
		{"not meant for it", func(h *history, _ []arrival) { h.reached = append(h.reached, text{sent.agent + "0", sent.words}) }},
		{"submitted twice", func(h *history, _ []arrival) { h.submitted = append(h.submitted, sent) }},
		{"misreported send", func(h *history, _ []arrival) {
			h.submitted = slices.DeleteFunc(h.submitted, func(t text) bool { return t == sent })
		}},
		{"started twice", func(h *history, _ []arrival) { h.lives = slices.Insert(h.lives, 0, h.lives[0]) }},
		{"wrong state", func(h *history, _ []arrival) { h.states[len(h.states)-1].shown += " lost" }},
		{"left over", func(h *history, _ []arrival) { h.leftovers = []string{"process 1"} }},
	} {
		spoilt := history{arrived: map[string][]arrival{"web": slices.Clone(web)}}
		spoilt.add(&sound)
		c.plant(&spoilt, spoilt.arrived["web"])
		if found := spoilt.violations(); !slices.ContainsFunc(found, func(v string) bool { return strings.HasPrefix(v, c.want) }) {
			t.Errorf("the checker missed a planted %q, and found %q", c.want, found)
		}
	}
}
