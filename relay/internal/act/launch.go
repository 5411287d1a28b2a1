package act

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/discover"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/githead"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// claimLimit is how long a new pane has to come for its program, and readyLimit how long that has to take input.
	claimLimit = 20 * time.Second
	readyLimit = 90 * time.Second
	// hookLimit is how long a client may take input before it is clear that its hook does not run.
	hookLimit = 10 * time.Second
	// splashTime is how long an input box must stay, where no event says that it is the real one.
	splashTime = 2 * time.Second
	readyPoll  = 200 * time.Millisecond
)

// launches are the starts and restarts that are under way.
type launches struct {
	// reserved has the names and handles that they are for, and claims a chan claim for each one's ticket.
	reserved, claims sync.Map
	// git lets one worktree be made at a time, because git does not wait for its own locks.
	git sync.Mutex
}

type claim struct {
	control.ClaimRequest
	reply chan control.Execution
}

// reserve keeps any other start or restart from using this name, until release is called.
func (x *Actor) reserve(name string) (release func(), err error) {
	key := strings.ToLower(name)
	if _, taken := x.launches.reserved.LoadOrStore(key, true); taken {
		return nil, fmt.Errorf("%s is being started already", name)
	}
	return func() { x.launches.reserved.Delete(key) }, nil
}

// plan is a client that is about to be started.
type plan struct {
	// former is nil for a new agent. name is empty for one whose agent_id cannot be passed on.
	former  *agents.Agent
	name    string
	adapter program.Adapter
	from    control.Surroundings
	server  pane.Server
	// session is the tmux session to run in.
	session, folder string
	command, env    []string
	// invocation is what is stored of the command.
	invocation program.Invocation
	byStart    bool
	record     wake.Wake
}

// environment is what a new agent, and whatever is run for it, takes from the caller.
func (x *Actor) environment(from control.Surroundings) []string {
	if from.Env == nil {
		from.Env = os.Environ()
	}
	return launch.WithoutTerminal(launch.WithoutAgent(from.Env, x.state.Programs))
}

func defaultServer(from control.Surroundings) pane.Server {
	return cmp.Or(from.Server, pane.Servers()[0])
}

// launch opens a pane, and returns once its agent takes input. The pane runs `wakerelay launch`, which claims the command and becomes it.
// It goes on when the caller leaves, so that no pane is left half set up.
func (x *Actor) launch(p plan) (handle string, err error) {
	cli, err := install.Beside(install.CLI)
	if err != nil {
		return "", err
	}
	ticket, claims := rand.Text(), make(chan claim)
	x.launches.claims.Store(ticket, claims)
	defer x.launches.claims.Delete(ticket)
	ctx, cancel := context.WithTimeout(x.state.Lifetime, claimLimit)
	defer cancel()
	if err := p.server.Open(ctx, pane.Opening{
		Session: p.session, Title: cmp.Or(p.name, p.session), Dir: p.folder, Env: x.environment(p.from),
		Command: []string{cli, "launch", x.state.Dirs.Socket(), ticket},
	}); err != nil {
		return "", err
	}
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("%s opened no pane in time", p.server.Kind)
	case c := <-claims:
		ref := c.Pane
		ref.Program = cmp.Or(ref.Program, p.server.Program)
		captured, _ := ref.Capture(ctx, 0) // It completes the reference.
		ref = captured.Ref
		_ = ref.Linger(ctx, true) // Without it, only the screen of a program that exits at once is missing.
		defer x.stopLingering(ref)
		handle, err = x.hand(p, c, ref)
	}
	if err != nil {
		return "", err
	}
	x.intake.NoteLaunches()
	return handle, x.awaitReady(handle, p.adapter)
}

func (x *Actor) stopLingering(ref pane.Ref) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second*5)
	defer cancel()
	_ = ref.Linger(ctx, false) // The pane may have gone.
}

// hand lists the agent, and only then gives the pane its program. So no client runs that the journal does not know.
func (x *Actor) hand(p plan, c claim, ref pane.Ref) (handle string, err error) {
	defer close(c.reply)
	described := discover.Describe(c.Process, &ref, p.invocation)
	described.Folder, described.ByStart = p.folder, p.byStart
	branch := githead.Branch(p.folder)
	if err := x.state.Update(func() error {
		if p.former != nil {
			a := cmp.Or(x.state.Agents.Get(p.former.Handle), p.former) // One that ended long ago is not listed.
			if handle = a.Handle; a.Living() {
				return fmt.Errorf("%s has come back meanwhile", handle)
			}
			x.state.Agents.Put(a)
		}
		handle = x.intake.Appear(handle, p.adapter.Name, p.name, branch, described, &p.record)
		return nil
	}); err != nil {
		return "", err
	}
	layers := [][]string{launch.WithoutAgent(c.Env, x.state.Programs), x.environment(p.from)}
	if p.from.Env == nil {
		slices.Reverse(layers) // The relay's environment is only that of whatever happened to start it.
	}
	own := []string{"PWD=" + p.folder, "WAKERELAY_AGENT=" + p.name}
	c.reply <- control.Execution{Dir: p.folder, Command: p.command, Env: launch.Overlay(layers[0], layers[1], p.env, own)}
	return handle, nil
}

var errNoStart = errors.New("no start waits for this pane; use `wakerelay start` or `wakerelay restart`")

// Claim answers the process in a new pane. A ticket works once.
func (x *Actor) Claim(ctx context.Context, request control.ClaimRequest) (control.Execution, error) {
	claims, waits := x.launches.claims.LoadAndDelete(request.Ticket)
	if !waits {
		return control.Execution{}, errNoStart
	}
	c := claim{request, make(chan control.Execution, 1)}
	select {
	case claims.(chan claim) <- c:
		if execution, given := <-c.reply; given {
			return execution, nil
		}
	case <-time.After(claimLimit):
	case <-ctx.Done():
	}
	return control.Execution{}, errNoStart
}

// awaitReady returns once the agent takes input, or says why it does not, with its screen.
func (x *Actor) awaitReady(handle string, adapter program.Adapter) error {
	ctx := x.state.Lifetime
	var screen []string
	var noInput time.Time
	for began := time.Now(); ; time.Sleep(readyPoll) {
		gone := x.state.Agent(handle).Gone() // This comes first, so that the capture has its last words.
		captured, readable := x.intake.Sight(ctx, handle)
		if lines := (program.PlainTerminal{}).Lines(captured); len(lines) > 0 {
			screen = lines
		}
		if !adapter.Terminal.Read(captured).Input || noInput.IsZero() {
			noInput = time.Now()
		}
		var failure error
		switch a, input := x.state.Agent(handle), time.Since(noInput); {
		case gone:
			screen = x.lastWords(a, screen)
			x.intake.CheckAgents(ctx)
			failure = fmt.Errorf("%s exited before it took input", handle)
		case a.Unheard == "" && (input >= readyPoll || !readable || !adapter.Can.Type), a.Unheard == fleet.Ready && input >= splashTime:
			x.intake.KeepScreen(ctx, a)
			return nil
		case a.Unheard == fleet.Blocked && (a.Dialog != intake.UnknownDialog || time.Since(began) > 2*hookLimit+adapter.Terminal.Habits().LoadTime):
			failure = fmt.Errorf("%w: %s waits at a start-up dialog; answer it with `wakerelay send %[2]s choose N`", fleet.ErrUnconfirmed, handle)
			screen = append(screen, "", a.LastLine)
		case a.Unheard == fleet.NoHooks && input >= hookLimit:
			failure = fmt.Errorf("%w: %s runs without wakerelay's hooks; %s", fleet.ErrUnconfirmed, handle, fleet.NoHooksRemedy)
		case ctx.Err() != nil || time.Since(began) > readyLimit:
			failure = fmt.Errorf("%w: %s does not take input yet", fleet.ErrUnconfirmed, handle)
		default:
			continue
		}
		return withScreen(failure, screen)
	}
}

// lastWords reads some scrollback too, because tmux's notice of a dead pane pushes the first row off the screen.
func (x *Actor) lastWords(a *agents.Agent, earlier []string) []string {
	const scrollback = 20
	ctx, cancel := context.WithTimeout(x.state.Lifetime, time.Second*5)
	defer cancel()
	for {
		time.Sleep(readyPoll) // The multiplexer reads a program's last output only after its exit.
		captured, err := a.Launch.Pane.Capture(ctx, scrollback)
		if err != nil {
			return earlier
		}
		if lines := (program.PlainTerminal{}).Lines(captured); len(lines) > 0 {
			return lines
		}
	}
}

func withScreen(failure error, screen []string) error {
	if len(screen) == 0 {
		return failure
	}
	return fmt.Errorf("%w. Its screen:\n%s", failure, strings.Join(screen, "\n"))
}

// terminalOf also reads start-up dialogs while the agent may show one.
func (x *Actor) terminalOf(a *agents.Agent) program.Terminal {
	adapter := x.state.Programs.For(a.Program)
	if a.Unheard.IsStarting() && adapter.Launch != nil {
		return steer.AtStartup{Terminal: adapter.Terminal, Launch: adapter.Launch}
	}
	return adapter.Terminal
}
