package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
)

// KindOf says what one of Claude Code's tools does.
func KindOf(tool string) program.CallKind {
	switch tool {
	case "Bash", "PowerShell":
		return program.CallCommand
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		return program.CallWrite
	case "Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch", "LSP":
		return program.CallRead
	case ToolAsk:
		return program.CallAsk
	case ToolPlan:
		return program.CallPlan
	case "TodoWrite", "ToolSearch":
		return program.CallBookkeeping
	}
	return program.CallOther
}

// EffectOf takes a call's input apart.
func EffectOf(call program.Call) program.Effect {
	if call.Oversized {
		return program.Effect{}
	}
	input := gjson.Parse(call.Input)
	file := program.File{Path: cmp.Or(input.Get("file_path").Str, input.Get("notebook_path").Str, input.Get("path").Str)}
	switch call.Tool {
	case "Bash":
		return program.Effect{Command: input.Get("command").Str}
	case "PowerShell":
		return program.Effect{Command: input.Get("command").Str, Shell: program.PowerShell}
	case "Write":
		file.Content = input.Get("content").Str
	case "Edit":
		file.Edits, file.Content = editsOf(input)
	case "MultiEdit":
		file.Edits, file.Content = editsOf(input.Get("edits").Array()...)
	case "NotebookEdit":
		file.Content, file.Partial = input.Get("new_source").Str, true
	default:
		file.Content, file.Partial = input.Raw, true
	}
	return program.Effect{Files: []program.File{file}}
}

func editsOf(inputs ...gjson.Result) (edits []program.Edit, added string) {
	var texts []string
	for _, input := range inputs {
		edit := program.Edit{Old: input.Get("old_string").Str, New: input.Get("new_string").Str, All: input.Get("replace_all").Bool()}
		edits, texts = append(edits, edit), append(texts, edit.New)
	}
	return edits, strings.Join(texts, "\n")
}

// subjectOf names the key of a call's input that says most, and tells whether the other keys change what the call does.
func subjectOf(tool, input string) (key string, saysAll bool) {
	var incidental []string
	switch tool {
	case "Bash", "PowerShell":
		key, incidental = "command", []string{"description", "timeout", "run_in_background"}
	case "Read":
		key, incidental = "file_path", []string{"offset", "limit", "pages"}
	case "Write", "Edit", "MultiEdit":
		key = "file_path"
	case "NotebookEdit":
		key = "notebook_path"
	case "WebFetch":
		key, incidental = "url", []string{"prompt"}
	case "WebSearch":
		key, incidental = "query", []string{"allowed_domains", "blocked_domains"}
	default:
		return "", false
	}
	saysAll = true
	gjson.Parse(input).ForEach(func(name, value gjson.Result) bool {
		saysAll = name.Str == key || slices.Contains(incidental, name.Str) || value.Type == gjson.False
		return saysAll
	})
	return key, saysAll
}
