// Package register puts wakerelay-hook into Claude Code's settings, and takes it out again.
package register

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

// Version is a version of Claude Code. The zero value is an unknown one, which gets only what Oldest accepts.
type Version [3]int

var (
	// Oldest is the first version in which a PreToolUse hook leaves the answers to a question alone.
	Oldest = Version{2, 0, 76}
	// execForm is the first version that starts a hook with "args" directly, without a shell.
	execForm = Version{2, 1, 139}
)

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// Known is false for the zero value.
func (v Version) Known() bool { return v != Version{} }

func (v Version) atLeast(other Version) bool { return slices.Compare(v[:], other[:]) >= 0 }

// Supported fails for a version that is known to be too old.
func (v Version) Supported() error {
	if v.Known() && !v.atLeast(Oldest) {
		return fmt.Errorf("hooks can erase the answers to a question in Claude Code %s: upgrade it to %s or newer", v, Oldest)
	}
	return nil
}

// ClientVersion asks the claude on PATH.
func ClientVersion(ctx context.Context) (Version, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := proc.Command(ctx, "claude", "--version").Output()
	if err != nil {
		return Version{}, fmt.Errorf("`claude --version`: %w", err)
	}
	return parseVersion(string(output))
}

// parseVersion prefers the line that names the client: a version manager may print its own first.
func parseVersion(output string) (Version, error) {
	var found Version
	for line := range strings.Lines(output) {
		var v Version
		if _, err := fmt.Sscanf(line, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
			continue
		}
		if found = v; strings.Contains(line, "Claude Code") {
			break
		}
	}
	if !found.Known() {
		return found, fmt.Errorf("`claude --version` printed no version: %q", plain.Clip(plain.Line(output), 80))
	}
	return found, nil
}

// event is a hook event that wakerelay-hook handles.
type event struct {
	name    string
	matcher string
	timeout time.Duration
	// since is zero for an event that Oldest knows. Before 2.1.101 an unknown event voids the whole file.
	since Version
}

// events lists what a client accepts. guardTools are the tools that the guard checks, "*" meaning all.
func events(client Version, guardTools []string) []event {
	const brief = 30 * time.Second
	tools := strings.Join(append([]string{"AskUserQuestion", "ExitPlanMode"}, guardTools...), "|")
	if slices.Contains(guardTools, "*") {
		tools = "*"
	}
	return slices.DeleteFunc([]event{
		{name: "SessionStart", timeout: brief},
		{name: "UserPromptSubmit", timeout: brief},
		// Longer than the hook lets the guard take: the client allows a call whose hook timed out.
		{name: "PreToolUse", matcher: tools, timeout: 90 * time.Second},
		{name: "PermissionRequest", matcher: "*", timeout: 24 * time.Hour},
		{name: "PermissionDenied", matcher: "*", timeout: brief, since: Version{2, 1, 89}},
		{name: "PostToolUse", matcher: "*", timeout: brief},
		{name: "PostToolUseFailure", matcher: "*", timeout: brief},
		{name: "Notification", timeout: brief},
		{name: "Stop", timeout: registry.MaxDecisionTimeout + time.Minute},
		{name: "StopFailure", timeout: brief, since: Version{2, 1, 78}},
		// Newer than 2.1.240; this is the first version in which it was seen.
		{name: "Interrupt", timeout: brief, since: Version{2, 1, 358}},
		{name: "SubagentStop", timeout: brief},
		{name: "PreCompact", timeout: brief},
		{name: "PostCompact", timeout: brief, since: Version{2, 1, 76}},
		{name: "SessionEnd", timeout: brief},
	}, func(e event) bool { return !client.atLeast(e.since) })
}

// hookPath is the hook that belongs to this program, by the name most likely to outlast an upgrade:
// package managers keep a link on PATH, and delete the versioned folder behind it.
func hookPath() (string, error) {
	beside, err := install.Beside(install.Hook)
	if err != nil {
		return "", err
	}
	hook, err := os.Stat(beside)
	if err != nil {
		return "", fmt.Errorf("%s must be installed beside %s: %w", install.Hook, install.CLI, err)
	}
	invoked, _ := exec.LookPath(os.Args[0])
	for _, dir := range append([]string{filepath.Dir(invoked)}, filepath.SplitList(os.Getenv("PATH"))...) {
		link := filepath.Join(dir, filepath.Base(beside))
		if info, err := os.Stat(link); err == nil && filepath.IsAbs(link) && os.SameFile(info, hook) {
			return link, nil
		}
	}
	return beside, nil
}
