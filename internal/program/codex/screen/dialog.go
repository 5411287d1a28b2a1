package screen

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/patch"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// isKeyHint is true for the row that ends every dialog and menu.
func isKeyHint(row string) bool {
	row = strings.ToLower(row)
	return !isFlush(row) && (strings.Contains(row, "esc ") || strings.Contains(row, "enter "))
}

// readDialog reads the panel that stands in the place of the input box.
func readDialog(s *program.Screen, r rows) {
	if !isKeyHint(r[len(r)-1]) {
		s.Busy = slices.Contains(r, "  Trusting hooks...")
		return
	}
	// A narrow pane wraps the hint.
	end := len(r) - 1
	for end > 0 && isKeyHint(r[end-1]) && option(r[end-1]).Number == 0 {
		end--
	}
	hint := strings.Join(r[end:], " ")
	r = r[:end]
	editing, notes := strings.Contains(hint, "clear notes"), ""
	if bottom := r.last(isRule); editing && r[:max(bottom, 0)].last(isRule) >= 0 {
		top := r[:bottom].last(isRule)
		r, notes = r[:top], "\n"+strings.TrimPrefix(strings.TrimSpace(strings.Join(r[top+1:bottom], "\n")), cursor)
	}
	first := r.last(func(row string) bool { return option(row).Number == 1 })
	if s.Menu = true; first < 0 {
		return
	}
	s.Options = options(r[first:], notes)
	// The conversation's entries start in the first column, and the panel's text does not.
	body := r[r[:first].last(isFlush)+1 : first]
	switch label := s.Options[0].Label; {
	case strings.Contains(hint, "enter to submit"):
		s.Dialog = questionDialog(body, s.Options)
	case strings.HasPrefix(label, "Yes, implement this plan"):
		s.Dialog = planDialog(s.Options)
	case strings.HasPrefix(label, "Yes, proceed"):
		s.Dialog = permissionDialog(body, s.Options)
	}
	if s.Dialog != nil {
		s.Menu, s.Dialog.Editing = false, editing
	}
}

// option reads a row such as "› 1. Yes". Its Number is 0 for any other row.
func option(row string) program.Option {
	text, selected := strings.CutPrefix(strings.TrimSpace(row), cursor+" ")
	digits, label, numbered := strings.Cut(text, ". ")
	number, err := strconv.Atoi(digits)
	const deepest = 4
	if !numbered || err != nil || number < 1 || len(row)-len(strings.TrimLeft(row, " ")) > deepest {
		return program.Option{}
	}
	o := program.Option{Number: number, Label: label, Selected: selected}
	if len(digits) == 1 {
		o.Key = pane.Key(digits)
	}
	return o
}

// options adds the notes that are being written to the label of the selected option.
func options(r rows, notes string) (found []program.Option) {
	for _, row := range r {
		if o := option(row); o.Number == len(found)+1 {
			found = append(found, o)
		} else if row != "" {
			found[len(found)-1].Label += "\n" + strings.TrimSpace(row)
		}
	}
	if at := slices.IndexFunc(found, func(o program.Option) bool { return o.Selected }); at >= 0 {
		found[at].Label += notes
	}
	return found
}

func questionDialog(body rows, options []program.Option) *program.Dialog {
	var number, count int
	at := body.last(func(row string) bool {
		_, err := fmt.Sscanf(row, "  Question %d/%d", &number, &count)
		return err == nil
	})
	if at < 0 || number < 1 || number > count {
		return nil
	}
	if other := &options[len(options)-1]; strings.HasPrefix(other.Label, "None of the above") {
		other.Meaning = program.TakesText
	}
	text := strings.TrimSpace(strings.Join(body[at+1:], "\n"))
	return &program.Dialog{
		Kind: wake.PromptQuestion, Text: text, Question: number - 1, ReasonKey: pane.Tab, ReasonFollows: true,
		Fits: func(p wake.Prompt) bool {
			return len(p.Questions) == count && program.Visible(p.Questions[number-1].Question) == program.Visible(text)
		},
	}
}

// planDialog fits any plan, because only the newest can be open.
func planDialog(options []program.Option) *program.Dialog {
	options[0].Meaning = program.AllowsOnce
	if no := &options[len(options)-1]; strings.HasPrefix(no.Label, "No, ") {
		no.Meaning = program.Refuses
	}
	return &program.Dialog{
		Kind: wake.PromptPlan, Text: "Implement this plan?", ReasonFollows: true,
		Fits: func(p wake.Prompt) bool { return p.Kind == wake.PromptPlan },
	}
}

func permissionDialog(body rows, options []program.Option) *program.Dialog {
	for i, o := range options {
		switch {
		case i == 0:
			options[i].Meaning = program.AllowsOnce
		case strings.HasPrefix(o.Label, "Yes, and don't ask again"):
			options[i].Meaning = program.AllowsAlways
		case strings.HasPrefix(o.Label, "No, and tell"):
			options[i].Meaning = program.Refuses
		}
	}
	body = body[max(slices.IndexFunc(body, startsWith("  Would you like to")), 0):]
	return &program.Dialog{
		Kind: wake.PromptPermission, Text: strings.TrimSpace(strings.Join(body, "\n")),
		// A prompt that followed a subagent's dialog would go to the main thread.
		ReasonFollows: !slices.ContainsFunc(body, startsWith("  Thread: ")),
		Fits: func(p wake.Prompt) bool {
			subject := gjson.GetBytes(p.ToolInput, "command").Str
			return p.ToolName == "Bash" && showsCommand(body, subject) || p.ToolName == "apply_patch" && showsPatch(body, subject)
		},
	}
}

func startsWith(prefix string) func(string) bool {
	return func(row string) bool { return strings.HasPrefix(row, prefix) }
}

// showsCommand compares all that the dialog shows of the command.
func showsCommand(body rows, command string) bool {
	start := slices.IndexFunc(body, startsWith("  $ "))
	if start < 0 {
		return false
	}
	want := "$" + program.Visible(command)
	if cut := body.last(func(row string) bool { return row != "" }); cut > start && strings.HasPrefix(body[cut], "  [… ") {
		return strings.HasPrefix(want, program.Visible(strings.Join(body[start:cut], "")))
	}
	return want == program.Visible(strings.Join(body[start:], ""))
}

// showsPatch goes by the files, because the changes are shown in the conversation and may have scrolled away.
func showsPatch(body rows, text string) bool {
	shown, files := program.Visible(strings.Join(body, "")), patch.Files(text)
	return strings.HasPrefix(shown, "Wouldyouliketomakethefollowingedits") && len(files) > 0 && !slices.ContainsFunc(files, func(f program.File) bool {
		return !f.Removes && !strings.Contains(shown, program.Visible(string(filepath.Separator)+filepath.Base(f.Path)))
	})
}
