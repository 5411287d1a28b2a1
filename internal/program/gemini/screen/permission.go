package screen

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

func (b *box) permission() *program.Dialog {
	for i, option := range b.options {
		switch label := option.Label; {
		case label == "Allow once":
			b.options[i].Meaning = program.AllowsOnce
		case label == "Allow for this session", label == "Allow tool for this session":
			b.options[i].Meaning = program.AllowsAlways
		case strings.HasPrefix(label, "No, "):
			b.options[i].Meaning = program.Refuses
		}
	}
	return &program.Dialog{Kind: wake.PromptPermission, ReasonFollows: true, Fits: b.asksFor}
}

// asksFor is true if the dialog shows this call. Several can wait at once, in another order than that of their events.
func (b *box) asksFor(p wake.Prompt) bool {
	if p.Kind != wake.PromptPermission {
		return false
	}
	input := func(name string) string { return gjson.GetBytes(p.ToolInput, name).Str }
	quoted, cut, own := b.quoted()
	text := program.Visible(joined(own))
	switch {
	case p.ToolName == "":
		return len(quoted) == 0 || !strings.Contains(text, "Allowexecutionof") && !strings.Contains(text, "Applythischange?")
	case strings.HasPrefix(p.ToolName, "mcp_"):
		_, names, _ := strings.Cut(text, `AllowexecutionofMCPtool"`)
		tool, server, found := strings.Cut(names, `"fromserver"`)
		server, _, _ = strings.Cut(server, `"`)
		return found && letters(p.ToolName) == letters("mcp"+server+tool)
	case p.SubjectKey == "command":
		shown, command := program.Visible(strings.Join(quoted, "")), program.Visible(input("command"))
		return strings.Contains(text, "Allowexecutionof") && shown != "" && (shown == command || cut && (p.Truncated || strings.HasSuffix(command, shown)))
	case p.SubjectKey == "file_path":
		change := program.Visible(input("content") + input("diff"))
		// A row that is taken out of a file is in no new content, and each row starts with its number.
		foreign := func(line string) bool {
			line = strings.TrimLeft(line, " 0123456789")
			return !strings.HasPrefix(line, "-") && !strings.Contains(change, program.Visible(strings.Trim(line, "+═")))
		}
		named := strings.Contains(text, program.Visible(filepath.Base(input("file_path")))) || strings.Contains(text, "…")
		return strings.Contains(text, "Applythischange?") && named && (p.Truncated || !slices.ContainsFunc(quoted, foreign))
	}
	return strings.Contains(text, "Doyouwanttoproceed?") && startsIn(letters(text), input("prompt"))
}

// quoted parts the rows of the inner box, which has the command or the change, from the dialog's own. cut is true if some are hidden.
func (b *box) quoted() (lines []string, cut bool, own []row) {
	for _, r := range b.body {
		switch line := unframed(r.text); {
		case line == r.text:
			own = append(own, r)
		case strings.HasPrefix(strings.TrimSpace(line), "... ") && strings.Contains(line, " hidden"):
			cut = true
		default:
			lines = append(lines, line)
		}
	}
	return lines, cut || !slices.ContainsFunc(own, row.opensBox), own
}

// startsIn is true if the beginning of a text is among the letters that are shown. The rest may be cut off.
func startsIn(shown, text string) bool {
	const compared = 40
	wanted := letters(text)
	return strings.Contains(shown, wanted[:min(len(wanted), compared)])
}
