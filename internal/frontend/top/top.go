// Package top is the live board: every agent, what it waits for, and keys to deal with it.
package top

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/registry"
)

// relay is what the board reads and acts through.
type relay interface {
	Show(ctx context.Context, id string) (fleet.Record, error)
	Answer(ctx context.Context, request control.AnswerRequest) error
	Send(ctx context.Context, request control.SendRequest) (control.SendResult, error)
	Ack(ctx context.Context, request control.AckRequest) error
	Mute(ctx context.Context, request control.MuteRequest) (fleet.Agent, error)
	Retry(ctx context.Context, request control.RetryRequest) (int, error)
	Restart(ctx context.Context, request control.RestartRequest) (control.Launched, error)
	Focus(ctx context.Context, agent fleet.Agent) error
}

type desk struct{ client.Client }

func (d desk) Focus(ctx context.Context, agent fleet.Agent) error {
	config, _ := registry.Load(d.Dirs.ConfigFile()) // a mistake in it is no reason to leave an agent waiting
	return focus.Agent(ctx, agent.Origin, agent.Session, config)
}

// Run shows the board until a person leaves it, or ctx ends. With popup, going to an agent's pane leaves it too.
func Run(ctx context.Context, c client.Client, in io.Reader, out io.Writer, popup bool) error {
	keyboard, _ := in.(*os.File)
	screen, _ := out.(*os.File)
	if !term.IsTerminal(keyboard.Fd()) || !term.IsTerminal(screen.Fd()) {
		return errors.New("top needs a terminal; in a script or a pipe, use `wakerelay status` or `wakerelay log --follow`")
	}
	c.Note = nil // it would write over the board
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The renderer wakes at this rate even when nothing changes.
	const framesPerSecond = 20
	program := tea.NewProgram(newBoard(ctx, desk{c}, popup), tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond))
	context.AfterFunc(ctx, program.Quit)
	go follow(ctx, c, program.Send)
	_, err := program.Run()
	return err
}

// follow sends the status whenever the journal changes, and at most once for each burst of changes.
func follow(ctx context.Context, c client.Client, send func(tea.Msg)) {
	const burst, afterFailure = 150 * time.Millisecond, 5 * time.Second
	status, err := c.Status(ctx)
	for revision := control.Revision(0); ; {
		pause := burst
		if err != nil {
			status.Problems, revision, pause = append([]string{"not up to date: " + err.Error()}, status.Problems...), 0, afterFailure
		}
		send(status)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		var lost error
		revision, lost = c.Changed(ctx, revision)
		status, err = c.StoredStatus(ctx)
		err = errors.Join(lost, err)
	}
}
