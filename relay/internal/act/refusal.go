package act

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// verdictLimit is how long a send waits for other tools' hooks to let its prompt through. The watchdog finds a later refusal.
	verdictLimit = 20 * time.Second
	// reportLimit is how long after the screen shows a prompt as queued its event may come.
	reportLimit = 2 * time.Second
	// putBackTime is how long a submitted text must be back in the input to count as refused.
	putBackTime = 1500 * time.Millisecond
)

var errRefused = errors.New("another hook of the agent refused the prompt")

// drive runs a command. A prompt that the agent has reported can still be refused, and is then taken back out of the input.
func (x *Actor) drive(a *agents.Agent, target steer.Agent, command steer.Command) error {
	ctx, stop := context.WithCancelCause(x.state.Lifetime)
	defer stop(nil)
	listening, stopListening := context.WithCancel(ctx)
	defer stopListening()
	began, types := time.Now(), command.Verb == fleet.VerbType || command.Verb == fleet.VerbClearThen
	var judging sync.WaitGroup
	judging.Go(func() {
		if types && (&witness{x.state, a.Handle, a.Prompted, a.Cleared}).Submitted(listening) == nil {
			if refusal := x.awaitVerdict(ctx, a.Handle, fleet.AsTyped(command.Text), began); refusal != nil {
				stop(refusal)
			}
		}
	})
	_, err := steer.Run(ctx, target, command, &witness{x.state, a.Handle, a.Prompted, a.Cleared})
	switch {
	case err != nil:
		stop(nil)
	case x.state.Programs.For(a.Program).Observer().Presence(a.Observed()).Doing == program.Working && a.Base == wake.StateWorking:
		defer time.AfterFunc(reportLimit, stopListening).Stop()
	default:
		stopListening()
	}
	judging.Wait()
	refusal := context.Cause(ctx)
	if !errors.Is(refusal, errRefused) {
		return err
	}
	if err := steer.TakeBack(x.state.Lifetime, target, command.Text); err != nil {
		return fmt.Errorf("%w; its text may be left in the input: %s", refusal, err.Error())
	}
	return refusal
}

// awaitVerdict is nil unless the prompt is known to have been refused.
func (x *Actor) awaitVerdict(ctx context.Context, handle, text string, began time.Time) error {
	a := x.state.Agent(handle)
	if a == nil {
		return nil
	}
	adapter, lastAway := x.state.Programs.For(a.Program), time.Now()
	for deadline := time.Now().Add(verdictLimit); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		switch verdict := adapter.Observer().Verdict(a.Observed(), program.TurnBegan, began); {
		case verdict.Ruling == program.Overruled:
			return fmt.Errorf("%w: %s", errRefused, plain.Line(verdict.Reason))
		case verdict.Ruling != program.Undecided:
			return nil
		case a.NextTask == "":
			continue
		}
		if screen, _ := x.intake.ReadScreen(ctx, a); !adapter.Terminal.DraftIs(screen, text) {
			lastAway = time.Now()
		} else if time.Since(lastAway) > putBackTime {
			return fmt.Errorf("%w; in the middle of a turn, the client records no reason", errRefused)
		}
	}
	return nil
}
