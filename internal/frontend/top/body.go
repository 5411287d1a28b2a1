package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// page collects the lines of a wake. All text goes through add, which strips escape codes.
type page struct {
	width int
	lines []string
}

// add wraps text, with first in front of each of its lines and rest in front of their continuations.
func (p *page) add(style lipgloss.Style, first, rest, text string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(plain.Text(text), "\t", "    "), "\n") {
		margin := first
		for _, row := range wrap(line, p.width-max(cells(first), cells(rest))) {
			p.lines, margin = append(p.lines, margin+style.Render(row)), rest
		}
	}
}

func (p *page) say(style lipgloss.Style, text string) {
	if text != "" {
		p.add(style, "", "", text)
	}
}

// quote shows every character. Its margin tells a new line from a wrapped one, and the agent's words from the board's.
func (p *page) quote(text string) {
	p.add(normal, faint.Render("│ "), faint.Render("↪ "), wake.SpelledOut(text))
}

func (p *page) gap() { p.lines = append(p.lines, "") }

// layOut makes the lines of the wake on show.
func (b *board) layOut() {
	if b.record == nil || b.tooSmall() {
		return
	}
	p, w := &page{width: b.width - 2}, b.record.Wake
	if task := "Task: " + plain.Line(w.Task); w.Task != "" && b.detail != nil {
		p.add(faint, "", "      ", task)
	} else if w.Task != "" {
		p.say(faint, clip(task, p.width))
	}
	switch {
	case b.question() != nil:
		p.question(w.Prompt.Questions, len(b.detail.replies), b.detail.ticked)
	case w.Prompt != nil:
		p.prompt(w.Prompt)
	default:
		p.news(w)
	}
	if b.detail != nil {
		b.detail.needed = len(p.lines)
		p.gap()
		p.fate(*b.record)
	}
	b.body = p.lines
}

func (p *page) news(w wake.Wake) {
	for _, answer := range w.Answers {
		p.say(bold, answer.Question)
		p.add(normal, "  ", "  ", answer.Answer)
	}
	p.say(normal, w.Message)
	p.say(normal, w.Response)
	if len(w.Answers) == 0 && w.Message == "" && w.Response == "" {
		p.say(faint, strings.Join(w.PaneDelta, "\n"))
	}
}

func (p *page) prompt(prompt *wake.Prompt) {
	switch {
	case prompt.Kind == wake.PromptQuestion:
		for i := range prompt.Questions {
			if i > 0 {
				p.gap()
			}
			p.question(prompt.Questions, i, nil)
		}
	case prompt.Kind == wake.PromptPlan:
		p.quote(strings.TrimRight(prompt.Plan, "\n"))
	case prompt.ToolName == "":
		p.say(normal, "A dialog is open, and the agent did not say what it is about.")
	default:
		p.say(bold, wake.SpelledOut(prompt.ToolName))
		gjson.ParseBytes(prompt.ToolInput).ForEach(func(name, value gjson.Result) bool {
			p.say(cyan, wake.SpelledOut(name.Str))
			p.quote(cmp.Or(value.Str, value.Raw))
			return true
		})
	}
	if len(prompt.Always) > 0 {
		p.say(yellow, "A (always) would also allow")
	}
	for _, grant := range prompt.Always {
		p.quote(grant.String())
	}
	if prompt.Truncated {
		p.say(red, "This was cut to the size limit.")
	}
}

func (p *page) question(questions []wake.Question, at int, ticked []int) {
	q := questions[at]
	if len(questions) > 1 {
		p.say(cyan, fmt.Sprintf("Question %d of %d: %s", at+1, len(questions), q.Header))
	}
	p.say(bold, q.Question)
	for i, option := range q.Options {
		mark := fmt.Sprintf("  %d. ", i+1)
		if slices.Contains(ticked, i+1) {
			mark += "[x] "
		} else if q.MultiSelect {
			mark += "[ ] "
		}
		text := plain.Line(option.Label)
		if option.Description != "" {
			text += ": " + plain.Line(option.Description)
		}
		p.add(normal, cyan.Render(mark), strings.Repeat(" ", len(mark)), text)
	}
}

// fate is who dealt with a wake, and each of its deliveries.
func (p *page) fate(record fleet.Record) {
	if settled := record.Settled; settled != nil {
		text := "Dealt with by " + settled.By + " at " + settled.At.Local().Format(time.TimeOnly)
		if settled.Reply != nil {
			text += ": " + settled.Reply.String()
		}
		if settled.Note != "" {
			text += " (note: " + settled.Note + ")"
		}
		p.say(green, text)
	}
	p.say(faint, "Deliveries of "+record.Wake.ID)
	if len(record.Deliveries) == 0 {
		p.add(faint, "  ", "  ", "none: "+cmp.Or(record.NotRouted, "no destination asks for it"))
	}
	for _, d := range record.Deliveries {
		style := normal
		if d.State == fleet.Failed {
			style = red
		}
		p.add(style, "  ", "    ", fmt.Sprintf("%-12s %-9s  %s  attempts: %d  %s",
			plain.Line(d.Destination), d.State, d.At.Local().Format(time.TimeOnly), d.Attempts, plain.Line(d.Detail)))
	}
}
