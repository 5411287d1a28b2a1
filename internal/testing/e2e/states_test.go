package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// installOtherTool gives the project a hook of another tool, which runs what otherHook has left for its event, once.
func (s stage) installOtherTool() {
	var entries []string
	for _, event := range []string{"UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "PreCompact"} {
		script := s.Script("other-"+event, "cat >/dev/null; mv "+s.Root+"/on-"+event+" "+s.Root+"/did 2>/dev/null || exit 0\n. "+s.Root+"/did")
		entries = append(entries, `"`+event+`":[{"hooks":[{"type":"command","command":"`+script+`"}]}]`)
	}
	s.Write(s.Project+"/.claude/settings.json", `{"hooks":{`+strings.Join(entries, ",")+`}}`)
}

func (s stage) otherHook(event, script string) { s.Write(s.Root+"/on-"+event, script) }

// gate is a line of shell that waits until open is called.
func (s stage) gate() (wait string, open func()) {
	path := s.Root + "/gate"
	_ = os.Remove(path)
	return "until [ -e " + path + " ]; do sleep 0.1; done\n", func() { s.Write(path, "") }
}

func (s stage) awaitState(want wake.State) {
	s.T.Helper()
	testrig.Eventually(s.T, "the state "+string(want), func() bool { return s.Agent().State == want })
}

// expectHeld waits for the end of a turn that is stored, but not routed.
func (s stage) expectHeld(response string) wake.Wake {
	s.T.Helper()
	w := s.Next(wake.TriggerResponseComplete)
	for w.Response != response {
		w = s.Next(wake.TriggerResponseComplete)
	}
	equal(s.T, "the state at "+response, w.State, wake.StateWorking)
	for _, agent := range s.Status().Agents {
		if agent.Handle == w.Session.Handle {
			equal(s.T, "the agent's state", agent.State, wake.StateWorking)
		}
	}
	return w
}

func (s stage) expectCutShort(reason string) {
	s.T.Helper()
	if w := s.Expect(conformance.Interrupted); !strings.Contains(w.Message, reason) {
		s.T.Fatalf("the message is %q, want %q in it", w.Message, reason)
	}
}

func TestOtherToolsHooks(t *testing.T) {
	s := emptyStage(t, testrig.Current, "")
	s.installOtherTool()
	s.Pane = s.StartClaude(conformance.Session)

	// A refused send fails with the reason, and leaves neither a draft nor a wake.
	for _, script := range []string{"echo no secrets >&2; exit 2", `echo '{"continue":false,"stopReason":"no secrets"}'`} {
		s.otherHook("UserPromptSubmit", script)
		s.Refused("refused the prompt: no secrets", "send", conformance.Session, "type", "first line\n"+strings.Repeat("a secret ", 100))
		equal(t, "state", s.Agent().State, wake.StateIdle)
	}

	// A blocked Stop is never routed.
	s.Model().Scene("twice", `[[{"type":"text","text":"Half done."}],{"held":true,"blocks":[{"type":"text","text":"All done."}]}]`)
	release := s.Model().Hold("held", "Done.")
	s.otherHook("Stop", `echo '{"decision":"block","reason":"run the tests"}'`)
	s.Play("twice")
	s.expectHeld("Half done.")
	s.otherHook("UserPromptSubmit", "echo not now >&2; exit 2")
	s.Refused("refused the prompt", "send", conformance.Session, "type", "a queued prompt")
	equal(t, "state after a refusal in mid-turn", s.Agent().State, wake.StateWorking)
	release()
	s.ExpectResponse("All done.")

	// A slow Stop hook delays the wake, whichever way it decides.
	wait, open := s.gate()
	s.otherHook("Stop", wait)
	s.Must("send", conformance.Session, "type", "slowly")
	s.expectHeld("Heard: slowly")
	open()
	equal(t, "sends that the wake replies to", len(s.Expect(conformance.Done).ReplyTo), 1)
	wait, open = s.gate()
	s.otherHook("Stop", wait+"echo run the tests >&2; exit 2")
	s.Play("twice")
	s.expectHeld("Half done.")
	open()
	release()
	s.ExpectResponse("All done.")

	s.otherHook("PostToolUse", `echo '{"continue":false,"stopReason":"over budget"}'`)
	s.Play("review")
	s.expectCutShort("over budget")

	s.otherHook("PreCompact", "echo keep it all >&2; exit 2")
	s.Must("send", conformance.Session, "type", "/compact")
	s.Expect("pre_compact compacting working")
	s.expectCutShort("keep it all")

	wait, open = s.gate()
	s.otherHook("PreCompact", wait)
	s.Must("send", conformance.Session, "type", "/compact")
	s.Expect("pre_compact compacting working")
	s.Pane.Press("Escape")
	s.Expect(conformance.Interrupted)
	open()
	s.Pane.Press("C-u")

	wait, open = s.gate()
	s.otherHook("PermissionRequest", wait+`echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`)
	s.Play("permission")
	asked := s.Expect(conformance.Permission)
	open()
	s.Expect(conformance.Done)
	equal(t, "the request that another hook allowed is settled", s.Show(asked.ID).Settled != nil, true)

	// A shell command begins with no event.
	wait, open = s.gate()
	s.Must("send", conformance.Session, "type", "--raw", "!"+strings.TrimSpace(wait))
	s.awaitState(wake.StateWorking)
	open()
	s.Expect(conformance.Done)

	s.otherHook("UserPromptSubmit", "echo no secrets >&2; exit 2")
	s.Pane.Say("typed by hand")
	s.expectCutShort("no secrets")
	s.Pane.Press("C-u")
	s.finish()
}

func TestTheLeadWaitsForItsTeammate(t *testing.T) {
	for _, mode := range []string{"in-process", "tmux"} {
		t.Run(mode, func(t *testing.T) {
			s := emptyStage(t, testrig.Current, "")
			s.Setenv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1")
			s.Setenv("CLAUDE_CODE_TEAMMATE_COMMAND", s.Output("sh", "-c", "command -v claude"))
			s.Pane = s.StartClaude(conformance.Session, "--teammate-mode", mode)
			release := s.Model().Hold("held", "My part is done.")
			s.Model().Scene("team", `[[{"type":"tool_use","name":"Agent","input":{"description":"Work slowly","prompt":"play:held",
				"name":"mate","team_name":"crew","subagent_type":"general-purpose"}}],[{"type":"text","text":"The teammate was started."}]]`)
			s.Play("team")
			lead := s.expectHeld("The teammate was started.").Session.Handle
			release()
			w := s.Expect(conformance.Done)
			equal(t, "the wake is the lead's last", w.Session.Handle == lead && w.Response != "The teammate was started.", true)

			// A teammate that rests holds nothing up.
			s.Must("send", lead, "type", "play:text")
			s.ExpectResponse(conformance.TextResponse)
			for _, agent := range s.Status().Agents {
				equal(t, "the state of "+agent.AgentID, agent.State, wake.StateIdle)
				equal(t, agent.AgentID+" is the teammate", agent.AgentID == "warden-main-mate", agent.Handle != lead)
			}
		})
	}
}

// formServer is an MCP server whose one tool shows a form, and works on after the answer until wait is over.
func formServer(wait string) string {
	return `reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$1,$2}"; }
while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) reply $id '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"forms","version":"1"}}' ;;
	*tools/list*) reply $id '"result":{"tools":[{"name":"ask","description":"Ask","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) call=$id; reply '"form"' '"method":"elicitation/create","params":{"message":"Which region?","requestedSchema":{"type":"object","properties":{}}}' ;;
	*'"action"'*) ` + wait + `reply $call '"result":{"content":[]}' ;;
	*) [ -z "$id" ] || reply $id '"error":{"code":-32601,"message":"Method not found"}' ;;
	esac
done`
}

func TestAFormAfterAnIdleNotice(t *testing.T) {
	s := emptyStage(t, testrig.Current, "")
	s.Write(s.Dir+"/.claude.json", strings.Replace(s.Read(s.Dir+"/.claude.json"), "{", `{"messageIdleNotifThresholdMs":1000,`, 1))
	wait, open := s.gate()
	servers := `{"mcpServers":{"forms":{"command":"` + s.Script("forms", formServer(wait)) + `"}}}`
	s.Pane = s.StartClaude(conformance.Session, "--allowedTools", "mcp__forms", "--mcp-config", servers)
	s.Model().Scene("form", `[[{"type":"tool_use","name":"mcp__forms__ask","input":{}}],[{"type":"text","text":"Sent."}]]`)
	s.turn(conformance.Session, "hello")
	s.Next(wake.TriggerIdle)
	equal(t, "the last line after the notice", s.Agent().LastLine, "Heard: hello")

	s.Play("form")
	form := s.Expect("permission_prompt attention menu")
	s.Pane.Choose("Which region?", "Enter")
	s.awaitState(wake.StateWorking)
	equal(t, "the form is settled", s.Show(form.ID).Settled != nil, true)
	equal(t, "the last line while it works", s.Agent().LastLine, "Heard: hello")
	open()
	s.ExpectResponse("Sent.")
}
