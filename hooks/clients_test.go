package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// inClient is the same session in a running process of its own.
func (s *session) inClient() *session {
	client := *s
	client.env = []string{fmt.Sprint("CLAUDE_PID=", s.StartDaemon(s.Command("sleep", "600")).Process.Pid)}
	return &client
}

func TestTwoClientsOfOneSessionRememberApart(t *testing.T) {
	s := newSession(t)
	first, second := s.inClient(), s.inClient()
	read := fields{"tool_name": "Read", "tool_use_id": "call"}
	first.fire("PostToolUse", read)
	first.fire("PermissionRequest", fields{"tool_name": "Bash", "tool_input": fields{"command": "make"}})
	second.fire("PostToolUse", read)
	second.fire("SessionEnd", nil)
	equal(t, "the first client's prompt is settled", s.Show(s.Wakes()[1].ID).Settled != nil, false)
	first.fire("PostToolUse", read)
	first.fire("SessionEnd", nil)
	wakes := s.expect("tool_used working", "permission_prompt permission_prompt", "tool_used working", "session_end terminated", "session_end terminated")
	equal(t, "the first client's reads", wakes[4].Activity.Reads, 1)
}

func TestStateThatNamesNoClientCarriesOn(t *testing.T) {
	s := newSession(t).inClient()
	s.fire("Stop", stop("p1", "Done."))
	stored, _ := filepath.Glob(s.Dirs.Sessions() + "/*.json")
	s.Write(stored[0], regexp.MustCompile(`"client":\{[^}]*\},`).ReplaceAllString(s.Read(stored[0]), ""))
	s.fire("Stop", stop("p1", "Done."))
	s.expect("response_complete idle Done.")
}

func TestAFormIsSettledWhileItsToolWorksOn(t *testing.T) {
	s := newSession(t)
	for action, want := range map[string]string{"accept": "the keyboard (answered)", "cancel": "the keyboard (dismissed)"} {
		s.fire("UserPromptSubmit", fields{"prompt": action})
		s.fire("Notification", fields{"notification_type": "elicitation_dialog", "message": "Input is needed"})
		form := s.Next(wake.TriggerPermission)
		s.fire("Notification", fields{"notification_type": "elicitation_response", "message": `Elicitation response for server "forms": ` + action})
		equal(t, "state", s.Status().Agents[0].State, wake.StateWorking)
		equal(t, "settled by", s.Show(form.ID).Settled.By, want)
	}
}

func TestAStartingAgentLearnsOfObstacles(t *testing.T) {
	s := newSession(t)
	start := s.payload("SessionStart", fields{"source": "startup"})
	told := func(notice, want string) {
		t.Helper()
		if !strings.Contains(notice, want) {
			t.Errorf("the agent is told %q, want %q", notice, want)
		}
	}
	equal(t, "the notice when all is well", s.Hook(start), "")
	s.Config("[destinations.team]\ntype = \"webhook\"\nurl = 7\n")
	told(s.Hook(start), "config has a mistake")

	s.Config("")
	defer s.HoldRelay()()
	journal := []byte(s.Read(s.Dirs.Journal()))
	const userVersion = 63
	journal[userVersion] = 200
	s.Write(s.Dirs.Journal(), string(journal))
	told(s.Hook(start), "upgrade it")

	alone := s.Write(s.Root+"/alone/wakerelay-hook", s.Read(s.Output("sh", "-c", "command -v wakerelay-hook")))
	equal(t, "chmod", os.Chmod(alone, 0o700), nil)
	cmd := s.Command(alone)
	cmd.Stdin = strings.NewReader(start)
	told(s.Exec(cmd).Stdout, s.Root+"/alone/wakerelay is missing")
}

func TestAHugeQuestionIsCutAndAnswered(t *testing.T) {
	s := newSession(t)
	question, label := strings.Repeat("which? ", 10<<20/7), strings.Repeat("alike ", 300)
	input := fields{"questions": []fields{{"question": question, "options": []fields{{"label": label + "one", "description": question[:1<<20]}, {"label": label + "two"}}}}}
	hook := s.start("PermissionRequest", fields{"tool_name": "AskUserQuestion", "tool_input": input})
	w := s.Next(wake.TriggerQuestion)
	equal(t, "truncated", w.Prompt.Truncated, true)
	equal(t, "the wake is small", len(s.Must("show", w.ID, "--json")) < 100<<10, true)

	answered := make(chan testrig.Result)
	go func() { answered <- s.Run("answer", w.ID, "--reply", "2") }()
	equal(t, "the agent gets the whole question and label", strings.Contains(s.end(hook), `{"`+question+`":"`+label+`two"}`), true)
	input["answers"] = fields{question: label + "two"}
	s.fire("PostToolUse", fields{"tool_name": "AskUserQuestion", "tool_input": input, "tool_response": input})
	equal(t, "the answer is taken for another", strings.Contains((<-answered).Stderr, "answered first"), false)
	equal(t, "the chosen label", s.Next(wake.TriggerQuestionAnswered).Answers[0].Answer, w.Prompt.Questions[0].Options[1].Label)
}

func TestBackgroundTasksAreBounded(t *testing.T) {
	s := newSession(t)
	tasks := []fields{{"type": "shell", "description": strings.Repeat("long ", 50_000)}}
	for range 1000 {
		tasks = append(tasks, fields{"type": "shell"})
	}
	s.fire("Stop", fields{"last_assistant_message": "Started.", "background_tasks": append(tasks, fields{"type": "workflow"})})
	w := s.expect("response_complete working Started.")[0]
	equal(t, "tasks and the first one's size", fmt.Sprint(len(w.BackgroundTasks), len(w.BackgroundTasks[0].Description)), "100 1024")
}

func TestAFrequentEventFollowsAChangeOfTheConfig(t *testing.T) {
	s := newSession(t).inClient()
	for i, name := range []string{"first", "first", "later"} {
		if i != 1 {
			s.Config(fmt.Sprintf("[[agents]]\nagent_id = %q\nfolder = %q\n", name, s.Project))
		}
		release := s.HoldRelay()
		s.fire("PostToolUse", fields{"tool_name": "Read", "tool_use_id": fmt.Sprint(i)})
		stored := spool.List(s.Dirs)
		event, err := spool.Load(stored[len(stored)-1])
		if release(); err != nil || event.Wake.Session.AgentID != name || event.Origin.Settings != registry.DefaultSettings() {
			t.Errorf("event %d: %+v, %v", i, event, err)
		}
	}
}
