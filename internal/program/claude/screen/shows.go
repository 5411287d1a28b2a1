package screen

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// shows is true when the dialog is this prompt. Of a dialog taller than the pane, the visible part must fit.
// A permission that names no tool fits any permission dialog.
func (d *dialog) shows(p wake.Prompt, options []program.Option) bool {
	switch {
	case d.Kind == wake.PromptPlan:
		return p.Kind == wake.PromptPlan && (p.Plan == "" || p.Truncated || d.showsPlan(p.Plan))
	case d.Kind != p.Kind:
		return false
	case d.Kind == wake.PromptQuestion:
		return d.showsQuestions(p.Questions, options)
	}
	return p.ToolName == "" || d.showsTool(p)
}

func (d *dialog) showsQuestions(questions []wake.Question, options []program.Option) bool {
	if isReview(options) {
		shown := alphanumerics(d.Text())
		return len(questions) > 0 && !slices.ContainsFunc(questions, func(q wake.Question) bool {
			return !strings.Contains(shown, alphanumerics(q.Header))
		})
	}
	shown := alphanumerics(join(d.body))
	return slices.ContainsFunc(questions, func(q wake.Question) bool {
		asked := alphanumerics(q.Question)
		return asked == shown || d.Title == "" && strings.HasSuffix(asked, shown)
	})
}

// showsPlan compares words, since the plan's Markdown is rendered. Short ones may be a list's own numbering.
func (d *dialog) showsPlan(plan string) bool {
	const longestNumeral = 4
	shown, _ := d.framed()
	for word := range strings.FieldsFuncSeq(join(shown), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) > longestNumeral && !strings.Contains(letters(plan), word) {
			return false
		}
	}
	return true
}

// framed is the rows between the dashed rules, and whether they are there from their start.
func (d *dialog) framed() (rows []row, whole bool) {
	first := slices.IndexFunc(d.body, row.dashed)
	if first < 0 {
		return nil, false
	}
	frame := d.body[first]
	last := lastIndex(d.body, func(r row) bool { return r.text == frame.text })
	switch {
	case first < last:
		return d.body[first+1 : last], true
	case d.Title == "":
		return d.body[:first], false
	}
	rows = d.body[first+1:]
	if end := lastIndex(rows, row.rule); end >= 0 {
		rows = rows[:end] // a plan that scrolls
	}
	return rows, true
}

// toolInput has the fields that dialogs show.
type toolInput struct {
	Command      string `json:"command"`
	Description  string `json:"description"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Content      string `json:"content"`
	OldString    string `json:"old_string"`
	NewString    string `json:"new_string"`
	URL          string `json:"url"`
	Pattern      string `json:"pattern"`
	Query        string `json:"query"`
	Skill        string `json:"skill"`
}

func (d *dialog) showsTool(p wake.Prompt) bool {
	if strings.HasPrefix(p.ToolName, "mcp__") {
		return d.showsCall(p)
	}
	var input toolInput
	if json.Unmarshal(p.ToolInput, &input) != nil {
		return false
	}
	isShell := strings.Contains(d.Title, " command")
	switch p.ToolName {
	case "Bash", "PowerShell":
		return (isShell || d.Title == "") && d.showsCommand(input)
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		return !isShell && d.showsChange(p.ToolName, input)
	}
	if isShell || d.changesFile() {
		return false
	}
	subject := cmp.Or(input.URL, input.Pattern, input.Query, input.Skill)
	switch {
	case input.FilePath != "":
		return d.showsRead(input.FilePath)
	case input.URL != "":
		return d.showsURL(input.URL)
	case subject != "":
		return strings.Contains(squeeze(d.Text()), `"`+squeeze(subject)+`"`)
	}
	return strings.Contains(strings.ToLower(letters(d.Text())), strings.ToLower(letters(p.ToolName)))
}

func (d *dialog) showsCommand(input toolInput) bool {
	want := input.Command
	rows, whole := d.framed()
	if rows == nil {
		// The old client indents the command, and its description after it.
		const indent = 3
		want += "\n" + cmp.Or(input.Description, "Run shell command")
		rows = slices.DeleteFunc(slices.Clone(d.body), func(r row) bool { return r.indent() < indent })
		whole = d.Title != "" || len(d.body) > 0 && d.body[0].indent() < indent
	}
	gutter := !slices.ContainsFunc(rows, func(r row) bool { return !strings.HasPrefix(r.text, " │") })
	// From the end, as the start may be out of sight. Spaces must agree within a row; a row may break anywhere.
	rest := plain.Line(want)
	for _, r := range slices.Backward(rows) {
		if gutter {
			r.text = strings.TrimPrefix(r.text, " │")
		}
		var fits bool
		if rest, fits = strings.CutSuffix(rest, plain.Line(r.text)); !fits {
			return false
		}
		rest = strings.TrimSuffix(rest, " ")
	}
	return len(rows) > 0 && (rest == "" || !whole)
}

// asks is the dialog's closing question, without white space.
func (d *dialog) asks() string {
	start := lastIndex(d.body, func(r row) bool { return strings.HasPrefix(r.text, " Do you want to") })
	if start < 0 {
		return ""
	}
	return squeeze(join(d.body[start:]))
}

func (d *dialog) changesFile() bool {
	return hasAnyPrefix(d.Title, "Create file", "Overwrite file", "Write file", "Edit file", "Edit notebook") ||
		d.Title == "" && hasAnyPrefix(d.asks(), "Doyouwanttocreate", "Doyouwanttooverwrite", "Doyouwanttomakethisedit")
}

func (d *dialog) showsChange(tool string, input toolInput) bool {
	file := cmp.Or(input.FilePath, input.NotebookPath)
	isEdit := strings.HasPrefix(d.Title, "Edit") || strings.HasPrefix(d.asks(), "Doyouwanttomakethisedit")
	if !d.changesFile() || isEdit == (tool == "Write") || !strings.HasSuffix(d.asks(), squeeze(path.Base(file))+"?") {
		return false
	}
	frame := slices.IndexFunc(d.body, row.dashed)
	if d.Title == "" || frame < 0 {
		return true
	}
	if !samePath(squeeze(join(d.body[:frame])), file) {
		return false
	}
	// Letters alone, as line numbers and signs stand between the parts of a wrapped line.
	added := input.NewString
	if strings.HasPrefix(d.Title, "Create") {
		added = input.Content
	}
	for line := range strings.Lines(added) {
		if line := letters(line); !strings.Contains(letters(input.OldString), line) {
			const telling = 60
			return strings.Contains(letters(d.Text()), line[:min(len(line), telling)])
		}
	}
	return true
}

func (d *dialog) showsRead(file string) bool {
	_, shown, _ := strings.Cut(squeeze(join(d.body)), "Read(")
	shown, _, _ = strings.Cut(shown[:max(strings.LastIndexByte(shown, ')'), 0)], "·")
	return samePath(shown, file)
}

// showsURL wants the address to end a row, so that it is not the start of a longer one.
func (d *dialog) showsURL(url string) bool {
	shown := ""
	for _, r := range d.body {
		if shown += squeeze(r.text); strings.HasSuffix(shown, squeeze(url)) {
			return true
		}
	}
	return false
}

// showsCall checks an MCP tool's name, its numbers, and the start of each text argument; the client cuts long ones.
func (d *dialog) showsCall(p wake.Prompt) bool {
	var arguments map[string]json.RawMessage
	shown := strings.ToLower(alphanumerics(d.Text()))
	has := func(text string) bool {
		const telling = 40
		text = strings.ToLower(alphanumerics(text))
		return strings.Contains(shown, text[:min(len(text), telling)])
	}
	if d.Title != "" && !strings.HasPrefix(d.Title, "Tool use") || json.Unmarshal(p.ToolInput, &arguments) != nil {
		return false
	}
	words := strings.FieldsFunc(d.Text(), func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ')' })
	for _, raw := range arguments {
		var text string
		var number json.Number
		if json.Unmarshal(raw, &text) == nil {
			if line, _, _ := strings.Cut(text, "\n"); !has(line) {
				return false
			}
		} else if json.Unmarshal(raw, &number) == nil && !slices.Contains(words, number.String()) {
			return false
		}
	}
	return has(p.ToolName[strings.LastIndex(p.ToolName, "__"):])
}

// samePath allows for a path that is shown from the working folder or from home.
func samePath(shown, file string) bool {
	file = squeeze(file)
	if shown == "" || path.IsAbs(shown) {
		return shown == file
	}
	for hasAnyPrefix(shown, "../", "~/") {
		_, shown, _ = strings.Cut(shown, "/")
	}
	return strings.HasSuffix("/"+file, "/"+shown)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
