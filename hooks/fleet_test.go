package hooks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestTheEnvironmentNamesAnAgentAndPicksItsEntry(t *testing.T) {
	s := newSession(t)
	s.Config("[[agents]]\nagent_id = \"any\"\nfolder = \"/*\"\n[[agents]]\nagent_id = \"api\"\nenabled = false\n")
	for i, c := range []struct{ name, want, notRouted string }{
		{"api", "api", "the agent is not enabled"}, {"web", "web", ""}, {"", "any", ""}, {"two words", "any", ""},
	} {
		s.id, s.env = fmt.Sprint("session", i), []string{"WAKERELAY_AGENT=" + c.name}
		greeting := s.fire("SessionStart", fields{"source": "startup"})
		equal(t, "told of an unusable name", strings.Contains(greeting, "WAKERELAY_AGENT"), c.name == "two words")
		s.fire("Stop", stop("1", "Done."))
		w := s.Wakes()[2*i+1]
		equal(t, "agent_id", w.Session.AgentID, c.want)
		equal(t, "not routed", s.Show(w.ID).NotRouted, c.notRouted)
	}
}

func TestTheRelayDoesNotInheritAnAgentsName(t *testing.T) {
	s := newSession(t)
	script := s.Script("boss", fmt.Sprintf(`echo "[$WAKERELAY_AGENT]" >%q`, s.Root+"/seen"))
	s.Config(fmt.Sprintf("[destinations.boss]\ntype = \"command\"\ncommand = [%q]\n", script))
	s.env = []string{"WAKERELAY_AGENT=api"}
	s.fire("Stop", stop("1", "Done."))
	testrig.Eventually(t, "the command", func() bool { return s.Read(s.Root+"/seen") != "" })
	equal(t, "the command's WAKERELAY_AGENT", s.Read(s.Root+"/seen"), "[]\n")
}

func TestAWakeHasItsWindowItsFolderAndItsTask(t *testing.T) {
	s := newSession(t)
	pane := s.StartPane("night shift", "cat")
	s.Exec(s.Command("tmux", "rename-window", "-t", pane.ID, "api: v2"))
	s.env = pane.Env
	key := "ghp_" + strings.Repeat("a1B2", 9)
	s.fire("UserPromptSubmit", fields{"prompt": "\n\n<pasted_content id=\"e17f\">\nUse " + key + "\n</pasted_content id=\"e17f\">\n\n" + strings.Repeat("long ", 9000)})
	s.fire("Stop", with(stop("1", "Done."), fields{"cwd": "/elsewhere"}))
	w := s.Wakes()[0]
	equal(t, "place", w.Session.TmuxSessionName+"|"+w.Session.Window+"|"+w.Session.Cwd, "night shift|api: v2|/elsewhere")
	equal(t, "folder", w.Session.Folder, s.Project)
	if !strings.HasPrefix(w.Task, "Use ") || strings.Contains(w.Task, key) || strings.Contains(w.Task, "pasted") || len(w.Task) > 500 {
		t.Errorf("task = %q", w.Task)
	}
}

func TestOnlyACompactionOutsideATurnEndsInAWake(t *testing.T) {
	type event struct {
		name   string
		fields fields
	}
	byHand, byItself := event{"PreCompact", fields{"trigger": "manual"}}, event{"PreCompact", fields{"trigger": "auto"}}
	start, end := event{"SessionStart", fields{"source": "compact"}}, event{"PostCompact", nil}
	prompt := event{"UserPromptSubmit", fields{"prompt": "go on"}}
	for name, c := range map[string]struct {
		events []event
		want   string
	}{
		"the current client":    {[]event{byHand, start, end, end}, "pre_compact working, session_start idle, post_compact idle"},
		"the old client":        {[]event{byHand, start, start}, "pre_compact working, session_start idle, post_compact idle"},
		"in a turn":             {[]event{prompt, byItself, start, end}, "pre_compact working, session_start working"},
		"with a prompt waiting": {[]event{byHand, prompt, start, end}, "pre_compact working, session_start working"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			for _, e := range c.events {
				s.fire(e.name, e.fields)
			}
			s.expect(strings.Split(c.want, ", ")...)
		})
	}
}

func TestAPermissionSaysWhatAlwaysWouldAdd(t *testing.T) {
	s := newSession(t)
	s.fire("PermissionRequest", with(bash("git reset HEAD"), fields{"permission_suggestions": []fields{
		{"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": []fields{{"toolName": "Bash", "ruleContent": "git reset *"}, {"toolName": "WebSearch"}}},
		{"type": "addDirectories", "directories": []string{"/src"}, "destination": "session"},
		{"type": "setMode", "mode": "acceptEdits", "destination": "userSettings"},
		{"type": "new"},
	}}))
	equal(t, "always", fmt.Sprintf("%q", s.Wakes()[0].Prompt.Always), `["Bash(git reset *) in every worktree of this repository" `+
		`"WebSearch in every worktree of this repository" "folder /src in this session" "mode acceptEdits in every project of this user" `+
		`"{\"type\":\"new\"} in an unknown place"]`)
}
