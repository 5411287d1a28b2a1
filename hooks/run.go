// Package hooks is the agent's side: it turns one payload into one stored event, and hands answers back.
// The agent waits for it, so it never talks to a destination, and loads nothing that the event does not use.
package hooks

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
)

// How long each step may take before the hook gives up and lets the agent go on.
const (
	readLimit  = 2 * time.Second
	guardLimit = 50 * time.Second
	workLimit  = 8 * time.Second
)

// hook is one run.
type hook struct {
	*program.Event
	programs program.List
	adapter  program.Adapter
	dirs     paths.Dirs
	log      logfile.Log
	out      io.Writer
	began    time.Time
	limit    *time.Timer
	flags    registry.Overrides
	client   program.Client
	project  *registry.Project
	verdict  guard.Verdict
	// config is nil until userConfig has read it. configStamp is the file's from before that.
	config      *registry.Config
	configStamp string
	// early is the look that was started before the config was read, until an event takes it.
	early *look
	// unannounced is true while the relay has yet to be told of a stored event.
	unannounced bool
	// name is the agent_id that the environment gives, if any.
	name               string
	nameErr, configErr error
}

// Run handles one event of the program that --program names, or else of the first in programs.
// Whatever goes wrong is logged, because exit status 2 would block or loop the agent.
func Run(programs program.List, args []string, in io.Reader, out io.Writer) {
	dirs, err := paths.FromEnv()
	if err != nil {
		fmt.Fprintln(os.Stderr, install.Hook+":", err)
		return
	}
	h := &hook{programs: programs, adapter: programs[0], dirs: dirs, out: out, began: time.Now(), log: logfile.Log{Path: dirs.Log(), Source: "hook"}}
	defer h.survive()
	if len(args) > 0 && !h.parseFlags(args) {
		return
	}
	h.limit = time.AfterFunc(readLimit, func() {
		h.log.Printf("gave up after %s: the input never ended, or the disk hangs", time.Since(h.began).Round(time.Millisecond))
		os.Exit(0)
	})
	defer h.limit.Stop()
	if h.Event, err = h.adapter.Events.Read(&patientReader{Reader: in, limit: h.limit}); err != nil {
		h.log.Printf("%v", err)
		return
	}
	h.handle()
}

func (h *hook) survive() {
	if cause := recover(); cause != nil {
		h.log.Printf("panic: %v %s", cause, debug.Stack())
	}
}

// patientReader counts only the time spent waiting for input against readLimit, and starts afresh while input keeps coming.
// So a huge payload costs no wake, even on a busy machine.
type patientReader struct {
	io.Reader
	limit  *time.Timer
	waited time.Duration
}

func (r *patientReader) Read(buffer []byte) (int, error) {
	r.limit.Reset(readLimit - r.waited)
	defer r.limit.Reset(workLimit)
	began := time.Now()
	n, err := r.Reader.Read(buffer)
	if r.waited += time.Since(began); n == len(buffer) {
		r.waited = 0
	}
	return n, err
}

// parseFlags is false when the arguments asked for help or the version. A bad flag costs no wake.
func (h *hook) parseFlags(args []string) bool {
	flags := flag.NewFlagSet(install.Hook, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	version, help := flags.Bool("version", false, ""), flags.Bool("help", false, "")
	flags.BoolVar(help, "h", false, "")
	h.flags = registry.Overrides{}
	flags.Func("program", "", func(name string) error {
		h.adapter = h.programs.For(name)
		return nil
	})
	usage := "An agent's program runs " + install.Hook + " with an event on stdin; `wakerelay register-hooks` sets that up.\n" +
		"  --program NAME   whose event it is (default " + h.programs[0].Name + ")\nEach of [hook_settings] is also a flag:\n"
	for _, key := range registry.SettingKeys() {
		name := strings.ReplaceAll(key, "_", "-")
		usage += "  --" + name + " VALUE\n"
		flags.Func(name, "", func(text string) error {
			h.flags[key] = registry.Scalar{Text: text}
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		h.log.Printf("%v", err)
	}
	switch {
	case *version:
		fmt.Fprintln(h.out, install.Hook, "version", install.Version)
	case *help:
		fmt.Fprint(h.out, usage)
	}
	return !*version && !*help
}

func (h *hook) handle() {
	off := program.SwitchedOn("WAKERELAY_OFF") || h.Unwatched
	if off && h.Kind != program.CallProposed {
		return
	}
	if h.Cwd == "" {
		h.Cwd, _ = os.Getwd()
	}
	early := !off && h.wantsPane()
	if early {
		h.client = h.adapter.Events.Client(h.Event)
		h.lookEarly()
	}
	h.configure()
	if off || !h.concernsUs() {
		return
	}
	if !early {
		h.client = h.adapter.Events.Client(h.Event)
	}
	defer h.poke()
	if h.client.Headless && program.SwitchedOn("WAKERELAY_CHILD") {
		return
	}
	if h.Kind == program.SessionBegan && h.Cause != spool.Compacted {
		h.greet()
	}
	if own := h.Event; own.Preceding != nil {
		h.Event = own.Preceding
		h.record()
		h.Event = own
	}
	if wait := h.record(); wait != nil {
		h.poke()
		h.await(wait)
	}
	if h.Kind == program.SessionBegan && h.Cause == spool.Compacted {
		h.Kind = program.Compacted // An old client has no event of its own for that.
		h.record()
	}
}

// configure finds the project, and lets the guard speak at once: its verdict must not depend on storing a wake.
func (h *hook) configure() {
	h.configStamp = files.Stamp(h.dirs.ConfigFile())
	h.name, h.nameErr = givenName()
	setup := guard.Setup{Dirs: h.dirs, Log: h.log}
	if setup.Project, setup.ProjectErr = registry.LoadProject(h.Cwd); setup.ProjectErr != nil {
		h.log.Printf("%v", setup.ProjectErr)
	}
	h.project = setup.Project
	if h.Kind != program.CallProposed || !h.adapter.Can.DenyCalls {
		return
	}
	setup.Config = h.userConfig()
	if setup.ConfigErr = h.configErr; guard.Active(setup) {
		h.limit.Reset(guardLimit)
		h.runGuard(setup)
		h.limit.Reset(workLimit)
	}
}

// givenName is empty unless the agent was started with a usable name.
func givenName() (string, error) {
	name := strings.TrimSpace(os.Getenv("WAKERELAY_AGENT"))
	if name == "" {
		return "", nil
	}
	if err := names.Check(name); err != nil {
		return "", err
	}
	return name, nil
}

// reply is true once the program has been told.
func (h *hook) reply(reply program.Reply) bool {
	output, err := h.Render(reply)
	if err == nil && len(output) > 0 {
		_, err = h.out.Write(output)
	}
	if err != nil {
		h.log.Printf("writing to the agent: %v", err)
	}
	return err == nil && len(output) > 0
}
