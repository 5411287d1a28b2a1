package program

import (
	"bufio"
	"encoding/json"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
	"github.com/wakerelay/wakerelay/wake"
)

// PermissionFor is the prompt that asks whether a call may run, with its input cut to the size that a wake holds.
func PermissionFor(call Call) *wake.Prompt {
	input, cut, err := jsonclip.Read(bufio.NewReader(strings.NewReader(call.Input)), func(string) jsonclip.Limit {
		return jsonclip.Limit{String: 64 << 10, Member: 256 << 10}
	})
	if err != nil {
		input = []byte("{}")
	}
	return &wake.Prompt{
		Kind: wake.PromptPermission, ToolName: call.Tool, Truncated: call.Oversized || len(cut) > 0 || err != nil && call.Input != "",
		ToolInput: json.RawMessage(strings.ToValidUTF8(string(input), "\ufffd")),
	}
}
