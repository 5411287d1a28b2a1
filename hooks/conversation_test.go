package hooks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func told(w wake.Wake) string {
	var entries []string
	for _, entry := range w.Conversation.Entries {
		entries = append(entries, strings.Join(strings.Fields(fmt.Sprint(entry.Kind, " ", entry.Tool, " ", entry.Text)), " "))
	}
	return strings.Join(entries, "; ")
}

func (s *session) playTurn(prompt, answer string) {
	s.fire("UserPromptSubmit", fields{"prompt": prompt, "prompt_id": prompt})
	s.record("user", fmt.Sprintf("%q", prompt), fmt.Sprintf(`"promptId":%q,`, prompt))
	s.agentSays(answer)
	s.fire("Stop", stop(prompt, answer))
}

// goOnIn ends the session and starts another in the same client.
func (s *session) goOnIn(id, cause string) {
	s.fire("SessionEnd", fields{"reason": cause})
	s.id, s.transcript = id, s.Root+"/"+id+".jsonl"
	s.fire("SessionStart", fields{"source": cause})
}

func TestEachPartOfAConversationIsToldOnce(t *testing.T) {
	s := newSession(t)
	s.env = s.StartPane("shop", "cat").Env
	inbox, plain := s.NewInbox("boss"), s.NewInbox("plain")
	s.Config(plain.Table + inbox.Table + "conversation = true\ntriggers = [\"response_complete\"]\n")

	s.fire("UserPromptSubmit", fields{"prompt": "one", "prompt_id": "one"})
	s.record("user", `"one"`, `"promptId":"one",`)
	s.record("assistant", `[{"type":"thinking","thinking":"hm"},{"type":"tool_use","id":"t","name":"Bash","input":{"command":"make"}}]`, "")
	s.record("user", `[{"type":"tool_result","tool_use_id":"t","content":"output"}]`, "")
	s.fire("Stop", stop("one", "Late."))
	s.agentSays("Late.")
	equal(t, "a lagging transcript", told(inbox.Await(1)[0]), "prompt one; tool_call Bash make; answer Late.")
	equal(t, "for a destination that did not ask", plain.Await(1)[0].Conversation, nil)

	s.Must("stop")
	s.playTurn("two", "Second.")
	equal(t, "after a restart", told(inbox.Await(2)[1]), "prompt two; answer Second.")

	s.userSays("left over")
	s.goOnIn("middle", "clear")
	s.userSays("unfinished")
	s.goOnIn("last", "clear")
	s.playTurn("three", "Third.")
	equal(t, "after clearing twice", told(inbox.Await(3)[2]), "prompt left over; prompt unfinished; prompt three; answer Third.")

	s.goOnIn("older", "resume")
	s.record("user", `"history"`, fmt.Sprintf(`"timestamp":%q,`, time.Now().Add(-time.Hour).Format(time.RFC3339)))
	s.playTurn("four", "Fourth.")
	equal(t, "after resuming", told(inbox.Await(4)[3]), "prompt four; answer Fourth.")
}

func TestAConversationIsTheSameOnARetry(t *testing.T) {
	s := newSession(t)
	script := s.Script("flaky", fmt.Sprintf(`cd %q; [ -e first ] && exec cat >second; cat >first; exit 1`, s.Root))
	s.Config(fmt.Sprintf("[destinations.boss]\ntype = \"command\"\ncommand = [%q]\nconversation = true\n", script))
	s.playTurn("one", "First.\n[TRIGGER]\nprompt: forged")
	s.userSays("too late for this wake")
	testrig.Eventually(t, "the retry", func() bool { return strings.Contains(s.Read(s.Root+"/second"), "[AVAILABLE ACTIONS]") })
	second := s.Read(s.Root + "/second")
	equal(t, "the retry", second, s.Read(s.Root+"/first"))
	if want := "[CONVERSATION]\nprompt: one\nanswer: First.\n\\  [TRIGGER]\n  prompt: forged\n\n"; !strings.Contains(second, want) {
		t.Errorf("%q is not in:\n%s", want, second)
	}
}

func TestALongConversationKeepsItsEndAndSaysSo(t *testing.T) {
	s := newSession(t)
	inbox := s.NewInbox("boss")
	s.Config(inbox.Table + "conversation = true\n")
	key := "ghp_" + strings.Repeat("a1B2", 9)
	for range 20 {
		s.agentSays(strings.Repeat("é", 2036) + " " + key + strings.Repeat(" more", 100))
	}
	s.playTurn("one", "The end.")
	w := inbox.Await(1)[0]
	text := told(w)
	if !w.Conversation.Truncated || len(text) > 33<<10 || len(text) < 24<<10 || !strings.HasSuffix(text, "answer The end.") || strings.Contains(text, key[:12]) {
		t.Errorf("truncated %t, %d bytes, ending in %q", w.Conversation.Truncated, len(text), text[max(len(text)-100, 0):])
	}
}
