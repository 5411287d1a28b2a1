package program_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

// neutral are the folders that must work for any program.
var neutral = []string{"relay", "hooks", "pane", "delivery", "focus", "transcript"}

// dependencies lists all that the packages import, directly or not.
func dependencies(t *testing.T, pattern string) []string {
	t.Helper()
	list := exec.Command("go", "list", "-deps", pattern)
	list.Dir = root
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pattern, err)
	}
	return strings.Fields(string(output))
}

func TestNeutralFoldersImportNoAdapter(t *testing.T) {
	for _, folder := range neutral {
		for _, imported := range dependencies(t, "./"+folder+"/...") {
			if strings.Contains(imported, "/internal/program/") {
				t.Errorf("%s/ depends on %s", folder, imported)
			}
		}
	}
}

func TestTheHookLinksNoSetUpAndNoNetworkCode(t *testing.T) {
	for _, imported := range dependencies(t, "./cmd/wakerelay-hook") {
		if imported == "net" || imported == "database/sql" || strings.Contains(imported, "/setup") {
			t.Errorf("the hook depends on %s", imported)
		}
	}
}

// programWords finds the programs' names for events and tools. Those that are also ordinary words count only as whole strings.
var programWords = regexp.MustCompile(`\b(SessionStart|SessionEnd|UserPromptSubmit|PermissionRequest|PermissionDenied|StopFailure|` +
	`SubagentStart|SubagentStop|PreCompact|PostCompact|AskUserQuestion|ExitPlanMode|Bash|MultiEdit|NotebookEdit|WebFetch|WebSearch|TodoWrite|` +
	`PostModelRequest|apply_patch|request_user_input|BeforeAgent|AfterAgent|BeforeTool|AfterTool|PreCompress|run_shell_command|exit_plan_mode)\b|` +
	`PreToolUse|PostToolUse|StopHook|hook_event_name|CLAUDE_(CODE|PID|HOOK|PROJECT)|` +
	`"(Stop|Interrupt|Notification|Read|Write|Edit|Grep|Glob|Task|PowerShell)"`)

func TestNeutralFoldersSpellNoProgramsEventsOrTools(t *testing.T) {
	for _, folder := range neutral {
		err := filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			if words := programWords.FindAll(source, -1); words != nil {
				t.Errorf("%s spells %q", path, words)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
