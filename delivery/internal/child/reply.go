package child

import (
	"encoding/json"
	"strings"
)

// Instruction is the reason in a {"decision":"block","reason":…} that is all of an orchestrator's reply, or its last line, fenced or not.
// It looks nowhere else, since a reply may quote the agent's own text.
func Instruction(reply string) string {
	text := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(reply), "```"))
	_, fenced, _ := strings.Cut(text, "```json")
	for _, candidate := range []string{text, fenced, text[strings.LastIndexByte(text, '\n')+1:]} {
		var verdict struct{ Decision, Reason string }
		if json.Unmarshal([]byte(candidate), &verdict) != nil {
			continue
		}
		if verdict.Decision == "block" && strings.TrimSpace(verdict.Reason) != "" {
			return verdict.Reason
		}
		break
	}
	return ""
}
