//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// agent plays one agent in a pane, whose hooks fire twice and get killed.
type agent struct {
	*soak
	host    *machine
	name    string
	program dialect
	// afterCrash is true if recovery restarts it.
	afterCrash bool
	random     *rand.Rand

	client *client
	talk   *conversation
	// greeted is true once the client has opened its session, and rests while the relay must know that no turn runs.
	greeted, rests, muted bool
	turn, events          int
	// started has each client that has been started for it.
	started chan *client

	// The mutex guards the part of the history that is this agent's.
	mutex sync.Mutex
	past  history
}

// subject fits the words that an agent puts into each event, and the trouble that they ask of the receivers.
var subject = regexp.MustCompile(`agent\d+ turn \d+( hangs| throttles| fails)?`)

func (a *agent) words() string { return fmt.Sprint(a.name, " turn ", a.turn) }

// labelOf tells which event a wake is. It is empty for a wake that the soak neither fires nor asks for.
func labelOf(w wake.Wake) string {
	text := w.Response
	switch w.Trigger {
	case wake.TriggerSessionStart, wake.TriggerRestarted, wake.TriggerSent, wake.TriggerInterrupted, wake.TriggerHostLost:
		return ""
	case wake.TriggerQuestion:
		text = w.Prompt.Questions[0].Question
	case wake.TriggerPermission:
		text = string(w.Prompt.ToolInput)
	case wake.TriggerQuestionAnswered:
		text = w.Answers[0].Question
	case wake.TriggerToolUsed:
		if text = w.Tool.Summary; text == "" {
			return "" // This is a command that was allowed.
		}
	case wake.TriggerAPIError:
		text = w.Message
	case wake.TriggerSessionLost:
		text = w.Task
	}
	return w.Session.AgentID + " " + string(w.Trigger) + " " + subject.FindString(text)
}

func (a *agent) chance(percent int) bool { return a.random.IntN(100) < percent }

func (a *agent) record(change func(*history)) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	change(&a.past)
}

// mean notes a text that may now reach the agent once more.
func (a *agent) mean(words string) string {
	a.record(func(h *history) { h.meant = append(h.meant, text{a.name, words}) })
	return words
}

// adopt takes over a client that has just been started, by whoever that was.
func (a *agent) adopt(c *client) {
	a.record(func(h *history) { h.lives = append(h.lives, life{a.name, true}) })
	c.program, c.note = a.program, func(words string, submitted bool) {
		a.record(func(h *history) {
			if h.reached = append(h.reached, text{a.name, words}); submitted {
				h.submitted = append(h.submitted, text{a.name, words})
			}
		})
	}
	c.showDialog("")
	go c.readKeys()
	a.started <- c
}

// start starts the agent's first client, as a person would.
func (a *agent) start() {
	a.host.do(func() {
		a.host.Tmux(append([]string{"new-session", "-d", "-s", a.name, "-x", "120", "-y", "40", "env", "WAKERELAY_AGENT=" + a.name}, a.program.traits().command...)...)
	})
	a.comeUp()
}

// comeUp waits for a client, which resumes the conversation if its command line names that.
func (a *agent) comeUp() {
	a.await("a client to be started", func() bool { return len(a.started) > 0 })
	a.client, a.greeted = <-a.started, false
	if a.talk != nil && slices.Contains(a.client.Args, a.talk.id) {
		a.talk.resumed = true
	} else if a.talk != nil {
		a.T.Errorf("%s has come back without its conversation: %q", a.name, a.client.Args)
	} else {
		a.talk = &conversation{home: a.host.Home, id: "ses-" + a.name}
	}
	if !a.program.traits().silent {
		a.greet()
	}
}

func (a *agent) greet() {
	if !a.greeted {
		a.greeted = a.fire(a.program.opened(a.talk), true).exited
	}
}

// die kills the client. The history has that first, because the next client may follow at once.
func (a *agent) die() {
	a.record(func(h *history) { h.lives = append(h.lives, life{a.name, false}) })
	kill(a.host.Home, []int{a.client.PID})
}

// longestWait allows for several tries of recovery that a kill cuts short, each of which is taken up after 30 seconds.
const longestWait = 4 * testrig.Patience

// await ends the agent's play if it waits in vain, or if another agent's has failed.
func (a *agent) await(what string, holds func() bool) {
	deadline := time.Now().Add(longestWait)
	for pause := 2 * time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		if a.T.Failed() {
			a.T.FailNow()
		} else if time.Now().After(deadline) {
			a.T.Fatalf("%s gave up waiting for %s; status has %+v", a.words(), what, a.listed(a.host))
		}
		time.Sleep(pause)
	}
}

// expect notes that what cause does makes a wake with these words.
func (a *agent) expect(trigger wake.Trigger, words string, cause func() firing) fired {
	f := fired{
		agent: a.name, label: a.name + " " + string(trigger) + " " + words,
		noise: trigger == wake.TriggerToolUsed, muted: a.muted, kills: int(a.killsEnded.Load()),
	}
	f.firing = cause()
	a.record(func(h *history) { h.fired = append(h.fired, f) })
	return f
}

// expectOf is expect for an event.
func (a *agent) expectOf(trigger wake.Trigger, words string, event payload, insist bool) fired {
	return a.expect(trigger, words, func() firing { return a.fire(event, insist) })
}

// running is one hook.
type running struct {
	HookEnd
	done chan struct{}
}

func (r *running) exited() bool {
	<-r.done
	return r.Exited
}

// run starts a hook, and kills it after killAfter unless that is 0.
func (a *agent) run(event payload, killAfter time.Duration) *running {
	encoded, err := json.Marshal(event)
	check(a.T, err)
	r, c := &running{done: make(chan struct{})}, a.client
	a.hooks.Add(1)
	go func() {
		defer close(r.done)
		var err error
		if r.HookEnd, err = c.hook(HookRun{Payload: string(encoded), KillAfter: killAfter}); err != nil && !strings.Contains(err.Error(), "EOF") {
			a.T.Errorf("the hook for %s: %v", encoded, err)
		} else if !r.Exited {
			a.hooksKilled.Add(1)
		}
	}()
	return r
}

// maybeKill picks moments from before the hook's first instruction to after its last.
func (a *agent) maybeKill() time.Duration {
	if !a.chance(15) {
		return 0
	}
	return 1 + time.Duration(a.random.Int64N(int64(time.Millisecond)<<a.random.IntN(7)))
}

func (a *agent) countEvent() {
	a.events++
	a.soak.events.Add(1)
}

// fire runs an event's hooks. With insist, one of them ends by itself. An event with no hook is as good as fired.
func (a *agent) fire(event payload, insist bool) (f firing) {
	const twinWindow = 2 * time.Second
	if event == nil {
		return firing{exited: true}
	}
	a.countEvent()
	a.slots <- struct{}{}
	defer func() { <-a.slots }()
	began := time.Now()
	hooks, late := []*running{a.run(event, a.maybeKill())}, a.chance(10)
	if a.chance(20) {
		hooks = append(hooks, a.run(event, a.maybeKill()))
	}
	for _, hook := range hooks {
		f.exited = hook.exited() || f.exited
	}
	if late || insist && !f.exited {
		hooks = append(hooks, a.run(event, 0))
		f.exited = hooks[len(hooks)-1].exited()
	}
	f.recurs = len(hooks) > 1 && time.Since(began) >= twinWindow
	return f
}
