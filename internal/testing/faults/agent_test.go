//go:build linux

package faults

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// agent plays one client, whose hooks fire twice and get killed.
type agent struct {
	*soak
	// host, if set, is where its hooks run. Its prompts are still answered from the soak's own machine.
	host         *testrig.Home
	name         string
	random       *rand.Rand
	turn, events int
	fired        []fired
	prompts      []answered
}

// labelOf finds in a wake the words that its event was given.
func labelOf(w wake.Wake) string {
	text := w.Response
	switch {
	case w.Prompt != nil && len(w.Prompt.Questions) > 0:
		text = w.Prompt.Questions[0].Question
	case len(w.Answers) > 0:
		text = w.Answers[0].Question
	case w.Tool != nil:
		text = w.Tool.Summary
	}
	return w.Session.SessionID + " " + string(w.Trigger) + " " + text
}

func (a *agent) chance(percent int) bool { return a.random.IntN(100) < percent }

// playUntil plays whole turns until the agent has had that many events.
func (a *agent) playUntil(events int) {
	for a.events < events && !a.T.Failed() {
		a.turn++
		a.fire("UserPromptSubmit", testrig.Payload{"prompt": a.words()}, false)
		if a.chance(40) {
			call := testrig.Payload{"tool_name": "Bash", "tool_use_id": "bash" + strconv.Itoa(a.turn), "tool_input": testrig.Payload{"description": a.words()}}
			a.expect(wake.TriggerToolUsed, a.words(), func() bool { return a.fire("PostToolUse", call, false) })
		}
		if a.turn == 2 || a.chance(10) {
			a.ask()
		}
		response := a.words() + pickTrouble(a.random)
		a.expect(wake.TriggerResponseComplete, response, func() bool { return a.fire("Stop", testrig.Payload{"last_assistant_message": response}, false) })
	}
}

func (a *agent) end() {
	a.expect(wake.TriggerSessionEnd, "", func() bool { return a.fire("SessionEnd", testrig.Payload{"reason": "other"}, true) })
}

func (a *agent) words() string { return "turn " + strconv.Itoa(a.turn) }

func (a *agent) expect(trigger wake.Trigger, text string, fire func() (exited bool)) string {
	f := fired{agent: a.name, label: a.name + " " + string(trigger) + " " + text, noise: trigger == wake.TriggerToolUsed, kills: int(a.killsEnded.Load())}
	f.exited = fire()
	a.fired = append(a.fired, f)
	return f.label
}

// running is one hook.
type running struct {
	cmd    *exec.Cmd
	stdout bytes.Buffer
	done   chan struct{}
}

func (r *running) exited() bool {
	<-r.done
	return r.cmd.ProcessState.Exited()
}

// start starts a hook, and kills it after killAfter unless that is 0.
func (a *agent) start(event string, fields testrig.Payload, killAfter time.Duration) *running {
	fields["prompt_id"] = a.words()
	r := &running{cmd: hookCommand(cmp.Or(a.host, a.Home), a.Event(a.name, event, fields)), done: make(chan struct{})}
	r.cmd.Env = append(r.cmd.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(os.Getpid()), "CLAUDE_PROJECT_DIR=/"+a.name)
	r.cmd.Stdout = &r.stdout
	if err := r.cmd.Start(); err != nil {
		panic(err)
	}
	a.hooks.Add(1)
	if killAfter > 0 {
		time.AfterFunc(killAfter, func() { _ = r.cmd.Process.Kill() })
	}
	go func() {
		defer close(r.done)
		if err := r.cmd.Wait(); !r.cmd.ProcessState.Exited() && killAfter > 0 {
			a.hooksKilled.Add(1)
		} else if err != nil {
			a.T.Errorf("the hook for %s: %v", event, err)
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

// fire runs an event's hooks, and says whether one ended by itself. With insist, one does.
func (a *agent) fire(event string, fields testrig.Payload, insist bool) (exited bool) {
	a.events++
	a.slots <- struct{}{}
	defer func() { <-a.slots }()
	hooks, late := []*running{a.start(event, fields, a.maybeKill())}, a.chance(10)
	if a.chance(20) {
		hooks = append(hooks, a.start(event, fields, a.maybeKill()))
	}
	for _, hook := range hooks {
		exited = hook.exited() || exited
	}
	if late || insist && !exited {
		exited = a.start(event, fields, 0).exited()
	}
	return exited
}

// ask raises a question whose hook waits, and has two people answer it at once.
func (a *agent) ask() {
	input := testrig.Payload{"questions": []testrig.Payload{{"question": a.words(), "options": []testrig.Payload{{"label": "Yes"}, {"label": "No"}}}}}
	call := testrig.Payload{"tool_name": "AskUserQuestion", "tool_use_id": "ask" + strconv.Itoa(a.turn), "tool_input": input}
	request := testrig.Payload{"tool_name": "AskUserQuestion", "tool_input": input}
	p := answered{label: a.expect(wake.TriggerQuestion, a.words(), func() bool { return a.fire("PreToolUse", call, true) })}
	a.events++
	if killAfter := a.maybeKill(); killAfter > 0 {
		a.start("PermissionRequest", request, killAfter).exited()
	}
	// Of two hooks, one stays. The answer must not come before the other has gone, for which the prompt would then be new.
	waiter, twin := a.start("PermissionRequest", request, 0), a.start("PermissionRequest", request, 0)
	select {
	case <-twin.done:
	case <-waiter.done:
		waiter, twin = twin, waiter
	case <-time.After(testrig.Patience):
		a.T.Errorf("two hooks wait for %s", p.label)
		return
	}
	// A prompt that is settled before it is sent is withdrawn, and so would not arrive.
	id := a.awaitEverywhere(p.label)
	var answering sync.WaitGroup
	answering.Go(func() { a.answerTwice(id, &p, waiter.done) })
	defer func() {
		answering.Wait()
		a.prompts = append(a.prompts, p)
	}()
	select {
	case <-waiter.done:
	case <-time.After(2 * testrig.Patience):
		a.T.Errorf("no answer reached %s", p.label)
		return
	}
	for line := range strings.Lines(waiter.stdout.String() + twin.stdout.String()) {
		reply := gjson.Get(line, "hookSpecificOutput.decision.updatedInput.answers."+a.words()).Str
		p.taken, input["answers"] = append(p.taken, reply), testrig.Payload{a.words(): reply}
	}
	a.expect(wake.TriggerQuestionAnswered, a.words(), func() bool { return a.fire("PostToolUse", call, true) })
}

// answerTwice goes on until the hook has an answer, since a kill can cut both senders off.
func (a *agent) answerTwice(id string, p *answered, taken chan struct{}) {
	for round := 0; !a.T.Failed(); round++ {
		var both sync.WaitGroup
		var mutex sync.Mutex
		for _, sender := range []string{"first", "second"} {
			both.Go(func() {
				reply := fmt.Sprint(sender, " of round ", round)
				result := a.Run("answer", id, "--reply", reply)
				mutex.Lock()
				defer mutex.Unlock()
				if result.Code == 0 {
					p.confirmed = append(p.confirmed, reply)
				} else if strings.Contains(result.Stderr, fleet.ErrSettled.Error()) {
					p.refused = append(p.refused, reply)
				}
			})
		}
		both.Wait()
		select {
		case <-taken:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}
