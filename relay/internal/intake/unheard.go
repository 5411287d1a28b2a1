package intake

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/discover"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/githead"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// hookTime is how long after its start a client that takes input has surely run its hook, if it has one.
	hookTime = 6 * time.Second
	// drawTime is how long after its start a client should take input.
	drawTime = 10 * time.Second
	// startTime is how long after its start a client is looked at in every round.
	startTime = time.Minute
)

// UnknownDialog is the title of a screen at which a client has stayed for too long.
const UnknownDialog = "The agent waits at a screen that wakerelay does not know."

// Discover lists the clients in panes that no hook has spoken for, and looks again at those that it has listed.
// places are further multiplexers to look in from now on. With any, someone is asking, so every such client is looked at.
func (in *Intake) Discover(ctx context.Context, places []discover.Place) {
	in.lives.finding.Lock()
	defer in.lives.finding.Unlock()
	for _, a := range in.agents() {
		if a.Unheard != "" && a.Living() && (places != nil || in.sightingDue(a)) {
			in.Sight(ctx, a.Handle)
		}
	}
	for _, client := range in.strangers(ctx, places) {
		in.list(ctx, client)
	}
}

// Strangers are the clients in panes that belong to no agent yet.
func (in *Intake) Strangers(ctx context.Context) []discover.Client {
	in.lives.finding.Lock()
	defer in.lives.finding.Unlock()
	return in.strangers(ctx, nil)
}

func (in *Intake) strangers(ctx context.Context, places []discover.Place) []discover.Client {
	if in.lives.finder == nil {
		in.lives.finder = discover.NewFinder(in.state.Programs)
		// The multiplexers that an environment names go with the state folder that it names.
		if dirs, _ := paths.FromEnv(); dirs == in.state.Dirs {
			in.lives.finder.Add(discover.Places()...)
		}
	}
	in.lives.finder.Add(places...)
	var listed []*journal.Agent
	for _, a := range in.agents() {
		listed = append(listed, &a.Agent)
	}
	return in.lives.finder.Find(ctx, listed)
}

func (in *Intake) agents() (all []*agents.Agent) {
	in.state.View(func() { all = in.state.Agents.All() })
	return all
}

// sightingDue looks at an old dialog in every other round, and not at all at a client that has long taken input.
func (in *Intake) sightingDue(a *agents.Agent) bool {
	return a.Origin.Process.Age() < startTime && a.Unheard != fleet.NoHooks || a.Unheard.IsStarting() && time.Since(a.Since)/WatchInterval%2 == 0
}

// list makes an agent of a client, unless its hook may be about to do so.
func (in *Intake) list(ctx context.Context, client discover.Client) {
	captured, _ := in.capturePane(ctx, *client.Launch.Pane)
	client.Launch.Pane = &captured.Ref
	seen := sight(in.state.Programs.For(client.Program), captured, "", client.Launch.Process.Age())
	if seen.Stage == fleet.Starting && client.Launch.Process.Age() < startTime {
		return
	}
	in.CatchUp(ctx)
	if names.Check(client.Name) != nil {
		client.Name = ""
	}
	branch := githead.Branch(client.Launch.Folder)
	in.state.Change(func() {
		handle := ""
		for _, a := range in.state.Agents.All() {
			if a.Origin.Process == client.Launch.Process && !a.Rebooted() || a.Living() && a.Origin.Pane != nil && a.Origin.Pane.Same(captured.Ref) {
				return
			}
			if !a.Living() && Resumes(client, a) {
				handle, client.Launch.ByStart = a.Handle, a.Launch.ByStart
			}
		}
		handle = in.Appear(handle, client.Program, client.Name, branch, client.Launch, nil)
		seen.ID = in.state.NewID("")
		in.state.Apply(handle, seen)
	})
}

// Resumes is true for a client whose command line names the agent's conversation.
func Resumes(client discover.Client, a *agents.Agent) bool {
	return a.SessionID != "" && client.Program == a.Program &&
		slices.ContainsFunc(client.CommandLine, func(word string) bool { return word == a.SessionID || strings.HasSuffix(word, "="+a.SessionID) })
}

// Appear gives a client to the agent with this handle, or with none to a new agent, and returns the handle. It needs the lock.
func (in *Intake) Appear(handle, programName, name, branch string, launch journal.Launch, record *wake.Wake) string {
	s, ref := in.state, launch.Pane
	config := cmp.Or(s.Config, registry.Defaults())
	host, _ := os.Hostname()
	session := wake.Session{
		AgentID: name, Program: programName, Host: host, Cwd: launch.Folder, Folder: launch.Folder, GitBranch: branch,
		Multiplexer: ref.Kind, TmuxSessionName: ref.Session, Window: ref.Window, Pane: ref.ID,
	}
	listed := config.AgentFor(session)
	session.AgentID = cmp.Or(name, listed.AgentID)
	settings, _ := registry.Resolve(config.Layers(listed, &registry.Project{})...) // The hook logs a mistake in them.
	if handle == "" {
		handle = s.Agents.Add(session.AgentID, s.NewID(""), world{s.Journal}, time.Now())
	}
	if record != nil {
		record.ID = s.NewID(s.Agents.Get(handle).LastWake)
	}
	s.Apply(handle, agents.Appeared{Session: session, Settings: settings, Launch: launch, Record: record})
	return handle
}

// Sight tells an agent that no hook has spoken for what its pane shows. It returns the capture, and is false if there is none.
func (in *Intake) Sight(ctx context.Context, handle string) (pane.Capture, bool) {
	a := in.state.Agent(handle)
	if a == nil || a.Origin.Pane == nil {
		return pane.Capture{}, false
	}
	captured, readable := in.capturePane(ctx, *a.Origin.Pane)
	if a.Unheard == "" || a.Gone() {
		return captured, readable
	}
	seen := sight(in.state.Programs.For(a.Program), captured, a.Unheard, a.Origin.Process.Age())
	in.Drain() // An event says more than the screen.
	in.state.Change(func() {
		if a = in.state.Agents.Get(handle); a != nil && a.Unheard != "" && in.isSuperseded(a) {
			in.state.Apply(handle, agents.Superseded{})
		} else if a != nil && readable {
			seen.ID = in.state.NewID(a.LastWake)
			in.state.Apply(handle, seen)
		}
	})
	return captured, readable
}

// isSuperseded needs the lock.
func (in *Intake) isSuperseded(a *agents.Agent) bool {
	return slices.ContainsFunc(in.state.Agents.All(), func(other *agents.Agent) bool {
		return other.Unheard == "" && other.Living() && other.Heard.After(a.Heard) && other.Origin.Pane != nil && other.Origin.Pane.Same(*a.Origin.Pane)
	})
}

func (in *Intake) capturePane(ctx context.Context, ref pane.Ref) (pane.Capture, bool) {
	ctx, cancel := context.WithTimeout(ctx, captureLimit)
	defer cancel()
	captured, err := ref.Capture(ctx, 0)
	return captured, err == nil
}

// sight reads the screen of a client that was at this stage, or at none if it has just been found.
func sight(adapter program.Adapter, captured pane.Capture, was fleet.Unheard, age time.Duration) agents.Sighted {
	if adapter.Launch == nil {
		return agents.Sighted{Stage: was}
	}
	screen, lines := adapter.Terminal.Read(captured), program.PlainTerminal{}.Lines(captured)
	dialog, blocked := adapter.Launch.Blocked(captured)
	seen := agents.Sighted{Stage: cmp.Or(was, fleet.Starting), Busy: screen.Busy}
	neverUp := was.IsStarting() || was == "" && age < startTime
	switch up := screen.Input || screen.Dialog != nil || !neverUp && len(lines) > 0; {
	case blocked, !up && !screen.Busy && len(lines) > 0 && age >= drawTime:
		dialog.Title = cmp.Or(dialog.Title, UnknownDialog)
		seen.Stage, seen.Dialog, seen.Screen = fleet.Blocked, dialog, lines
	case !up && was == fleet.Blocked:
		seen.Stage = fleet.Starting // Its dialog has gone.
	case !up, was == fleet.NoHooks:
	case adapter.Launch.Traits().SilentUntilPrompt && screen.Dialog == nil && (!screen.Busy || age < startTime):
		seen.Stage = fleet.Ready
	case age >= hookTime && was != fleet.Blocked:
		seen.Stage = fleet.NoHooks
	default:
		seen.Stage = fleet.Starting
	}
	return seen
}
