// Package client is what the commands, the board and the MCP server use: calls to the relay,
// which it starts when it is needed, and reads of the journal.
package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Client holds no connection, and is safe for concurrent use.
type Client struct {
	Dirs paths.Dirs
	// Kinds let the status tell of the default destinations, and of mistakes in a kind's own keys.
	Kinds    delivery.Kinds
	Programs program.List
	// Note, if set, is told what the user should know while a call goes on. It may be called from any goroutine.
	Note func(sentence string)
}

func (c Client) note(format string, args ...any) {
	if c.Note != nil {
		c.Note(fmt.Sprintf(format, args...))
	}
}

// ask makes a call to a relay that already runs.
func ask[Request, Response any](ctx context.Context, c Client, call control.Call[Request, Response], request Request) (response Response, err error) {
	socket := c.Dirs.Socket()
	if dir := filepath.Dir(socket); dir != c.Dirs.State && files.CheckPrivateDir(dir) != nil {
		return response, control.ErrNoRelay
	}
	return call.Do(ctx, socket, request)
}

// act is ask for a call that changes something. It pings first, since a frozen relay would carry the call out
// when it thaws, long after the caller was told that it had failed.
func act[Request, Response any](ctx context.Context, c Client, call control.Call[Request, Response], request Request) (response Response, err error) {
	switch protocol, err := ask(ctx, c, control.Ping, control.Nothing{}); {
	case errors.Is(err, control.ErrCutOff):
		return response, control.ErrNoRelay
	case err != nil:
		return response, err
	case protocol < call.Needs(request):
		return response, errOldRelay
	}
	if response, err = ask(ctx, c, call, request); isHoldup(err) {
		err = fmt.Errorf("%w: %w", fleet.ErrUnconfirmed, err)
	}
	return response, err
}

var errOldRelay = errors.New("the relay is from an earlier release, which cannot do this, and something keeps starting it; " +
	"restart the service, `wait`, board or MCP server that runs the earlier program")

// replaceOldRelay ends a relay of an earlier release. That loses no wake.
func (c Client) replaceOldRelay(ctx context.Context) error {
	// A relay whose program has been replaced gives way by itself, and keeps its environment and its service manager.
	pause(ctx, time.Second)
	if protocol, err := ask(ctx, c, control.Ping, control.Nothing{}); err != nil || protocol >= control.Current {
		return nil //nolint:nilerr // The caller's next try meets whatever runs now.
	}
	if _, err := c.Stop(ctx); err != nil {
		return err
	}
	c.note("The relay was from an earlier release, which cannot do this. It has been stopped, to make way for this one.")
	return nil
}

// call starts the relay if need be. One that is starting or leaving is waited for, and one that is frozen is not.
// One that is too old for the call is replaced.
func call[Request, Response any](ctx context.Context, c Client, call control.Call[Request, Response], request Request) (Response, error) {
	const mostStarts, restartAfter = 4, 700 * time.Millisecond
	ctx, release := c.watch(ctx)
	defer release()
	try := act[Request, Response]
	if path := string(call); path == string(control.Sync) || path == string(control.Changed) {
		try = ask[Request, Response]
	}
	var started time.Time
	for starts, replaced := 0, 0; ; time.Sleep(5 * time.Millisecond) {
		response, err := try(ctx, c, call, request)
		switch {
		case errors.Is(err, errOldRelay) && replaced < mostStarts:
			if err := c.replaceOldRelay(ctx); err != nil {
				return response, err
			}
			starts, replaced = 0, replaced+1
		case !errors.Is(err, control.ErrNoRelay):
			return response, c.ExplainWrite(err)
		case ctx.Err() != nil:
			return response, context.Cause(ctx)
		case time.Since(started) <= restartAfter*time.Duration(starts) || launch.Held(c.Dirs):
			continue
		}
		if starts > 0 {
			if err := c.checkDisk(); err != nil {
				return response, err
			}
		}
		if starts == mostStarts {
			return response, c.heldUpBy(fmt.Errorf("the relay does not start; `wakerelay serve` shows why%s", c.lastLogLine()))
		}
		if err := launch.Start(c.Dirs, c.Programs); err != nil {
			return response, fmt.Errorf("starting the relay: %w", err)
		}
		started, starts = time.Now(), starts+1
	}
}

func (c Client) lastLogLine() string {
	if line := (logfile.Log{Path: c.Dirs.Log()}).Last(); line != "" {
		return " (its log ends: " + line + ")"
	}
	return ""
}

// repeat is call for what does no harm twice, and so can outlast a change of relay.
func repeat[Request, Response any](ctx context.Context, c Client, what control.Call[Request, Response], request Request) (response Response, err error) {
	const mostTries = 5
	for range mostTries {
		if response, err = call(ctx, c, what, request); !errors.Is(err, control.ErrCutOff) {
			return response, err
		}
	}
	if err := c.checkDisk(); err != nil {
		return response, err
	}
	return response, c.heldUpBy(fmt.Errorf("%w%s", control.ErrCutOff, c.lastLogLine()))
}

func unconfirmed(err error) error {
	if errors.Is(err, control.ErrCutOff) {
		return fmt.Errorf("%w: the relay went away meanwhile; `wakerelay status` shows where the agent stands", fleet.ErrInterrupted)
	}
	return err
}

func (c Client) caller() control.Caller {
	pane := os.Getenv("TMUX_PANE")
	if os.Getenv("ZELLIJ") != "" {
		pane = "" // with one multiplexer in the other, there is no telling which pane is meant
	}
	return control.Caller{PID: os.Getpid(), SessionID: c.Programs.SessionFromEnv(), Pane: pane}
}

// Answer settles a prompt, and returns once the agent has the answer.
func (c Client) Answer(ctx context.Context, request control.AnswerRequest) error {
	request.Caller = c.caller()
	return request.SeeThrough(ctx, func(request control.AnswerRequest) error {
		_, err := call(ctx, c, control.Answer, request)
		return unconfirmed(err)
	})
}

// Send drives an agent's pane.
func (c Client) Send(ctx context.Context, request control.SendRequest) (control.SendResult, error) {
	request.Caller = c.caller()
	result, err := call(ctx, c, control.Send, request)
	return result, unconfirmed(err)
}

// Ack marks a wake as dealt with.
func (c Client) Ack(ctx context.Context, request control.AckRequest) error {
	_, err := repeat(ctx, c, control.Ack, request)
	return err
}

// Name sets the agent_id of an agent, or with no agent named of the one that this process runs in.
func (c Client) Name(ctx context.Context, request control.NameRequest) (fleet.Agent, error) {
	if request.Agent == "" {
		own, err := c.OwnAgent(ctx)
		if request.Agent = own.Handle; err != nil {
			return own, err
		}
	}
	return repeat(ctx, c, control.Name, request)
}

// Mute mutes an agent, or with no name the one that this process runs in.
func (c Client) Mute(ctx context.Context, request control.MuteRequest) (fleet.Agent, error) {
	if request.Agent == "" {
		own, err := c.OwnAgent(ctx)
		if request.Agent = own.Handle; err != nil {
			return own, err
		}
	}
	return repeat(ctx, c, control.Mute, request)
}

// Retry resends failed deliveries, and counts them.
func (c Client) Retry(ctx context.Context, request control.RetryRequest) (int, error) {
	return repeat(ctx, c, control.Retry, request)
}

// Test sends a sample to one destination, or with no name to all.
func (c Client) Test(ctx context.Context, destination string) ([]control.Tested, error) {
	return call(ctx, c, control.Test, control.TestRequest{Destination: destination, Env: spool.DisplayEnv()})
}

// Notify tells people something, about an agent if one is named, and returns the wake's id.
func (c Client) Notify(ctx context.Context, text, agent string) (string, error) {
	return call(ctx, c, control.Notify, control.NotifyRequest{Text: text, Agent: agent, Env: spool.DisplayEnv()})
}

// Changed returns a new revision once the journal differs from known; from 0 it returns at once.
func (c Client) Changed(ctx context.Context, known control.Revision) (control.Revision, error) {
	for {
		if now, err := repeat(ctx, c, control.Changed, known); err != nil || now != known {
			return now, err
		}
	}
}

// Stop ends the relay, and returns once it has gone. A frozen one is killed. It is false if none ran.
func (c Client) Stop(ctx context.Context) (stopped bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_ = os.Remove(c.Dirs.StandbyLock()) // a relay that stands by then gives up
	// A hook that has just stored an event has started a relay, which has yet to take the lock.
	for deadline := time.Now().Add(time.Second); !launch.Held(c.Dirs) && len(spool.List(c.Dirs)) > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	watched, release := c.watch(ctx)
	defer release()
	var ending proc.ID
	for launch.Held(c.Dirs) && (ending.PID == 0 || !ending.Gone()) {
		if frozen, is := errors.AsType[frozenError](context.Cause(watched)); is {
			return true, c.kill(ctx, frozen.relay)
		}
		if ctx.Err() != nil {
			return false, fmt.Errorf("the relay has not ended: %w", ctx.Err())
		}
		// A `wait` that is running starts the next relay at once, which is not the one to stop.
		if stopped = true; ending.PID == 0 {
			ending, _ = ask(watched, c, control.Stop, control.Nothing{})
		}
		time.Sleep(5 * time.Millisecond)
	}
	return stopped, nil
}
