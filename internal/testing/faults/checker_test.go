//go:build linux

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// history is all that a run did and saw.
type history struct {
	// fired has each agent's wakes in the order of their hooks.
	fired []fired
	// arrived has, for each receiver, what it accepted, in order.
	arrived map[string][]arrival
	prompts []answered
	// meant has a text once for each time that it may be submitted. reached is all that came into a pane,
	// and confirmed is what `send` said had arrived.
	meant, reached, submitted, confirmed []text
	// lives has the starts and deaths of each agent's clients, in order.
	lives  []life
	states []sighting
	// leftovers names each process, descriptor and file that outlasted the run.
	leftovers []string
}

// add adds one agent's part.
func (h *history) add(part *history) {
	h.fired, h.prompts = append(h.fired, part.fired...), append(h.prompts, part.prompts...)
	h.meant, h.reached = append(h.meant, part.meant...), append(h.reached, part.reached...)
	h.submitted, h.confirmed = append(h.submitted, part.submitted...), append(h.confirmed, part.confirmed...)
	h.lives, h.states = append(h.lives, part.lives...), append(h.states, part.states...)
}

// journalReceiver is the journal, which gets noise too, and nothing twice.
const journalReceiver = "journal"

type fired struct {
	agent, label string
	firing
	noise, muted bool
	// kills is how often the relay had been killed before.
	kills int
}

type firing struct {
	// exited is false when every hook for the event was killed, so that nothing was promised.
	exited bool
	// recurs is true when the event may count as several, as when its hooks ran too far apart to be twins.
	recurs bool
}

type arrival struct {
	id, label string
	// kills counts those that had begun by the time of arrival.
	kills int
}

type answered struct {
	label string
	// taken are the answers that the agent got, as the flags of `answer`.
	taken   []string
	senders []sender
}

// sender is one run of `answer`.
type sender struct {
	answer string
	code   int
	told   string
}

const exitRefused, exitUnconfirmed = 1, 3

type text struct{ agent, words string }

type life struct {
	agent   string
	started bool
}

// sighting is what `status` showed for an agent.
type sighting struct{ what, truth, shown string }

// violations lists the ways in which the history breaks the promise.
func (h history) violations() []string {
	var found []string
	for _, receiver := range slices.Sorted(maps.Keys(h.arrived)) {
		for _, violation := range h.violationsAt(receiver) {
			found = append(found, violation+" at "+receiver)
		}
	}
	found = slices.Concat(found, h.violationsOfAnswers(), h.violationsOfTexts())
	running := map[string]bool{}
	for _, l := range h.lives {
		if l.started && running[l.agent] {
			found = append(found, "started twice: "+l.agent)
		}
		running[l.agent] = l.started
	}
	for _, seen := range h.states {
		if seen.shown != seen.truth {
			found = append(found, fmt.Sprintf("wrong state: %+v", seen))
		}
	}
	for _, leftover := range h.leftovers {
		found = append(found, "left over: "+leftover)
	}
	return found
}

func (p answered) winners() []sender {
	return slices.DeleteFunc(slices.Clone(p.senders), func(s sender) bool { return s.code != 0 })
}

func (h history) confirmedPrompts() (count int) {
	for _, p := range h.prompts {
		count += min(len(p.winners()), 1)
	}
	return count
}

func (h history) violationsOfAnswers() (found []string) {
	for _, p := range h.prompts {
		// A denial may have arrived without its reason.
		mayHaveWon := func(s sender) bool { return s.code != exitRefused && strings.HasPrefix(s.answer, p.taken[0]) }
		switch winners := p.winners(); {
		case len(p.taken) != 1:
			found = append(found, fmt.Sprintf("not answered once: %+v", p))
		case len(winners) > 1, len(winners) == 1 && winners[0].answer != p.taken[0], !slices.ContainsFunc(p.senders, mayHaveWon):
			found = append(found, fmt.Sprintf("misreported answer: %+v", p))
		}
	}
	// That is 99%, but for a run so short that one prompt is more than 1%.
	if missed := len(h.prompts) - h.confirmedPrompts(); missed > max(len(h.prompts)/100, 1) {
		found = append(found, fmt.Sprintf("too few confirmed: %d of %d prompts were not", missed, len(h.prompts)))
	}
	return found
}

func (h history) violationsOfTexts() (found []string) {
	left := map[text]int{}
	for _, t := range h.meant {
		left[t]++
	}
	for _, t := range h.reached {
		if left[t] == 0 {
			found = append(found, fmt.Sprintf("not meant for it: %q reached %s", t.words, t.agent))
		}
	}
	for _, t := range h.submitted {
		if left[t]--; left[t] < 0 && slices.Contains(h.meant, t) {
			found = append(found, fmt.Sprintf("submitted twice: %q to %s", t.words, t.agent))
		}
	}
	for _, t := range h.confirmed {
		if !slices.Contains(h.submitted, t) {
			found = append(found, fmt.Sprintf("misreported send: %q never reached %s", t.words, t.agent))
		}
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
		switch isJournal := receiver == journalReceiver; {
		case len(got) == 0 && f.exited && (isJournal || !f.noise && !f.muted):
			found = append(found, "lost: "+f.label)
		case len(got) > 0 && f.muted && !isJournal:
			found = append(found, "delivered though muted: "+f.label)
		}
		if len(got) == 0 {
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
		found = append(found, f.unexcused(got)...)
	}
	for label := range copies {
		found = append(found, "never fired: "+label)
	}
	return found
}

// unexcused lists what is wrong with the copies of one wake.
func (f fired) unexcused(copies []arrival) (found []string) {
	kills, count := 0, 0
	for _, a := range copies {
		if a.id == copies[0].id {
			kills, count = max(kills, a.kills-f.kills), count+1
		} else if !f.recurs {
			found = append(found, "duplicate with another id: "+f.label)
		}
	}
	if count > 1+kills {
		found = append(found, "duplicate without a kill: "+f.label)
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
