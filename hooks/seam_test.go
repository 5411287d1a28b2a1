package hooks_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wakerelay/wakerelay/hooks"
	"github.com/wakerelay/wakerelay/internal/frontend/cli"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// TestMain lets this test program stand in for the two in cmd/, with one more adapter in their list.
func TestMain(m *testing.M) {
	programs := program.List{claude.Adapter(), quill}
	switch args := os.Args[1:]; {
	case slices.Contains(args, "--program"):
		hooks.Run(programs, args, os.Stdin, os.Stdout)
	case slices.Contains(args, "serve"):
		dirs, _ := paths.FromEnv()
		app := cli.App{Dirs: dirs, Programs: programs, Out: os.Stdout, Err: os.Stderr}
		os.Exit(app.Run(context.Background(), args))
	default:
		m.Run()
	}
}

func TestAMadeUpProgramPassesThroughTheHookAndTheRelay(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Config("[guard]\nenabled = true\n")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	relay := h.Command(self, "serve", "--stay")
	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Must("stop"); _ = relay.Wait() })
	testrig.Eventually(t, "the relay", func() bool { _, err := os.Stat(h.Dirs.Socket()); return err == nil })
	fire := func(line string) string {
		hook := h.Command(self, "--program", "quill")
		hook.Stdin = strings.NewReader(line + "&scroll=one\n")
		return h.Exec(hook).Stdout
	}

	if said := fire("intend sh=git+push+--force+origin+main"); !strings.HasPrefix(said, "NAY ") || !strings.Contains(said, "FORCE_PUSH") {
		t.Errorf("the guard said %q", said)
	}
	if w := h.Next(wake.TriggerGuardDenied); w.Tool.Name != "sh" || !slices.Contains(w.Tool.Codes, "FORCE_PUSH") {
		t.Errorf("the denial: %+v", w.Tool)
	}

	var agent sync.WaitGroup
	agent.Go(func() {
		if said := fire("intend sh=make") + fire("beg sh=make"); said != "AYE" {
			t.Errorf("the waiting hook said %q", said)
		}
		fire("did sh=make")
	})
	asked := h.Next(wake.TriggerPermission)
	if subject, _ := asked.Prompt.Subject(); subject != "make" || asked.State != wake.StatePermission {
		t.Errorf("the permission: %+v", asked)
	}
	h.Must("answer", asked.ID, "--allow")
	agent.Wait()

	fire("rest said=All+is+built.")
	done := h.Next(wake.TriggerResponseComplete)
	if done.Response != "All is built." || done.Session.Program != "quill" || done.State != wake.StateIdle || done.Session.Handle != asked.Session.Handle {
		t.Errorf("the finished turn: %+v", done)
	}
	if pid := h.Status().RelayPID; pid != relay.Process.Pid {
		t.Errorf("relay %d took over from the one that knows the program", pid)
	}
}

func TestAnUnknownProgramIsLoggedAndNotReadAsAnother(t *testing.T) {
	s := newSession(t)
	hook := s.Command("wakerelay-hook", "--program", "quill")
	hook.Stdin = strings.NewReader(s.payload("Stop", fields{"last_assistant_message": "Done."}))
	if result := s.Exec(hook); result != (testrig.Result{}) || !strings.Contains(s.Read(s.Dirs.Log()), "--program") || len(s.Wakes()) != 0 {
		t.Errorf("%+v, and the log has %q", result, s.Read(s.Dirs.Log()))
	}
}
