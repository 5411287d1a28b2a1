package testrig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Client is a version of Claude Code, as .ci/install names its folder.
type Client string

// The two versions under test.
const (
	Current Client = "claude-current"
	Old     Client = "claude-old"
)

// InstallClaude puts a client on PATH as `claude`, set up for the scripted model and past its first-run screens.
func (h *Home) InstallClaude(client Client) {
	h.T.Helper()
	if testing.Short() {
		h.T.Skip("-short leaves out the real programs")
	}
	packages := filepath.Join(tools, string(client), "node_modules", "@anthropic-ai")
	pattern, runner := "claude-code-*/claude", ""
	if client == Old {
		pattern, runner = "claude-code/cli.js", plain.Quote(Need(h.T, "node"))
	}
	found, _ := filepath.Glob(filepath.Join(packages, pattern))
	if len(found) == 0 {
		missing(h.T, "Claude Code ("+string(client)+")")
	}
	const key = "sk-ant-scripted-model-placeholder"
	h.Script("claude", fmt.Sprintf(`export ANTHROPIC_BASE_URL=%s ANTHROPIC_API_KEY=%s CLAUDE_CODE_MAX_RETRIES=0 IS_SANDBOX=1
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1
exec %s %s "$@"`, h.Model().URL, key, runner, plain.Quote(found[0])))
	h.Write(h.Project+"/README.md", "# Demo\n")
	h.check(os.MkdirAll(h.Dir+"/.claude", 0o700))
	h.Write(h.Dir+"/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark","bypassPermissionsModeAccepted":true,
"customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`, key[len(key)-20:], h.Project))
}

// Tmux runs a command on this user's private server.
func (h *Home) Tmux(args ...string) string {
	h.T.Helper()
	result := h.Exec(h.Command(Need(h.T, "tmux"), append([]string{"-u", "-f", "/dev/null"}, args...)...))
	if result.Code != 0 {
		h.T.Fatalf("tmux %q: %+v", args, result)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Pane is a tmux pane of a test.
type Pane struct {
	home *Home
	ID   string
	// PID is the program that was started in it.
	PID int
	// Env is TMUX and TMUX_PANE, for a hook that acts as if it ran there.
	Env []string
}

// StartPane runs a program in a new 120x40 session. Its screen is logged if the test fails.
func (h *Home) StartPane(session string, argv ...string) Pane {
	h.T.Helper()
	fields := strings.Fields(h.Tmux(append([]string{
		"new-session", "-d", "-s", session, "-x", "120", "-y", "40", "-c", h.Project,
		"-P", "-F", "#{pane_id} #{pane_pid} #{socket_path},#{pid},0", "env",
	}, argv...)...))
	pane := Pane{home: h, ID: fields[0], Env: []string{"TMUX=" + fields[2], "TMUX_PANE=" + fields[0]}}
	pane.PID, _ = strconv.Atoi(fields[1])
	h.T.Cleanup(func() {
		if h.T.Failed() {
			h.T.Logf("screen of %s:\n%s", session, pane.Screen())
		}
	})
	return pane
}

// StartClaude starts the installed client, with dialogs unless args name another permission mode, and waits for its prompt.
func (h *Home) StartClaude(session string, args ...string) Pane {
	h.T.Helper()
	pane := h.StartPane(session, append([]string{"claude", "--permission-mode", "default"}, args...)...)
	pane.Await("❯")
	return pane
}

// Screen is the visible text, or "" once the pane has gone.
func (p Pane) Screen() string {
	return p.home.Exec(p.home.Command("tmux", "-u", "capture-pane", "-p", "-t", p.ID)).Stdout
}

// Await waits until the screen shows text.
func (p Pane) Await(text string) {
	p.home.T.Helper()
	Eventually(p.home.T, fmt.Sprintf("%q on the screen", text), func() bool { return strings.Contains(p.Screen(), text) })
}

// Press sends keys by their tmux names, as a person at the keyboard would.
func (p Pane) Press(keys ...string) {
	p.home.T.Helper()
	p.home.Tmux(append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Choose presses key in the dialog that shows text, until that has gone: a dialog ignores keys in its first moments.
func (p Pane) Choose(text, key string) {
	p.home.T.Helper()
	p.Await(text)
	var pressed time.Time
	Eventually(p.home.T, "the dialog to take "+key, func() bool {
		if !strings.Contains(p.Screen(), text) {
			return true
		}
		if time.Since(pressed) > 1500*time.Millisecond {
			p.Press(key)
			pressed = time.Now()
		}
		return false
	})
}

// Draft types one short line into Claude Code's input, and leaves it there.
func (p Pane) Draft(text string) {
	p.home.T.Helper()
	p.Press("-l", "--", text)
	p.Await("❯\u00a0" + text)
}

// Say types one short line, such as "play:ask", and submits it.
func (p Pane) Say(text string) {
	p.home.T.Helper()
	p.Draft(text)
	p.Press("Enter")
}

// SayUnhurried is Say with a model that replies only once the client has drawn the prompt, as any real model does.
// The old client records a prompt when it draws it, and on a busy machine a scripted answer can overtake that.
func (p Pane) SayUnhurried(text string) {
	p.home.T.Helper()
	model := p.home.Model()
	model.paused.Lock()
	defer model.paused.Unlock()
	if p.Say(text); !strings.HasPrefix(text, "/") {
		// The client shows a passing copy of the prompt before it has drawn the conversation, so only the record tells.
		Eventually(p.home.T, "the prompt's record", func() bool {
			transcripts, _ := filepath.Glob(p.home.Dir + "/.claude/projects/*/*.jsonl")
			return slices.ContainsFunc(transcripts, func(path string) bool { return strings.Contains(p.home.Read(path), text) })
		})
		p.Await("❯ " + text)
	}
}
