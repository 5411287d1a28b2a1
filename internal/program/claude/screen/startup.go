package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// startupTitle names a start-up dialog by words that it shows. It is empty for any other screen.
func startupTitle(text string) string {
	for _, known := range [...][2]string{
		{"I trust this folder", "Trust this folder?"},
		{"I trust this repository", "Trust this repository?"},
		{"Do you trust the files in this folder", "Trust this folder?"},
		{"Settings Error", "A settings file has an error."},
		{"Settings Warning", "A settings file has an error."},
		{"Configuration Error", "A settings file has an error."},
		{"Select login method", "Log in."},
		{"Paste code here", "Log in."},
		{"Choose the text style", "Choose a theme."},
		{"Detected a custom API key", "Use this API key?"},
		{"Bypass Permissions mode", "Run without permissions?"},
		{"found in .mcp.json", "Use this project's MCP servers?"},
		{"found in this project", "Use this project's MCP servers?"},
		{"Allow external CLAUDE.md", "Allow imports from outside the folder?"},
		{"Press Enter to continue", "Press Enter to continue."},
	} {
		if strings.Contains(text, known[0]) {
			return known[1]
		}
	}
	return ""
}

// Startup reads a dialog that the client shows before its input box.
func Startup(capture pane.Capture) (program.StartupDialog, bool) {
	shown := read(capture.Styled)
	rows := slices.DeleteFunc(split(capture.Styled), row.blank)
	rows = rows[max(lastIndex(rows, row.edge), 0):]
	dialog := program.StartupDialog{Title: startupTitle(join(rows))}
	// Some look like a request for permission, whose last row has other hints.
	if shown.Input || shown.Dialog != nil && (dialog.Title == "" || !strings.Contains(strings.ToLower(join(rows)), "enter to confirm")) {
		return program.StartupDialog{}, false
	}
	if at := lastIndex(rows, func(r row) bool { return strings.HasPrefix(r.trimmed(), cursor+" ") }); at >= 0 {
		if _, dialog.Options = findOptions(rows, at, rows[at].indent()); len(dialog.Options) == 0 {
			dialog.Options = unnumbered(rows, at)
		}
	}
	return dialog, dialog.Title != ""
}

// unnumbered reads the options whose text is in line with that of the row under the cursor.
func unnumbered(rows []row, at int) (options []program.Option) {
	inLine := func(i int) bool { return i >= 0 && i < len(rows) && rows[i].indent() == rows[at].indent()+2 }
	first := at
	for inLine(first - 1) {
		first--
	}
	for i := first; i == at || inLine(i); i++ {
		options = append(options, program.Option{Number: len(options) + 1, Label: strings.TrimPrefix(rows[i].trimmed(), cursor+" "), Selected: i == at})
	}
	return options
}
