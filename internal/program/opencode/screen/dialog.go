package screen

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// readDialog reads the box that stands in the place of the input. Its last row names its keys.
func readDialog(s *program.Screen, b box) {
	text := slices.DeleteFunc(slices.Clone(b.text), func(row string) bool { return row == "" })
	if len(text) == 0 {
		return
	}
	body, keys := text[:len(text)-1], text[len(text)-1]
	switch {
	case strings.Contains(keys, "Parent ") && strings.Contains(keys, "Prev "):
		s.Aside = &program.Aside{Name: "a subagent's view", Back: pane.Up}
	case len(body) == 0:
	case strings.Contains(keys, "esc dismiss"):
		readQuestion(s, body)
	case strings.HasPrefix(body[0], "△ ") && strings.Contains(keys, "enter confirm"):
		s.Dialog = &program.Dialog{Kind: wake.PromptPermission, Text: strings.Join(body, "\n"), Fits: func(p wake.Prompt) bool {
			return p.Kind == wake.PromptPermission && body[0] == "△ Permission required" && len(body) > 1 && asksFor(body[1:], p)
		}}
	}
}

// asksFor compares a request with the title and the details that its dialog shows.
func asksFor(body []string, p wake.Prompt) bool {
	const fullBox = 6
	title, details := strings.TrimSpace(body[0]), program.Visible(strings.Join(body[1:], ""))
	path, isEdit := strings.CutPrefix(title, "→ Edit ")
	switch isShell := title == "# Shell command"; p.ToolName {
	case "bash":
		command := "$" + program.Visible(gjson.GetBytes(p.ToolInput, "command").Str)
		return isShell && (command == details || len(body) > fullBox && strings.HasPrefix(command, details))
	case "edit":
		return isEdit && strings.HasSuffix(filepath.ToSlash(gjson.GetBytes(p.ToolInput, "filepath").Str), strings.TrimLeft(filepath.ToSlash(path), "~."))
	default:
		return !isShell && !isEdit
	}
}

func readQuestion(s *program.Screen, body []string) {
	var above []string
	for _, row := range body {
		number := strconv.Itoa(len(s.Options) + 1)
		if label, isOption := strings.CutPrefix(row, number+". "); isOption {
			option := program.Option{Number: len(s.Options) + 1, Label: label}
			if len(number) == 1 {
				option.Key = pane.Key(number)
			}
			s.Options = append(s.Options, option)
		} else if len(s.Options) > 0 {
			s.Options[len(s.Options)-1].Label += "\n" + strings.TrimSpace(row)
		} else {
			above = append(above, row)
		}
	}
	d := &program.Dialog{Kind: wake.PromptQuestion, Text: strings.Join(above, "\n"), Reviewing: len(above) > 1 && above[1] == "Review"}
	if n := len(s.Options); n > 0 {
		// The text field opens below the last option.
		d.Editing = strings.Contains(s.Options[n-1].Label, "Type your own answer\n")
		s.Options[n-1].Selected = d.Editing
		if strings.HasPrefix(s.Options[0].Label, "[") {
			d.SubmitKey = pane.Tab
		}
	}
	d.Fits = func(p wake.Prompt) bool {
		return slices.ContainsFunc(p.Questions, func(q wake.Question) bool {
			if d.Reviewing {
				return strings.Contains(d.Text, q.Header+":")
			}
			return strings.Contains(program.Visible(strings.Join(body, "")), program.Visible(q.Question))
		})
	}
	s.Dialog = d
}
