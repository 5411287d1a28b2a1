//go:build linux

package faults

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// prompted is one agent at a dialog, whose every step the test makes.
type prompted struct {
	*agent
	id string
}

func alone(t *testing.T) *soak {
	t.Parallel()
	only := &machine{Home: testrig.NewHome(t)}
	return newSoak(only, []*machine{only}, len(dialects))
}

func (s *soak) atDialog(program dialect) prompted {
	a := s.agents[slices.Index(dialects, program)]
	a.start()
	a.beginTurn(true)
	label := a.name + " ask_user_question " + a.words()
	if keyed, is := program.(asksPermission); is {
		label = a.raisePermission(keyed)
	} else {
		a.client.showDialog(a.words())
		announced, _ := claudeCode{}.asked(a.talk, a.words())
		a.fire(announced, true)
	}
	a.awaitEverywhere(label)
	return prompted{a, a.everywhere(label)}
}

// answerCommand is a run of `answer`.
type answerCommand struct {
	process *os.Process
	// exits waits for its end.
	exits func(code int, saying string)
}

func (p prompted) answer(flags ...string) answerCommand {
	var stderr strings.Builder
	cmd := p.Command("wakerelay", append([]string{"answer", p.id}, flags...)...)
	cmd.Stderr = &stderr
	check(p.T, cmd.Start())
	return answerCommand{cmd.Process, func(code int, saying string) {
		p.T.Helper()
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != code || !strings.Contains(stderr.String(), saying) {
			p.T.Errorf("answer %q: %v: %s", flags, cmd.ProcessState, &stderr)
		}
	}}
}

func (p prompted) awaitLetter() {
	p.await("the letter", func() bool {
		letter, _ := mailbox.Of(p.host.Dirs, p.id).Read()
		return letter != nil
	})
}

// handOver runs the hook that waits, and returns the answer that it gives the client.
func (p prompted) handOver() string {
	_, waits := claudeCode{}.asked(p.talk, p.words())
	hook := p.run(waits, 0)
	hook.exited()
	p.client.showDialog("")
	return claudeCode{}.reply(hook.Stdout, p.words())
}

func (p prompted) records(reply string) {
	p.fire(claudeCode{}.answered(p.talk, p.words(), reply), true)
}

// killRelayOf keeps the sender from asking again until meanwhile has returned.
func (c answerCommand) killRelayOf(m *machine, meanwhile func()) {
	check(m.T, c.process.Signal(syscall.SIGSTOP))
	kill(m.Home, relays(m.Home))
	meanwhile()
	check(m.T, c.process.Signal(syscall.SIGCONT))
}

func TestAnAnswerForAHookOutlivesItsRelay(t *testing.T) {
	for name, stage := range map[string]func(p prompted, c answerCommand){
		"before the letter is written": func(p prompted, c answerCommand) {
			c.killRelayOf(p.host, func() { check(p.T, os.Remove(p.Dirs.Mailboxes()+"/"+p.id+".answer")) })
			p.records(p.handOver())
		},
		"before the hook takes it": func(p prompted, c answerCommand) {
			c.killRelayOf(p.host, func() { p.answer("--reply", "Yes").exits(exitRefused, "already settled") })
			p.records(p.handOver())
		},
		"before the agent shows that it has it": func(p prompted, c answerCommand) {
			reply := p.handOver()
			c.killRelayOf(p.host, func() {})
			p.records(reply)
		},
		"while the agent goes on": func(p prompted, c answerCommand) {
			c.killRelayOf(p.host, func() {
				p.records(p.handOver())
				p.finishTurn(true)
				p.Must("stop")
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := alone(t).atDialog(claudeCode{})
			c := p.answer("--reply", "Yes", "--as", "ann")
			p.awaitLetter()
			stage(p, c)
			c.exits(0, "")
			if by := p.Show(p.id).Settled.By; by != "ann via cli" {
				t.Errorf("settled by %q", by)
			}
		})
	}
}

func TestAnInterruptedAnswerLearnsThatTheKeyboardWon(t *testing.T) {
	p := alone(t).atDialog(claudeCode{})
	c := p.answer("--reply", "Yes")
	p.awaitLetter()
	c.killRelayOf(p.host, func() {
		p.handOver()
		p.records("No")
		p.Must("stop")
	})
	c.exits(exitRefused, "the keyboard (answered first)")
}

// The relay is killed before it has begun the answer, and then just before it could say that the answer had won.
func TestOfTwoEqualAnswersThatAreRepeatedOneWins(t *testing.T) {
	p := alone(t).atDialog(codex{})
	repeat := func(answerID string) error {
		kill(p.Home, relays(p.Home))
		p.Must("retry")
		_, err := control.Answer.Do(t.Context(), p.Dirs.Socket(), control.AnswerRequest{
			ID: p.id, Reply: fleet.Reply{Decision: fleet.Allow}, By: "cli", AnswerID: answerID, Again: true,
		})
		return err
	}
	for _, answerID := range []string{"first", "second", "first"} {
		if err := repeat(answerID); (answerID == "first") != (err == nil) || err != nil && !errors.Is(err, fleet.ErrSettled) {
			t.Errorf("the %s answer: %v", answerID, err)
		}
	}
	p.got("1")
}

// got requires that exactly one key reached the dialog, and only these instructions the input.
func (p prompted) got(key string, instructions ...string) {
	p.T.Helper()
	var submitted []string
	p.record(func(h *history) {
		for _, t := range h.submitted {
			submitted = append(submitted, t.words)
		}
	})
	if len(p.client.chosen) != 1 || <-p.client.chosen != key || !slices.Equal(submitted, instructions) {
		p.T.Errorf("the client did not get the key %s once and then %q, but %q", key, instructions, submitted)
	}
}

// killAtKey kills the relay while the client, which is slow, still shows the dialog.
func (p prompted) killAtKey(flags ...string) answerCommand {
	p.client.change(func() { p.client.dialogStays = true })
	c := p.answer(flags...)
	p.await("the key", func() bool { return len(p.client.chosen) > 0 })
	c.killRelayOf(p.host, func() { p.answer("--allow").exits(exitRefused, "has just pressed its keys") })
	return c
}

func TestAnAnswerByKeysOutlivesItsRelay(t *testing.T) {
	t.Run("after its key", func(t *testing.T) {
		p := alone(t).atDialog(gemini{})
		c := p.killAtKey("--allow")
		p.client.showDialog("")
		c.exits(0, "")
		p.got("1")
	})
	t.Run("before its reason", func(t *testing.T) {
		p := alone(t).atDialog(codex{})
		c := p.killAtKey("--deny", "Use make.")
		p.client.showDialog("")
		p.fire(codex{}.denied(p.talk), true)
		p.await("the reason", func() bool { return len(p.client.submitted) > 0 })
		p.prompt(<-p.client.submitted, true)
		c.exits(0, "")
		p.got("3", "Use make.")
	})
	t.Run("after its reason", func(t *testing.T) {
		p := alone(t).atDialog(gemini{})
		c := p.answer("--deny", "Use make.")
		p.await("the reason", func() bool { return len(p.client.submitted) > 0 })
		c.killRelayOf(p.host, func() {})
		p.prompt(<-p.client.submitted, true)
		c.exits(0, "")
		p.got("3", "Use make.")
	})
	t.Run("before the Enter for its reason, again and again", func(t *testing.T) {
		p := alone(t).atDialog(codex{})
		p.client.change(func() { p.client.entersToMiss = 1 })
		c := p.answer("--deny", "Use make.")
		p.await("the Enter", func() (missed bool) {
			p.client.change(func() { missed = p.client.entersToMiss == 0 })
			return missed
		})
		var killed time.Time
		p.await("the reason", func() bool {
			if time.Since(killed) > 4*time.Second {
				c.killRelayOf(p.host, func() { killed = time.Now() })
			}
			return len(p.client.submitted) > 0
		})
		p.prompt(<-p.client.submitted, true)
		c.exits(0, "")
		p.got("3", "Use make.")
	})
	t.Run("with a dialog that stays", func(t *testing.T) {
		p := alone(t).atDialog(codex{})
		p.killAtKey("--allow").exits(exitUnconfirmed, "the dialog is still open")
		p.got("1")
	})
}

func TestAnOperatorsAnswerOutlivesRelaysAndLinks(t *testing.T) {
	for name, fault := range map[string]func(p prompted, c answerCommand, meanwhile func()){
		"the operator's relay": func(p prompted, c answerCommand, meanwhile func()) { c.killRelayOf(p.operator, meanwhile) },
		"the owner's relay":    func(p prompted, c answerCommand, meanwhile func()) { c.killRelayOf(p.host, meanwhile) },
		"the link": func(p prompted, _ answerCommand, meanwhile func()) {
			p.host.cut()
			meanwhile()
			p.await("the owner to confirm it", func() bool { return p.host.Show(p.id).Settled.AnswerID != "" })
			p.host.mend()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := &network{t: t, hub: testrig.StartHub(t)}
			p := newSoak(n.join("desk", "--operator"), []*machine{n.join("farm")}, 1).atDialog(claudeCode{})
			c := p.answer("--reply", "Yes")
			p.awaitLetter()
			fault(p, c, func() { p.records(p.handOver()) })
			c.exits(0, "")
		})
	}
}
