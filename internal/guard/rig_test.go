package guard_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
)

const token = "ghp_" + "k3J9sLq0Zr7TbV2m" + "Xc5NwE8yHd1UaF4gPo6i"

// user is a scratch user with the guard on, whose environment this process takes.
type user struct {
	*testrig.Home
	t *testing.T
}

// newUser takes settings that follow `enabled = true` in [guard].
func newUser(t *testing.T, settings string) user {
	u := user{testrig.NewBareHome(t), t}
	u.Config("[guard]\nenabled = true\ntimeout = \"1m\"\n" + settings)
	u.Write(u.Dir+"/.gitconfig", "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n")
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", u.Dir)
	t.Setenv("PATH", u.Path+":/usr/local/bin:/usr/bin:/bin")
	return u
}

func (u user) sh(script string) {
	u.t.Helper()
	if result := u.Exec(u.Command("sh", "-ec", script)); result.Code != 0 {
		u.t.Fatalf("%s: %+v", script, result)
	}
}

func (u user) setup() guard.Setup {
	s := guard.Setup{Dirs: u.Dirs, Log: logfile.Log{Path: u.Dirs.Log(), Source: "test"}}
	s.Config, s.ConfigErr = registry.Load(u.Dirs.ConfigFile())
	s.Project, s.ProjectErr = registry.LoadProject(u.Project)
	return s
}

func (u user) call(tool string, pairs ...string) guard.Call {
	input := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		input[pair[0]] = pair[1]
	}
	data, _ := json.Marshal(input)
	return claudeCall(tool, string(data), u.Project)
}

// claudeCall is a call as the hook passes it on from Claude Code.
func claudeCall(tool, input, cwd string) guard.Call {
	call := program.Call{Kind: claude.KindOf(tool), Tool: tool, Input: input}
	return guard.Call{Call: call, Effect: claude.EffectOf(call), Cwd: cwd, SessionID: "s1"}
}

func (u user) bash(command string) guard.Call { return u.call("Bash", "command", command) }

func (u user) write(name, content string) guard.Call {
	return u.call("Write", "file_path", u.Project+"/"+name, "content", content)
}

func (u user) edit(name, old, new string) guard.Call {
	return u.call("Edit", "file_path", u.Project+"/"+name, "old_string", old, "new_string", new)
}

func (u user) check(call guard.Call) guard.Verdict {
	return guard.Check(u.t.Context(), u.setup(), call)
}

// expect takes "pass", the codes denied or, when none is, ~CODE for each warning. It allows no notice.
func (u user) expect(want string, call guard.Call) {
	u.t.Helper()
	report := guard.Try(u.t.Context(), u.setup(), call)
	if got := summary(report); got != want || len(report.Notices) > 0 {
		u.t.Errorf("%.300s\nwant %s, got %s: %+v", call.Input, want, got, report)
	}
}

func summary(report guard.Report) string {
	var codes []string
	for _, finding := range report.Findings {
		if finding.Level == "deny" {
			codes = append(codes, finding.Code)
		} else if !report.Denied() {
			codes = append(codes, "~"+finding.Code)
		}
	}
	if len(codes) == 0 {
		return "pass"
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), ",")
}

type row struct{ want, command string }

func rows(table string) []row {
	var all []row
	for line := range strings.Lines(table) {
		if want, command, ok := strings.Cut(strings.TrimSpace(line), " "); ok && want != "#" {
			all = append(all, row{want, strings.NewReplacer("⏎", "\n", "{token}", token).Replace(command)})
		}
	}
	return all
}

func (u user) expectAll(table string) {
	u.t.Helper()
	for _, row := range rows(table) {
		u.expect(row.want, u.bash(row.command))
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}
