package claude

import (
	"slices"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// Pending finds the oldest call of the model's last message that has no result. Without one, the turn waits for the model.
func (events) Pending(path string) (pending program.Pending, known bool) {
	var ended []string
	message := ""
	for _, line := range backward(path, maxTurn) {
		r, ok := parse(line)
		if !ok || r.kind == "system" {
			continue
		}
		known = true
		// One message takes a record for each of its blocks, and the results of its first calls can lie between them.
		if r.kind == "assistant" {
			id := r.message.Get("id").Str
			if message != "" && id != message {
				break
			}
			message = id
		} else if !r.isResult && !r.meta && !slices.ContainsFunc(r.blocks(), func(b block) bool { return b.kind == "tool_result" }) {
			break
		}
		for _, b := range slices.Backward(r.blocks()) {
			if b.kind == "tool_result" {
				ended = append(ended, b.call)
			} else if b.kind == "tool_use" && !slices.Contains(ended, b.call) {
				pending = program.Pending{Tool: Call{Tool: b.tool, Input: b.input}.Summary(wake.ToolRunning), Since: r.at}
			}
		}
	}
	return pending, known
}
