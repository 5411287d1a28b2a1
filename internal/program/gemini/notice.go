package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
)

// awaitedCall is the call that a notice of a dialog is about. Its Tool is empty for a dialog that is not understood.
// The notice names no tool, so the transcript adds what it can. That lacks the calls of subagents.
func awaitedCall(details gjson.Result, at, path string) call {
	detail := func(name string) string { return details.Get(name).Str }
	scheduled := func(fits func(toolCall) bool) []toolCall {
		calls, _, _ := unfinishedCalls(path)
		return slices.DeleteFunc(calls, func(c toolCall) bool { return !fits(c) })
	}
	switch detail("type") {
	case "exec":
		c := callWith(ToolShell, map[string]string{"command": detail("command")})
		if found := scheduled(func(c toolCall) bool { return c.args.Get("command").Str == detail("command") }); len(found) == 1 {
			c.Input = found[0].args.Raw
		}
		c.commandNames = detail("rootCommand")
		return c
	case "edit":
		if strings.HasPrefix(detail("title"), "Confirm Write") {
			return callWith(ToolWrite, map[string]string{"file_path": detail("filePath"), "content": detail("newContent")})
		}
		return callWith(ToolReplace, map[string]string{"file_path": detail("filePath"), "diff": detail("fileDiff")})
	case "mcp":
		tool := "mcp_" + detail("serverName") + "_" + detail("toolName")
		if found := scheduled(func(c toolCall) bool { return c.name == tool }); len(found) == 1 {
			return newCall(tool, found[0].args.Raw)
		}
		// The time keeps two calls of one tool apart.
		return callWith(tool, map[string]string{"server": detail("serverName"), "tool": detail("toolName"), "asked_at": at})
	case "info":
		tool, title := detail("title"), program.Visible(detail("title"))
		if found := scheduled(func(c toolCall) bool { return c.title != "" && strings.Contains(title, program.Visible(c.title)) }); len(found) > 0 {
			tool = found[0].name
		}
		return newCall(tool, details.Get("{prompt,urls}").Raw)
	case ToolAsk:
		return newCall(ToolAsk, "")
	case toolPlan:
		if found := scheduled(func(c toolCall) bool { return c.name == toolPlan }); len(found) > 0 {
			return callWith(toolPlan, map[string]string{"plan": readPlan(found[0].args.Get("plan_filename").Str)})
		}
	}
	return call{}
}

func callWith(tool string, input map[string]string) call {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(input)
	return newCall(tool, strings.TrimSpace(encoded.String()))
}

// readPlan is empty for a file that is missing, is far too large, or lies outside the folder for plans.
func readPlan(name string) string {
	const largest = 16 << 20
	folder := os.Getenv("GEMINI_PLANS_DIR")
	if !filepath.IsLocal(name) {
		name = filepath.Base(name)
	}
	path := filepath.Join(folder, name)
	if size := transcript.Size(path); folder == "" || size == 0 || size > largest {
		return ""
	}
	plan, _ := os.ReadFile(path)
	return string(plan)
}
