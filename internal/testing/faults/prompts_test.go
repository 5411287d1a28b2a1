//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/wake"
)

// ask opens a dialog, and has two people answer it at once. Half of the time they give the same answer.
func (a *agent) ask() {
	p := &asking{agent: a, same: a.chance(50), closed: make(chan struct{}), sendersEnded: make(chan struct{})}
	switch program := a.program.(type) {
	case asksQuestions:
		p.question(program)
	case asksPermission:
		p.permission(program)
	}
	<-p.sendersEnded
	a.record(func(h *history) { h.prompts = append(h.prompts, p.answered) })
}

// asking is one prompt, from its dialog until its senders have been told.
type asking struct {
	*agent
	answered
	same                 bool
	closed, sendersEnded chan struct{}
}

// raiseQuestion returns the hook that waits, and its twin that has left.
func (a *agent) raiseQuestion(program asksQuestions) (label string, waiter, twin *running) {
	a.client.showDialog(a.words())
	announced, waits := program.asked(a.talk, a.words())
	label = a.expect(wake.TriggerQuestion, a.words(), func() firing {
		f := a.fire(announced, true)
		a.countEvent()
		if killAfter := a.maybeKill(); killAfter > 0 {
			a.run(waits, killAfter).exited()
		}
		// Of two hooks, one stays. The answer must not come before the other has gone, for which the prompt would then be new.
		waiter, twin = a.run(waits, 0), a.run(waits, 0)
		a.await("one of two hooks to leave", func() bool { return isClosed(waiter.done) || isClosed(twin.done) })
		return f
	}).label
	if isClosed(waiter.done) {
		waiter, twin = twin, waiter
	}
	return label, waiter, twin
}

func (a *agent) command() string { return "echo " + a.words() }

func (a *agent) raisePermission(program asksPermission) (label string) {
	a.client.showDialog(a.command())
	return a.expectOf(wake.TriggerPermission, a.words(), program.requested(a.talk, a.command()), true).label
}

func (a *agent) leaveDialogOpen() wake.State {
	if program, asks := a.program.(asksQuestions); asks {
		label, _, _ := a.raiseQuestion(program)
		a.awaitEverywhere(label)
		return wake.StateAwaitingInput
	}
	a.awaitEverywhere(a.raisePermission(a.program.(asksPermission)))
	return wake.StatePermission
}

func (p *asking) question(program asksQuestions) {
	var waiter, twin *running
	p.label, waiter, twin = p.raiseQuestion(program)
	p.send([]string{"--reply", "first"}, []string{"--reply", "second"})
	p.await("an answer", func() bool { return isClosed(waiter.done) })
	close(p.closed)
	p.client.showDialog("")
	for line := range strings.Lines(waiter.Stdout + twin.Stdout) {
		if reply := program.reply(line, p.words()); reply != "" {
			p.taken = append(p.taken, "--reply "+reply)
			p.expectOf(wake.TriggerQuestionAnswered, p.words(), program.answered(p.talk, p.words(), reply), true)
		}
	}
	for len(p.client.chosen) > 0 {
		p.taken = append(p.taken, "the key "+<-p.client.chosen)
	}
}

func (p *asking) permission(program asksPermission) {
	p.label = p.raisePermission(program)
	reason := p.mean("Reason for " + p.words())
	answers := [][]string{{"--allow"}, {"--deny", reason}}
	if p.chance(50) {
		slices.Reverse(answers)
	}
	p.send(answers[0], answers[1])
	p.await("a key", func() bool { return len(p.client.chosen) > 0 })
	close(p.closed)
	switch key := <-p.client.chosen; key {
	case "1":
		p.taken = []string{"--allow"}
		p.fire(program.ran(p.talk, p.command()), true)
	case "3":
		p.fire(program.denied(p.talk), true)
		if p.taken = []string{"--deny"}; p.takeInstruction(reason, func() bool { return isClosed(p.sendersEnded) }) {
			p.taken[0] += " " + reason
		} else {
			p.prompt(p.words(), true)
		}
	default:
		p.taken = []string{fmt.Sprintf("the key %q", key)}
	}
}

// send answers in the background until the dialog has closed, since a host can be out of reach for both senders.
func (p *asking) send(first, second []string) {
	// A prompt that is settled before it is sent is withdrawn, and so would not arrive.
	p.awaitEverywhere(p.label)
	if p.same {
		second = first
	}
	var mutex sync.Mutex
	answer := func(flags []string) func() {
		return func() {
			result := p.Run(append([]string{"answer", p.everywhere(p.label)}, flags...)...)
			mutex.Lock()
			defer mutex.Unlock()
			p.senders = append(p.senders, sender{strings.Join(flags, " "), result.Code, strings.TrimSpace(result.Stderr)})
		}
	}
	go func() {
		defer close(p.sendersEnded)
		p.repeatUntil(p.closed, answer(first), answer(second))
	}()
}

func (a *agent) awaitEverywhere(label string) {
	a.await(label+" to arrive", func() bool { return a.everywhere(label) != "" })
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
