//go:build unix

package command

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// deliver has a state folder without a spool, so that the input goes through the overflow folder.
func deliver(t *testing.T, response string, argv ...string) delivery.Result {
	t.Setenv("HOME", t.TempDir())
	dirs := paths.Dirs{State: t.TempDir()}
	c := (&config{Command: argv}).New(delivery.Setup{Dirs: dirs})
	w := wake.Wake{ID: "ID", Trigger: wake.TriggerResponseComplete, Response: response, Session: wake.Session{AgentID: "$(x) {id}"}}
	m := delivery.Message{Wake: w}
	m.Origin.Settings.TranscriptExtractChars = 1 << 20
	result := c.Deliver(t.Context(), m)
	if err := os.Remove(dirs.Overflow()); err != nil {
		t.Errorf("a file is left: %v", err)
	}
	return result
}

func TestAnyTextFitsAnArgument(t *testing.T) {
	file := t.TempDir() + "/arguments"
	result := deliver(t, "a\x00b `x` {id}"+strings.Repeat("é", 200_000), "sh", "-c", `printf "%s|" "$@" >"$0"`, file, "{id}", "{agent_id}", "{message}")
	written, _ := os.ReadFile(file)
	if out := string(written); result.Outcome != delivery.Done || !strings.HasPrefix(out, "ID|$(x) {id}|[SESSION") || !strings.Contains(out, "ab `x` {id}é") {
		t.Errorf("%s: %.300s", result.Detail, out)
	}
}

func TestAFailureGivesItsLastLine(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3", 12)
	result := deliver(t, "", "sh", "-c", `echo first >&2; echo "bad token $0" >&2; exit 3`, secret)
	if result.Outcome != delivery.Again || !strings.HasPrefix(result.Detail, "exit status 3: bad token") || strings.Contains(result.Detail, secret) {
		t.Errorf("%+v", result)
	}
	if result := deliver(t, "", "/no/such/program"); result.Outcome != delivery.Again || !strings.Contains(result.Detail, "/no/such/program") {
		t.Errorf("%+v", result)
	}
}

func TestDecision(t *testing.T) {
	const block = `{"decision":"block","reason":"go on"}`
	for output, want := range map[string]bool{
		block: true, "I think so.\r\n" + block + "\r\n": true, "So:\n```json\n" + block + "\n```\n": true, "```\n" + block + "\n```": true,
		"": false, block + "\nis what the agent wrote.": false, `{"decision":"block","reason":" "}`: false, `{"decision":"allow","reason":"go on"}`: false,
	} {
		reason := deliver(t, "", "printf", "%s", output).Instruction
		if found := reason != ""; found != want || found && reason != "go on" {
			t.Errorf("%q: %q", output, reason)
		}
	}
}

func TestAScriptFromWindowsIsNamedAsTheCause(t *testing.T) {
	h := testrig.NewBareHome(t)
	marked := h.Write(h.Dir+"/marked", "\ufeff#!/bin/sh\n")
	if err := os.Chmod(marked, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		argv []string
		want string
	}{
		{[]string{h.Write(h.Dir+"/direct", "#!/bin/sh\r\ntrue\r\n")}, "CRLF"},
		{[]string{h.Write(h.Dir+"/by-env", "#!/usr/bin/env sh\r\ntrue\r\n")}, "CRLF"},
		{[]string{"sh", h.Write(h.Dir+"/given", "true\r\n")}, "CRLF"},
		{[]string{marked}, "byte order mark"},
	} {
		result, findings := deliver(t, "", c.argv...), destination{argv: c.argv}.Examine(t.Context(), nil)
		if !strings.Contains(result.Detail, c.want) || len(findings) != 1 || !strings.Contains(findings[0].Summary, c.want) {
			t.Errorf("%q: %+v, and for doctor %+v", c.argv, result, findings)
		}
	}
}

func TestAProgramIsAskedToEndBeforeItIsKilled(t *testing.T) {
	h := testrig.NewBareHome(t)
	t.Setenv("HOME", h.Dir)
	script := h.Script("boss", "trap 'echo asked >ended' TERM; echo >began; while :; do sleep 0.05; done")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	results := make(chan delivery.Result, 1)
	go func() {
		results <- destination{delivery.Setup{Dirs: h.Dirs, Relay: keeper{}}, []string{script}}.Deliver(ctx, delivery.Message{})
	}()
	testrig.Eventually(t, "the start", func() bool { return h.Read(h.Dir+"/began") != "" })
	stop()
	if result := <-results; result.Outcome != delivery.Again || h.Read(h.Dir+"/ended") != "asked\n" {
		t.Errorf("%+v, and it noted %q", result, h.Read(h.Dir+"/ended"))
	}
}

// keeper is a relay that is being stopped.
type keeper struct{ delivery.Relay }

func (keeper) Keep(task func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	stop()
	task(ctx)
}
