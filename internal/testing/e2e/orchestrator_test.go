package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// The orchestrator sees nothing but wakes, and does nothing but paste their actions into a shell.
func TestAScriptedOrchestratorLeadsThreeAgents(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	names := []string{"ada", "bob", "cyd"}
	for _, name := range names {
		h.StartPane(name, "claude", "--permission-mode", "default", "play:ask")
	}
	next := map[string]string{"Going with your choice.": "play:permission", "The build step is over.": "play:plan", "The plan step is over.": "wrap up"}
	story := map[string][]string{}
	var acting sync.WaitGroup
	defer acting.Wait()
	for finished := 0; finished < len(names); {
		w := testrig.Decode[wake.Wake](h, h.Must("wait", "--cursor", "boss", "--json", "--timeout", testrig.Patience.String()))
		story[w.Session.AgentID] = append(story[w.Session.AgentID], string(w.Trigger))
		wanted := map[wake.Trigger]string{
			wake.TriggerQuestion: "--reply 2", wake.TriggerPermission: "--allow", wake.TriggerPlanReady: "--allow", wake.TriggerResponseComplete: "type <text>",
		}[w.Trigger]
		if w.Response == "Heard: wrap up" {
			finished++
		} else if wanted != "" {
			action := w.Actions[slices.IndexFunc(w.Actions, func(action string) bool { return strings.HasSuffix(action, wanted) })]
			acting.Go(func() {
				if result := h.Exec(h.Command("sh", "-c", strings.Replace(action, "<text>", "'"+next[w.Response]+"'", 1))); result.Code != 0 {
					t.Errorf("%s: %+v", action, result)
				}
			})
		}
	}
	for _, name := range names {
		equal(t, name, strings.Join(story[name], " "), "ask_user_question ask_user_question_answered response_complete "+
			"permission_prompt response_complete plan_ready response_complete response_complete")
	}
	equal(t, "the plan was approved", h.Model().Heard("approved your plan"), true)
}

func TestAnOrchestratorInAPane(t *testing.T) {
	s := newStage(t, testrig.Current, "[destinations.chief]\ntype = \"pane\"\ntarget = \"chief\"\n")
	chief := s.StartClaude("chief")
	chief.Draft("half a thought")
	var ids []string
	for _, text := range []string{"one", "two"} {
		s.Must("send", "warden-main", "type", text)
		ids = append(ids, s.ExpectResponse("Heard: "+text).ID)
	}
	testrig.Eventually(t, "the draft to be given as the reason", func() bool {
		return strings.Contains(fmt.Sprint(s.Show(ids[0]).Deliveries), "draft")
	})
	s.Refused("draft", "send", "chief", "type", "hello")
	chief.Press("C-u")
	own := s.Expect(conformance.Done)
	equal(t, "who finished", own.Session.AgentID, "chief")
	equal(t, "both wakes were heard", s.Model().Heard("wake_id: "+ids[0]) && s.Model().Heard("wake_id: "+ids[1]), true)
	equal(t, "its own wake", s.Show(own.ID).Deliveries[1].Detail, "it is the orchestrator's own wake")
	s.finish()
	testrig.Eventually(t, "the session's end to reach it", func() bool { return s.Model().Heard("type: session_end") })
}

func TestHeadlessRuns(t *testing.T) {
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			s := newStage(t, client, "[destinations.claude]\ntype = \"command\"\ncommand = [\"claude\", \"-p\"]\ntriggers = [\"session_end\"]\nagents = [\"warden-main\"]\n",
				"--allowedTools", "Bash")
			// The nested run inherits the pane's variables, and would hang if its PermissionRequest waited.
			s.Model().Scene("nest", `[[{"type":"tool_use","name":"Bash","input":{"command":"claude -p play:permission </dev/null"}}],[{"type":"text","text":"Nested."}]]`)
			s.Script("claude", "unset CLAUDECODE\n"+s.Read(s.Path+"/claude"))
			s.Play("nest")
			testrig.Eventually(t, "the outer turn", func() bool {
				return slices.ContainsFunc(s.Inbox.Wakes(), func(w wake.Wake) bool { return w.Response == "Nested." })
			})
			wakes := s.Inbox.Wakes()
			for _, w := range wakes {
				if outer := w.Response == "Nested."; w.Session.Headless == outer || (w.Session.Pane != "") != outer {
					t.Errorf("%s: %+v", conformance.Headline(w), w.Session)
				}
			}
			equal(t, "the nested turn was heard", slices.ContainsFunc(wakes, func(w wake.Wake) bool { return w.Response == "The build step is over." }), true)

			// An orchestrator that is `claude -p` does not wake itself.
			s.Pane.Say("/exit")
			testrig.Eventually(t, "the orchestrator's run", func() bool { return s.Status().Destinations[1].Sent == 1 })
			equal(t, "agents", len(s.Status().Agents), 2)
		})
	}
}

func TestAPromptApprovedAtTheKeyboardIsSettledWhileItsToolRuns(t *testing.T) {
	s := newStage(t, testrig.Current, "[destinations.late]\ntype = \"command\"\ncommand = [\"true\"]\nafter = \"1h\"\n")
	s.Model().Scene("long", `[[{"type":"tool_use","name":"Bash","input":{"command":"touch began; until [ -e go-on ]; do sleep 0.1; done"}}],[{"type":"text","text":"Ran."}]]`)
	s.Play("long")
	w := s.Expect(conformance.Permission)
	s.Pane.Choose("Do you want to proceed?", "1")
	s.Refused("already settled by the keyboard", "answer", w.ID, "--deny", "Too late")
	equal(t, "state", s.Agent().State, wake.StateWorking)
	equal(t, "the escalation", s.Show(w.ID).Deliveries[2].State, "withdrawn")
	testrig.Eventually(t, "the hook to leave", func() bool {
		return !slices.ContainsFunc(s.Processes(), func(pid int) bool { return s.Read(fmt.Sprintf("/proc/%d/comm", pid)) == "wakerelay-hook\n" })
	})

	// Two sends to a busy agent are queued whole, one after the other.
	var sends sync.WaitGroup
	for _, text := range []string{"first\nof two", "second\nof two"} {
		sends.Go(func() { equal(t, text, s.Run("send", "warden-main", "type", text), testrig.Result{Stdout: "queued\n"}) })
	}
	sends.Wait()
	s.Write(s.Project+"/go-on", "")
	s.Expect(conformance.Done)
	equal(t, "both were heard", s.Model().Heard("first\nof two") && s.Model().Heard("second\nof two"), true)
}

func TestARealAgentCannotAnswerItsOwnSubagent(t *testing.T) {
	s := newStage(t, testrig.Current, "", "--allowedTools", "Bash(sh *)")
	s.Write(s.Project+"/own.sh", `id=$(wakerelay wait --cursor own | sed -n 's/^wake_id: //p'); wakerelay answer "$id" --allow`)
	s.Model().Scene("own", `[[{"type":"tool_use","name":"Agent","input":{"description":"Build it","prompt":"play:permission","subagent_type":"general-purpose"}}],
[{"type":"tool_use","name":"Bash","input":{"command":"sh own.sh"}}],[{"type":"text","text":"Tried."}]]`)
	s.Play("own")
	w := s.Expect(conformance.Permission)
	testrig.Eventually(t, "the refusal", func() bool { return s.Model().Heard("cannot answer its own prompt") })
	s.Must("answer", w.ID, "--deny", "Not this folder")
	s.Expect(conformance.Done)
	equal(t, "the denied tool ran", s.Exists("build"), false)
}
