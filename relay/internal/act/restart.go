package act

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
	"github.com/wakerelay/wakerelay/wake"
)

// Restart brings back an agent that was lost or has ended, and returns once it takes input. If its client exits first, it is lost again.
func (x *Actor) Restart(ctx context.Context, request control.RestartRequest) (restarted control.Launched, err error) {
	x.intake.CheckAgents(ctx)
	a, err := x.recall(request.Agent)
	if err != nil {
		return restarted, err
	}
	if !request.DryRun {
		key := a.Handle
		if a.Launch.ByStart {
			key = a.AgentID // That keeps a start from taking the name meanwhile.
		}
		release, err := x.reserve(key)
		if err != nil {
			return restarted, err
		}
		defer release()
		a = cmp.Or(x.state.Agent(a.Handle), a)
	}
	if err := x.checkAbsent(ctx, a, request.Fresh); err != nil {
		return restarted, err
	}
	p, err := x.planRestart(a, request)
	restarted = control.Launched{Handle: a.Handle, Name: a.AgentID, Folder: p.folder, Command: p.command, LeftOut: a.Launch.LeftOut}
	if err != nil || request.DryRun {
		return restarted, err
	}
	_, err = x.launch(p)
	return restarted, err
}

// recall finds an agent however long ago it ended. Of the ended agents of one name, the last counts.
func (x *Actor) recall(name string) (found *agents.Agent, err error) {
	err = x.state.Update(func() error {
		former, err := x.state.Journal.Former()
		if err != nil {
			return err
		}
		all := x.state.Agents.All()
		for _, stored := range former {
			if x.state.Agents.Get(stored.Handle) == nil {
				all = append(all, agents.Restore(stored, time.Now()))
			}
		}
		slices.SortFunc(all, func(a, b *agents.Agent) int { return b.Since.Compare(a.Since) })
		var candidates []fleet.Agent
		named := map[string]bool{}
		for _, a := range all {
			if fit := names.Match(name, a.Session); fit == names.ByHandle || fit != names.No && (a.Living() || a.Lost() && !a.Attended || !named[a.AgentID]) {
				candidates, named[a.AgentID] = append(candidates, a.Agent.Agent), true
			}
		}
		chosen, err := fleet.Find(candidates, name)
		if err == nil {
			found = all[slices.IndexFunc(all, func(a *agents.Agent) bool { return a.Handle == chosen.Handle })]
		}
		return err
	})
	return found, err
}

// checkAbsent refuses a restart that would give a second client of the agent, of its conversation or of its name.
func (x *Actor) checkAbsent(ctx context.Context, a *agents.Agent, fresh bool) error {
	const exitTime = 5 * time.Second
	if a.Living() || a.Origin.Process.PID != 0 && !a.Origin.Shared && !awaitGone(ctx, &a.Agent, exitTime) {
		return fmt.Errorf("%s is still running; `wakerelay end %[1]s` ends it", a.Handle)
	}
	if other := x.living(func(other *agents.Agent) bool { return a.Launch.ByStart && strings.EqualFold(other.AgentID, a.AgentID) }); other != nil {
		return fmt.Errorf("the name %s is in use by %s", a.AgentID, other.Handle)
	}
	if fresh || a.SessionID == "" {
		return nil
	}
	for _, client := range x.intake.Strangers(ctx) {
		if intake.Resumes(client, a) {
			return fmt.Errorf("the conversation of %s is open in pane %s", a.Handle, client.Launch.Pane.ID)
		}
	}
	if other := x.living(func(other *agents.Agent) bool { return other.Program == a.Program && other.SessionID == a.SessionID }); other != nil {
		return fmt.Errorf("the conversation of %s is open in %s; --fresh starts a new one", a.Handle, other.Handle)
	}
	return nil
}

func awaitGone(ctx context.Context, a *journal.Agent, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); !a.Gone() && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(25 * time.Millisecond)
	}
	return a.Gone()
}

func (x *Actor) planRestart(a *agents.Agent, request control.RestartRequest) (p plan, err error) {
	was := a.Launch
	p = plan{
		former: a, from: request.From, server: defaultServer(request.From), byStart: was.ByStart,
		session: cmp.Or(a.TmuxSessionName, a.AgentID), folder: cmp.Or(was.Folder, a.Folder, a.Cwd),
		record: wake.Wake{Trigger: wake.TriggerRestarted, Actor: &wake.Actor{By: request.By, Verb: "restart", Note: request.Note}},
	}
	if a.Headless {
		return p, fmt.Errorf("%s ran without a terminal, so only whoever ran it can run it again", a.Handle)
	}
	if p.adapter, err = x.startable(a.Program); err != nil {
		return p, err
	}
	if err := checkFolder(p.folder); err != nil {
		return p, fmt.Errorf("%s cannot come back: %w", a.Handle, err)
	}
	if name := cmp.Or(a.OwnName, a.AgentID); names.Check(name) == nil {
		p.name = name // Any other came from its multiplexer's session or its folder, and does so again.
	}
	if ref := cmp.Or(a.Origin.Pane, was.Pane); ref != nil {
		p.server, p.session = ref.Server(), ref.Session
	}
	// PATH comes first, because the program there may be a wrapper that the process no longer showed.
	executable, err := launch.LookPath(x.environment(request.From), p.adapter.Launch.Traits().Command)
	if err != nil && filepath.IsAbs(was.Executable) {
		executable, err = exec.LookPath(was.Executable)
	}
	p.invocation = program.Invocation{Executable: executable, Args: was.Args, LeftOut: was.LeftOut}
	resume := p.adapter.Launch.Resume(a.SessionID, a.Origin.Transcript)
	if request.Fresh || a.SessionID == "" {
		resume.Args, p.record.Message = nil, "It has a new conversation."
	}
	p.command, p.env = slices.Concat([]string{executable}, resume.Args, p.adapter.Launch.Traits().With(was.Args)), resume.Env
	if len(was.LeftOut) > 0 {
		p.record.Message = strings.TrimSpace(p.record.Message + " " + control.Launched{LeftOut: was.LeftOut}.Omission())
	}
	return p, err
}
