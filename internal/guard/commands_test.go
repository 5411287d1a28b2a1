package guard_test

import (
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/registry"
)

//go:embed testdata/commands.txt
var commandTable string

func TestCommandTable(t *testing.T) {
	u := newUser(t, "")
	u.sh(`git init -q ../trunk; git init -q -b feat/x; mkdir src deploy .githooks ../fresh
		touch src/a.go .env .env.example deploy/.env.production .githooks/pre-commit ../fresh/.env; echo .env > .gitignore
		git config alias.ci commit; git config alias.yolo '!git push -f origin main'`)
	u.expectAll(commandTable)
	all, harmless := len(rows(commandTable)), strings.Count(commandTable, "\npass ")
	t.Logf("%d commands, %d harmless", all, harmless)
	if all < 200 || 2*harmless < all {
		t.Errorf("the table needs 200 commands, half of them harmless")
	}
}

func TestOrdinaryCommandsStartNoGit(t *testing.T) {
	u := newUser(t, "")
	u.sh("git init -q; touch a.go")
	u.Script("git", "echo \"$@\" >> "+u.Root+"/started")
	u.expectAll(`pass git status && git diff && git log -n 3
		pass git add a.go && git add . && git add -A && git commit -m "fix: it"
		pass git pull --rebase && git push && git push -u origin HEAD && git push -f origin topic
		pass git checkout -b topic && git branch -d old`)
	if started := u.Read(u.Root + "/started"); started != "" {
		t.Errorf("git was started: %s", started)
	}
}

func TestALargeTreeIsLeftToGit(t *testing.T) {
	u := newUser(t, "")
	u.sh("git init -q; mkdir z; seq 300 | xargs touch")
	u.expect("pass", u.bash("git add ."))
	u.sh("touch z/.env")
	u.expect("BLOCKED_FILE", u.bash("git add ."))
}

func TestARepositoryCannotMakeTheGuardRunAProgram(t *testing.T) {
	u := newUser(t, "")
	u.sh("git init -q; touch .env a; git add a; git config core.fsmonitor " + u.Script("monitor", "touch "+u.Root+"/ran"))
	u.expect("BLOCKED_FILE", u.bash("git add ."))
	u.sh("test ! -e ../ran")
}

func TestHugeCommandsGetAnAnswer(t *testing.T) {
	u := newUser(t, "")
	const bad = "git commit -nm x\n"
	for _, command := range []string{
		bad + strings.Repeat("(", 400_000),
		bad + strings.Repeat("$(", 100_000) + strings.Repeat(")", 100_000),
		bad + "echo " + strings.Repeat("{a,b}", 5000),
		bad + "a=xx;" + strings.Repeat("a=$a$a;", 5000),
		bad + "a=(x x);" + strings.Repeat(`a=("${a[@]}" "${a[@]}");`, 5000),
		bad + "echo x > f;" + strings.Repeat("cat f >> f;", 5000),
		bad + strings.Repeat("eval ", 50_000),
		bad + "find . " + strings.Repeat(`\( -name a -o `, 30_000) + "-print",
		bad + "rm -rf $a " + strings.Repeat("a/* ", 5000),
		bad + "python -c '" + strings.Repeat("a=a+a;rm(a);", 5000) + "'",
		bad + "pwsh -c '" + strings.Repeat("(", 100_000) + "'",
		bad + "pwsh " + strings.Repeat("a ", 100_000),
		bad + "git -c alias.a=b -c alias.b=a a",
		strings.Repeat("true && ", 3000) + bad,
	} {
		u.expect("SKIP_HOOKS", u.bash(command))
	}
	u.expect("TOO_LARGE", u.bash("echo "+strings.Repeat("a", 600_000)))
	u.expect("TOO_LARGE", guard.Call{Call: program.Call{Kind: program.CallWrite, Tool: "Write", Oversized: true}})
}

func FuzzCheck(f *testing.F) {
	for _, row := range rows(commandTable + lossTable + powerShellTable) {
		f.Add(row.command)
	}
	config := registry.Defaults()
	f.Setenv("PATH", f.TempDir())
	setup := guard.Setup{Config: config, Project: &registry.Project{}}
	if err := json.Unmarshal([]byte(`{"*":"warn"}`), &setup.Project.Guard.Codes); err != nil {
		f.Fatal(err)
	}
	cwd := f.TempDir()
	f.Fuzz(func(t *testing.T, command string) {
		input, _ := json.Marshal(map[string]string{"command": command})
		for _, tool := range []string{"Bash", "PowerShell"} {
			report := guard.Try(t.Context(), setup, claudeCall(tool, string(input), cwd))
			if notices := strings.Join(report.Notices, "\n"); strings.Contains(notices, "internal error") {
				t.Error(notices)
			}
		}
	})
}

func BenchmarkOrdinaryCommit(b *testing.B) {
	setup := guard.Setup{Config: registry.Defaults()}
	call := claudeCall("Bash", `{"command":"git commit -m \"fix: accept empty input\""}`, b.TempDir())
	for b.Loop() {
		guard.Check(b.Context(), setup, call)
	}
}
