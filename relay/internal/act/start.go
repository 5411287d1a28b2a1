package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/relay/internal/act/worktree"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// Start starts a new agent, and returns once it takes input and has its prompt.
func (x *Actor) Start(ctx context.Context, request control.StartRequest) (started control.Launched, err error) {
	if err := request.Check(); err != nil {
		return started, err
	}
	release, err := x.reserve(request.Name)
	if err != nil {
		return started, err
	}
	defer release()
	x.intake.CheckAgents(ctx)
	if other := x.living(func(a *agents.Agent) bool { return names.Match(request.Name, a.Session) >= names.ByName }); other != nil {
		return started, fmt.Errorf("the name %s is in use by %s", request.Name, other.Handle)
	}
	p, err := x.planStart(ctx, request)
	if err != nil {
		return started, err
	}
	started = control.Launched{Name: p.name, Folder: p.folder, LeftOut: p.invocation.LeftOut}
	if started.Handle, err = x.launch(p); request.Prompt == "" {
		return started, err
	}
	if errors.Is(err, fleet.ErrUnconfirmed) {
		return started, fmt.Errorf("the prompt was not sent, so give it with `wakerelay send` once the agent is ready: %w", err)
	}
	if err != nil {
		return started, fmt.Errorf("the prompt was not sent: %w", err)
	}
	sent, err := x.Send(x.state.Lifetime, control.SendRequest{Agent: started.Handle, Verb: fleet.VerbType, Text: request.Prompt, By: request.By, Note: request.Note})
	if err != nil {
		captured, _ := x.intake.Sight(ctx, started.Handle)
		failure := fmt.Errorf("%w: %s runs, but was not seen to take the prompt (%s)", fleet.ErrUnconfirmed, started.Handle, err.Error())
		return started, withScreen(failure, program.PlainTerminal{}.Lines(captured))
	}
	started.SentID = sent.ID
	x.intake.KeepScreen(ctx, x.state.Agent(started.Handle))
	return started, nil
}

// living finds a living agent that fits.
func (x *Actor) living(fits func(*agents.Agent) bool) *agents.Agent {
	var all []*agents.Agent
	x.state.View(func() { all = x.state.Agents.All() })
	if at := slices.IndexFunc(all, func(a *agents.Agent) bool { return (a.Living() || a.Continues && !a.Gone()) && fits(a) }); at >= 0 {
		return all[at]
	}
	return nil
}

// planStart makes the worktree last, so that a start which is refused leaves nothing behind.
func (x *Actor) planStart(ctx context.Context, request control.StartRequest) (p plan, err error) {
	p = plan{name: request.Name, session: request.Name, from: request.From, server: defaultServer(request.From), byStart: true}
	if p.adapter, err = x.startable(request.Program); err != nil {
		return p, err
	}
	if err := checkPrompt(p.adapter, request.Prompt); err != nil {
		return p, err
	}
	env := x.environment(request.From)
	executable, err := launch.LookPath(env, p.adapter.Launch.Traits().Command)
	if err != nil {
		return p, err
	}
	p.command = slices.Concat([]string{executable}, p.adapter.Launch.Traits().With(request.Args))
	var isAgent bool
	if p.invocation, isAgent = p.adapter.Launch.Invocation(p.command); !isAgent {
		return p, fmt.Errorf("with these arguments, %s is no agent that takes input in a pane", p.adapter.Name)
	}
	if p.folder, err = folderOf(request); err == nil && request.Worktree != "" {
		x.launches.git.Lock()
		defer x.launches.git.Unlock()
		p.folder, err = worktree.For(ctx, p.folder, request.Worktree, env)
	}
	p.record = wake.Wake{Trigger: wake.TriggerStarted, Actor: &wake.Actor{By: request.By, Verb: "start", Note: request.Note}}
	return p, err
}

// startable finds a program by its adapter's name or its command. With no name, it is the first.
func (x *Actor) startable(name string) (program.Adapter, error) {
	var known []string
	for _, adapter := range x.state.Programs {
		if adapter.Launch == nil {
			continue
		}
		if name == "" || strings.EqualFold(name, adapter.Name) || strings.EqualFold(name, adapter.Launch.Traits().Command) {
			return adapter, nil
		}
		known = append(known, adapter.Name)
	}
	return program.Adapter{}, fmt.Errorf("wakerelay cannot start %q; it knows %s", name, strings.Join(known, ", "))
}

func checkPrompt(adapter program.Adapter, prompt string) error {
	switch shellKey := string(adapter.Terminal.Habits().ShellKey); {
	case prompt == "":
	case !adapter.Can.Type:
		return fmt.Errorf("wakerelay cannot type into %s, so it takes no prompt", adapter.Name)
	case shellKey != "" && strings.HasPrefix(fleet.AsTyped(prompt), shellKey):
		return fmt.Errorf("the prompt starts with %q, so %s would run it as a shell command", shellKey, adapter.Name)
	}
	return nil
}

func folderOf(request control.StartRequest) (string, error) {
	folder := request.Dir
	if underHome, found := strings.CutPrefix(folder+"/", "~/"); found { // No shell has expanded it for a model.
		folder = filepath.Join(cmp.Or(launch.Getenv(request.From.Env, "HOME"), os.Getenv("HOME")), underHome)
	} else if !filepath.IsAbs(folder) {
		folder = filepath.Join(request.From.Dir, folder)
	}
	return folder, checkFolder(folder)
}

func checkFolder(folder string) error {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || !filepath.IsAbs(folder) {
		return fmt.Errorf("there is no folder %q", folder)
	}
	return nil
}
