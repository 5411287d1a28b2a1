package claude

import (
	"fmt"
	"slices"
	"testing"
)

func TestTheConversationHasOnlyWhatSomeoneSaidOrDid(t *testing.T) {
	for line, want := range map[string][]string{
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"joined midway"}}`:                                      {"prompt  joined midway"},
		`{"type":"user","message":{"content":"<command-name>/review</command-name>\n<command-args>api</command-args>"}}`:             {"prompt  /review api"},
		`{"type":"user","message":{"content":"\n<pasted_content id=\"1\">\nlog\n</pasted_content id=\"1\">\nsee <pasted_content>"}}`: {"prompt  log\nsee <pasted_content>"},
		`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"mcp__a__b","input":{"n":1}}]}}`:                        {`tool_call mcp__a__b {"n":1}`},
		`{"type":"user","message":{"content":"<local-command-stdout>done</local-command-stdout>"}}`:                                  nil,
		`{"type":"user","message":{"content":"[Request interrupted by user]"}}`:                                                      nil,
		`{"type":"user","isCompactSummary":true,"message":{"content":"A summary"}}`:                                                  nil,
		`{"isSidechain":true,"type":"assistant","message":{"content":"A subagent"}}`:                                                 nil,
		`{"type":"assistant","message":{"content":"Half writ`:                                                                        nil,
	} {
		var got []string
		for _, entry := range entriesOf([]byte(line)) {
			got = append(got, fmt.Sprint(entry.Kind, " ", entry.Tool, " ", entry.Text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", line, got, want)
		}
	}
}
