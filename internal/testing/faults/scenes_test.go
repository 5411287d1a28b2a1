//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// A scene is a turn or two of an agent, which is at rest afterwards. Its commands are the operator's.

// playScene picks a scene. Only a long run relies on recovery meanwhile, because a try that is cut short takes 30 seconds more.
func (a *agent) playScene() {
	patient := *lasts > 0
	switch roll := a.random.IntN(200); {
	case a.turn < 2 || roll >= 14:
		a.plainTurn()
	case roll < 8:
		a.typedTurn()
	case roll < 10:
		a.mutedTurn()
	case roll < 12:
		a.crash(a.chance(50) && (patient || !a.afterCrash), a.chance(50) || !patient || !a.afterCrash)
	case !patient:
	case roll < 13:
		a.setback(wake.StatusAPIOverloaded)
	default:
		a.setback(wake.StatusLimitReached)
	}
}

// rareScenes are played once each after the faults, by the first agents, so that even a short run has them all.
var rareScenes = []func(*agent){
	func(a *agent) { a.crash(false, true); a.crash(true, false) },
	func(a *agent) { a.await("a send to be confirmed", a.typedTurn) },
	func(a *agent) { a.setback(wake.StatusAPIOverloaded) },
	func(a *agent) { a.setback(wake.StatusLimitReached) },
	func(a *agent) { a.typedTurn() },
	(*agent).mutedTurn,
}

// prompt begins a turn with an instruction that has been submitted.
func (a *agent) prompt(instruction string, insist bool) {
	a.greet()
	a.talk.turns++
	a.rests = false
	a.fire(a.program.prompted(a.talk, instruction), insist)
}

func (a *agent) beginTurn(insist bool) {
	a.turn++
	a.prompt(a.words(), insist)
}

func (a *agent) finishTurn(insist bool) {
	response := a.words() + pickTrouble(a.random)
	a.rests = a.expectOf(wake.TriggerResponseComplete, response, a.program.finished(a.talk, response), insist).exited
	a.program.rested(a.talk)
}

// rest makes up for the end of a turn whose hooks were all killed.
func (a *agent) rest() {
	if !a.rests {
		a.beginTurn(true)
		a.finishTurn(true)
	}
}

func (a *agent) plainTurn() {
	a.beginTurn(false)
	if a.chance(40) {
		a.expectOf(wake.TriggerToolUsed, a.words(), a.program.toolUsed(a.talk, a.words()), false)
	}
	if a.turn == 2 || a.chance(10) {
		a.ask()
	}
	a.finishTurn(false)
	if a.chance(2) && a.rests {
		a.compareState(string(wake.StateIdle))
	}
}

// typedTurn is begun by `send`, or else by the person who finds that it has failed.
func (a *agent) typedTurn() (confirmed bool) {
	a.rest()
	a.turn++
	instruction := a.mean("Instruction for " + a.words())
	result := make(chan testrig.Result, 1)
	go func() { result <- a.Run("send", a.name, "type", instruction) }()
	if !a.takeInstruction(instruction, func() bool { return len(result) > 0 }) {
		a.prompt(a.words(), true)
	}
	if confirmed = (<-result).Code == 0; confirmed {
		a.record(func(h *history) { h.confirmed = append(h.confirmed, text{a.name, instruction}) })
	}
	a.finishTurn(false)
	return confirmed
}

// takeInstruction begins a turn with what is submitted before its sender has ended, or is then left in the input.
func (a *agent) takeInstruction(expected string, senderEnded func() bool) bool {
	submitted := func() bool { return len(a.client.submitted) > 0 }
	a.await("an instruction", func() bool { return submitted() || senderEnded() })
	// An Enter can outlive the relay that pressed it, and must not meet the dialog of the next scene.
	for deadline := time.Now().Add(time.Second); a.client.hasDraft() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if a.client.giveUpOn(expected); !submitted() {
		return false
	}
	a.prompt(<-a.client.submitted, true)
	return true
}

// insistOn repeats a command until it succeeds.
func (a *agent) insistOn(args ...string) {
	a.await(fmt.Sprint(args, " to succeed"), func() bool { return a.Run(args...).Code == 0 })
}

func (a *agent) mutedTurn() {
	a.rest()
	byTurns := a.chance(50)
	if byTurns {
		a.insistOn("mute", a.name, "--turns", "1")
	} else {
		a.insistOn("mute", a.name)
	}
	a.muted = true
	a.beginTurn(true)
	a.finishTurn(true)
	if a.muted = false; !byTurns {
		a.insistOn("mute", a.name, "--off")
	}
}

func (a *agent) goOn() string { return "Go on, " + a.name }

func (a *agent) fail(status wake.Status) {
	a.expectOf(wake.TriggerAPIError, a.words(), a.program.failed(a.talk, status, a.words()), true)
}

// setback is an error or a limit, after which recovery must get the agent going.
func (a *agent) setback(status wake.Status) {
	a.rest()
	a.beginTurn(true)
	a.mean(a.goOn())
	a.fail(status)
	a.await("recovery after "+string(status), func() bool { return len(a.client.submitted) > 0 })
	a.prompt(<-a.client.submitted, true)
	a.finishTurn(true)
	a.count("recoveries after " + string(status))
}

func (a *agent) lose() {
	a.expect(wake.TriggerSessionLost, a.words(), func() firing {
		a.die()
		return firing{exited: true, recurs: true} // A restart that fails loses the agent again.
	})
}

// crash kills the client. Recovery, where it is on, races with the people who restart it.
func (a *agent) crash(midTurn, peopleRestart bool) {
	a.rest()
	if a.beginTurn(true); !midTurn {
		a.finishTurn(true)
	} else if a.afterCrash {
		a.mean(a.goOn())
	}
	a.lose()
	var people sync.WaitGroup
	defer people.Wait()
	back := make(chan struct{})
	if peopleRestart {
		people.Go(func() {
			a.repeatUntil(back, func() { a.Run("restart", a.name) }, func() { a.Run("restart", "--lost") })
		})
	}
	func() {
		defer close(back)
		a.comeUp()
	}()
	a.await("the agent to be back", func() bool {
		listed := a.listed(a.host)
		return len(a.client.submitted) > 0 || len(listed) == 1 && listed[0].State == wake.StateIdle && listed[0].Recovery == nil
	})
	restarter := a.restarter()
	a.count("restarts by " + restarter)
	if a.rests = true; len(a.client.submitted) > 0 {
		a.prompt(<-a.client.submitted, true)
		a.finishTurn(true)
	} else if midTurn && restarter == "recovery" {
		a.T.Errorf("recovery has restarted %s, and has not told it to go on", a.words())
	}
}

// restarter is the first word of who restarted the agent last.
func (a *agent) restarter() string {
	var last wake.Wake
	a.await("the record of its restart", func() bool {
		return json.Unmarshal([]byte(a.host.run("log", "--json", "--agent", a.name, "--trigger", "restarted", "-n", "1").Stdout), &last) == nil
	})
	return strings.Fields(last.Actor.By)[0]
}

// repeatUntil does these things at once, and again until over is closed.
func (a *agent) repeatUntil(over chan struct{}, things ...func()) {
	for !a.T.Failed() {
		var all sync.WaitGroup
		for _, thing := range things {
			all.Go(thing)
		}
		all.Wait()
		select {
		case <-over:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// listed is what `status` has under the agent's name. It is nil if the command fails.
func (a *agent) listed(at *machine) []fleet.Agent {
	var status fleet.Status
	_ = json.Unmarshal([]byte(at.run("status", "--json").Stdout), &status)
	return slices.DeleteFunc(status.Agents, func(listed fleet.Agent) bool { return listed.AgentID != a.name })
}

func describe(listed []fleet.Agent) string {
	var words []string
	for _, a := range listed {
		words = append(words, string(a.State))
		for word, applies := range map[string]bool{"lost": a.Lost(), "muted": a.Mute != nil, "unreachable": a.Unreachable} {
			if applies {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, " ")
}

// compareState gives the agent's host, and then the operator, the time to show its true state.
func (a *agent) compareState(truth string) {
	for _, at := range slices.Compact([]*machine{a.host, a.operator}) {
		seen, deadline := sighting{what: a.words() + " on " + at.name, truth: truth}, time.Now().Add(longestWait/2)
		a.await("its state", func() bool {
			seen.shown = describe(a.listed(at))
			return seen.shown == truth || time.Now().After(deadline)
		})
		a.record(func(h *history) { h.states = append(h.states, seen) })
	}
}

// finalScenes each leave an agent in a state, and return what `status` must show for that.
var finalScenes = []func(*agent) string{
	func(*agent) string { return string(wake.StateIdle) },
	func(a *agent) string {
		if a.afterCrash {
			a.end()
			return string(wake.StateTerminated)
		}
		a.beginTurn(true)
		a.lose()
		a.client = nil
		return string(wake.StateTerminated) + " lost"
	},
	func(a *agent) string { a.beginTurn(true); return string(wake.StateWorking) },
	func(a *agent) string { a.beginTurn(true); a.fail(wake.StatusAPIError); return string(wake.StateError) },
	func(a *agent) string { a.beginTurn(true); return string(a.leaveDialogOpen()) },
	func(a *agent) string { a.end(); return string(wake.StateTerminated) },
	func(a *agent) string {
		a.insistOn("mute", a.name, "--people")
		return string(wake.StateIdle) + " muted"
	},
}

func (a *agent) end() {
	if a.client == nil {
		return
	}
	a.greet()
	a.expect(wake.TriggerSessionEnd, "", func() firing {
		defer a.die()
		return a.fire(a.program.ended(a.talk), true)
	})
	a.client = nil
}
