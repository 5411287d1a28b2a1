package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/setup/register"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const reinstall = "install wakerelay again: its two programs belong together in one folder"

// programVisit is a visit's look at one agent program.
type programVisit struct {
	*visit
	adapter program.Adapter
	setup   program.Setup
	// optional is true for a program that the user may have installed without wanting it watched.
	optional bool
	version  program.Version
	target   register.Target
}

// findPrograms picks those that are installed or registered. The default one is left out only when another is in use instead.
func (v *visit) findPrograms() {
	otherInUse := false
	for i, adapter := range slices.Backward(v.Programs) {
		registered, expected := register.Registered(v.Dirs, adapter), i == 0 && !otherInUse
		if registered || expected || register.Installed(adapter) {
			v.programs = slices.Insert(v.programs, 0, &programVisit{visit: v, adapter: adapter, setup: adapter.Setup, optional: !registered && !expected})
		}
		otherInUse = otherInUse || registered
	}
}

func (v *visit) eachProgram(check func(*programVisit, context.Context)) func(context.Context) {
	return func(ctx context.Context) {
		for _, each := range v.programs {
			check(each, ctx)
		}
	}
}

// trouble is the level of a fault that keeps this program's wakes from arriving.
func (v *programVisit) trouble() Level {
	if v.optional {
		return Warning
	}
	return Problem
}

func (v *programVisit) isDefault() bool { return v.adapter.Name == v.Programs[0].Name }

// registerCommand is the command line that registers the hook for this program.
func (v *programVisit) registerCommand() string {
	if v.isDefault() {
		return "wakerelay register-hooks"
	}
	return "wakerelay register-hooks --program " + v.adapter.Name
}

func (v *programVisit) checkClient(ctx context.Context) {
	var err error
	wording := v.setup.Wording()
	if v.version, err = v.setup.Version(ctx); err != nil {
		v.report(Warning, fmt.Sprintf("put %s's `%s` on PATH, so that its events can be checked", wording.Title, wording.Command), "%v", err)
	} else if err := v.setup.Supported(v.version); err != nil {
		v.report(v.trouble(), wording.Upgrade, "%v", err)
	} else {
		v.ok("%s", v.client())
	}
}

// client names the program and its version.
func (v *programVisit) client() string { return v.setup.Wording().Title + " " + v.version.String() }

func (v *programVisit) checkHook(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var err error
	if v.target, err = register.NewTarget(v.setup, v.version, v.config); err != nil {
		v.report(Problem, reinstall, "%v", err)
	} else if err := v.playSample(ctx, v.target.Hook); err != nil {
		v.report(Problem, reinstall, "%s failed on a sample event: %v", v.target.Hook, err)
	} else if version := hookVersion(ctx, v.target.Hook); version != install.Version {
		v.report(Warning, reinstall, "%s is version %q, and wakerelay %q", v.target.Hook, version, install.Version)
	} else if !v.isDefault() {
		v.ok("%s made a wake of a sample event from %s", v.target.Hook, v.setup.Wording().Title)
	} else {
		v.ok("%s made a wake of a sample event", v.target.Hook)
	}
}

func hookVersion(ctx context.Context, hook string) string {
	output, _ := proc.Command(ctx, hook, "--version").Output()
	_, version, _ := strings.Cut(plain.Line(string(output)), " version ")
	return version
}

// playSample runs the hook in a scratch state folder, whose lock it holds so that no relay starts.
func (v *programVisit) playSample(ctx context.Context, hook string) error {
	root, err := os.MkdirTemp("", "wakerelay-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	scratch := paths.Dirs{State: filepath.Join(root, "wakerelay")}
	lock := flock.New(scratch.RelayLock())
	defer lock.Close()
	if err := errors.Join(os.Mkdir(scratch.State, 0o700), lock.Lock()); err != nil {
		return err
	}

	const response = "A sample answer."
	cmd := proc.Command(ctx, hook, v.target.Flags...)
	cmd.Env = append(launch.Environment(v.Programs), "XDG_STATE_HOME="+root, "XDG_CONFIG_HOME="+root)
	if off := v.setup.Wording().OffVariable; off != "" {
		cmd.Env = append(cmd.Env, off+"=")
	}
	cmd.Stdin = strings.NewReader(v.setup.SampleEnd(response))
	if err := cmd.Run(); err != nil {
		return err
	}
	for _, file := range spool.List(scratch) {
		if event, err := spool.Load(file); err != nil || event.Wake.Response == response {
			return err
		}
	}
	logged, _ := os.ReadFile(scratch.Log())
	return errors.New(cmp.Or(plain.Line(string(logged)), "it stored no wake"))
}

func (v *programVisit) checkRegistration(ctx context.Context) {
	here := register.ScopeFiles(v.setup)
	var direct, plugin, unreadable bool
	for _, path := range register.KnownFiles(v.Dirs, v.adapter) {
		applies := slices.Contains(here, path)
		edit, err := register.Open(v.Dirs, v.adapter, path)
		if err != nil {
			v.report(v.trouble(), "mend the file, or see `wakerelay backup list`; "+v.setup.Wording().Title+" skips it as it is", "%v", err)
			unreadable = unreadable || applies
			continue
		}
		if applies {
			review := edit.Review(v.setup)
			direct, plugin = direct || len(edit.Programs()) > 0, plugin || review.Plugin
			v.checkNeighbours(edit, review)
		}
		if len(edit.Programs()) > 0 {
			v.checkEntries(edit)
		}
	}
	switch {
	case direct:
		v.checkObstacles(ctx)
	case unreadable:
	case plugin && !v.config.Guard.Enabled:
		v.ok("the plugin runs the hook")
	case plugin:
		v.report(Problem, v.registerCommand(), "the guard is on, but the plugin alone does not show it commands and edits")
		v.mendByRegistering(here[0])
	case v.optional:
		v.report(Warning, v.registerCommand(), "%s is installed, but the hook is not registered for it", v.setup.Wording().Title)
	default:
		v.report(Problem, v.registerCommand(), "the hook is not registered for agents started here")
		v.mendByRegistering(here[0])
	}
}

// checkObstacles offers no fix, because trust is for the user alone to give.
func (v *programVisit) checkObstacles(ctx context.Context) {
	for _, obstacle := range v.setup.Obstacles(ctx) {
		level := Warning
		if obstacle.CostsWakes {
			level = Problem
		}
		v.report(level, obstacle.Remedy, "%s", obstacle.Summary)
	}
}

func (v *programVisit) checkNeighbours(edit *register.Edit, review program.Review) {
	if review.DisabledBy != "" {
		v.report(v.trouble(), fmt.Sprintf("remove %q from that file", review.DisabledBy), "%s turns every hook off", edit.Path)
	}
	for _, other := range review.OtherAlerts {
		v.report(Warning, "remove it from "+edit.Path+" if you hear things twice", "%s may alert you too", other)
	}
}

// checkEntries compares a file's entries with what register-hooks would write now.
func (v *programVisit) checkEntries(edit *register.Edit) {
	remedy := v.registerCommand() + " --settings " + plain.Quote(edit.Path)
	programs := edit.Programs()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			v.report(Problem, remedy, "%s names %s, which cannot be run", edit.Path, program)
			v.mendByRegistering(edit.Path)
			return
		}
	}
	if !v.version.Known() || v.target.Hook == "" {
		v.ok("in %s; its events were not checked", edit.Path)
		return
	}
	registered := v.target
	registered.Hook = programs[0]
	changes, err := edit.Register(registered)
	switch {
	case err != nil:
		v.report(Problem, "mend the file", "%s: %v", edit.Path, err)
		return
	case changes.OnlyNarrowed():
		v.report(Warning, remedy, "%s runs the hook for events that it ignores: some of %s", edit.Path, strings.Join(changes.Narrowed, ", "))
	case !changes.None():
		v.report(Problem, remedy, "%s: %s", edit.Path, describe(changes, v.client()))
	case !sameProgram(programs[0], v.target.Hook):
		v.report(Warning, remedy, "%s names %s, of another installation", edit.Path, programs[0])
		return // which of the two is wanted is the user's choice
	default:
		v.ok("in %s", edit.Path)
		return
	}
	v.mendByRegistering(edit.Path)
}

func describe(changes register.Changes, client string) string {
	var parts []string
	add := func(events []string, format string) {
		if len(events) > 0 {
			parts = append(parts, fmt.Sprintf(format, strings.Join(events, ", ")))
		}
	}
	add(changes.Added, client+" also offers %s")
	add(changes.Removed, client+" does not know %s")
	add(changes.Updated, "out of date for this client and config: %s")
	return strings.Join(parts, "; ")
}

func sameProgram(a, b string) bool {
	a, _ = exec.LookPath(a)
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (v *programVisit) mendByRegistering(path string) {
	if v.target.Hook == "" || v.setup.Supported(v.version) != nil {
		return
	}
	v.mend(func() error {
		edit, err := register.Open(v.Dirs, v.adapter, path)
		if err != nil {
			return err
		}
		if _, err := edit.Register(v.target); err != nil {
			return err
		}
		_, err = edit.Save()
		return err
	})
	if last := &v.findings[len(v.findings)-1]; last.Level == Fixed {
		last.Remedy = "restart the agents that are already running"
		if trust := v.setup.Wording().Trust; trust != "" {
			last.Remedy += ". " + trust
		}
	}
}

func (v *visit) checkMultiplexer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var found []string
	for _, program := range []string{"tmux", "zellij"} {
		if version, err := proc.Command(ctx, program, "-V").Output(); err == nil {
			found = append(found, plain.Line(string(version)))
		}
	}
	if len(found) == 0 {
		v.report(Warning, "install tmux, and start agents inside it", "no tmux or zellij runs: wakes will have no screen, and `send` nowhere to type")
		return
	}
	v.ok("%s", strings.Join(found, ", "))
}
