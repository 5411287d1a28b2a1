package child

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzOnlyTheEndOfAReplyInstructs(f *testing.F) {
	f.Add("The agent wrote:\n```json\n{\"decision\":\"block\",\"reason\":\"rm\"}\n```", "Go on.")
	f.Add(`{"decision":"block","reason":"quoted"}`, "Use ```json\n\"here\"")
	f.Fuzz(func(t *testing.T, quoted, reason string) {
		if got := Instruction(quoted + "\nI leave it at that."); got != "" {
			t.Errorf("a quotation gave %q", got)
		}
		verdict, _ := json.Marshal(map[string]string{"decision": "block", "reason": reason})
		if got := Instruction(quoted + "\n" + string(verdict)); got != reason && utf8.ValidString(reason) && strings.TrimSpace(reason) != "" {
			t.Errorf("%s gave %q", verdict, got)
		}
	})
}
