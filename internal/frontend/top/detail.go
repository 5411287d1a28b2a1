package top

import (
	"context"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/wake"
)

// detail is the view of one wake, and the only place where a prompt can be answered.
type detail struct {
	id     string
	offset int
	// needed is how many lines the prompt has, and seen how many from the top have been on the screen, with none skipped.
	needed, seen int
	whole        bool

	// replies are to the questions before the current one, and ticked is its chosen options.
	replies []string
	ticked  []int
	// answering is true while an answer is on its way.
	answering bool
}

func (b *board) open() {
	if id := b.currentWake(); id != "" {
		b.detail, b.changed = &detail{id: id}, b.now()
		b.layOut()
	} else if b.row() >= 0 {
		b.note = note{text: b.selected + " has sent no wake yet."}
	}
}

func (b *board) pressInDetail(key string) tea.Cmd {
	step := movement(key, max(b.bodyRows()-1, 1), len(b.body))
	switch {
	case step != 0:
		b.detail.offset += step
	case key == "q" || key == "esc":
		b.detail = nil
		b.layOut()
		if b.currentWake() != "" && b.record != nil && b.currentWake() != b.record.Wake.ID {
			b.changed = b.now()
		}
	case key == "N":
		b.open()
	case (key == "d" || key == "t") && b.record != nil && b.record.Wake.Prompt == nil:
		b.note = note{"This is not a prompt: s sends an instruction.", true}
	case key == "d":
		b.deny()
	case key == "y":
		return b.allow(fleet.Allow)
	case key == "A":
		return b.allow(fleet.Always)
	case key == "t":
		b.typeReply()
	case b.question() != nil && (key == "enter" || key == "left" || key == "backspace" || len(key) == 1 && key >= "1" && key <= "9"):
		return b.pressInQuestion(key)
	default:
		return b.pressAnywhere(key)
	}
	return nil
}

// scroll keeps the selection and the text in view, and notes how much of a prompt has been shown.
func (b *board) scroll() {
	rows, row := b.listRows(), max(b.row(), 0)
	b.firstRow = max(min(b.firstRow, row, len(b.status.Agents)-rows), row-rows+1, 0)
	d := b.detail
	if d == nil || b.record == nil || b.help || b.tooSmall() {
		return
	}
	d.offset = max(min(d.offset, len(b.body)-b.bodyRows()), 0)
	if d.offset <= d.seen {
		d.seen = max(d.seen, d.offset+b.bodyRows())
	}
	if !d.whole && d.seen >= d.needed {
		d.whole, b.changed = true, b.now()
	}
}

// prompt is the one on show, if it is still open and the relay has a way to answer it.
func (b *board) prompt() *wake.Prompt {
	agent, _ := b.agent()
	if b.record == nil || !slices.Contains(agent.OpenPrompts, b.record.Wake.ID) || !b.offers("wakerelay answer ") {
		return nil
	}
	return b.record.Wake.Prompt
}

func (b *board) offers(words string) bool {
	return slices.ContainsFunc(b.record.Wake.Actions, func(action string) bool { return strings.Contains(action, words) })
}

// whyNotAllow is "" once a person can know what they would allow.
func (b *board) whyNotAllow() string {
	switch prompt := b.prompt(); {
	case prompt == nil || prompt.Kind == wake.PromptQuestion:
		return "There is nothing here that the board can allow."
	case prompt.Truncated:
		return "It is too long to show whole: f goes to its pane."
	case !b.detail.whole:
		return "To allow it, scroll through all of it with space."
	}
	return ""
}

func (b *board) allow(decision fleet.Decision) tea.Cmd {
	if why := b.whyNotAllow(); why != "" {
		b.note = note{why, true}
		return nil
	}
	if !b.meant() {
		return nil
	}
	return b.answer(fleet.Reply{Decision: decision})
}

// deny opens its editor even if the prompt has just gone, or the reason would be read as keys.
func (b *board) deny() {
	b.startEditor("Deny "+b.selected+", because", func(reason string) tea.Cmd {
		return b.answer(fleet.Reply{Decision: fleet.Deny, Reason: reason})
	})
	b.editor.optional = true
}

func (b *board) answer(reply fleet.Reply) tea.Cmd {
	if b.detail.answering {
		b.note = note{"An answer is on its way already.", true}
		return nil
	}
	b.detail.answering = true
	result := outcome{done: b.selected + " has your answer.", answered: b.detail.id}
	if b.editor != nil {
		result.typed = b.editor.label
	}
	return b.act(result, func(ctx context.Context) error {
		return b.relay.Answer(ctx, control.AnswerRequest{ID: result.answered, Reply: reply, By: by})
	})
}

// question is the one that keys answer now.
func (b *board) question() *wake.Question {
	if prompt := b.prompt(); b.detail != nil && prompt != nil && len(b.detail.replies) < len(prompt.Questions) {
		return &prompt.Questions[len(b.detail.replies)]
	}
	return nil
}

func (b *board) pressInQuestion(key string) tea.Cmd {
	d, question := b.detail, b.question()
	number, _ := strconv.Atoi(key)
	switch {
	case key == "left" || key == "backspace":
		b.turnTo(d.replies[:max(len(d.replies)-1, 0)])
	case number > len(question.Options), key == "enter" && len(d.ticked) == 0, !b.meant():
	case key == "enter":
		numbers := make([]string, len(d.ticked))
		for i, ticked := range d.ticked {
			numbers[i] = strconv.Itoa(ticked)
		}
		return b.reply(strings.Join(numbers, ","))
	case !question.MultiSelect:
		return b.reply(key)
	case slices.Contains(d.ticked, number):
		d.ticked = slices.DeleteFunc(d.ticked, func(ticked int) bool { return ticked == number })
	default:
		d.ticked = slices.Sorted(slices.Values(append(d.ticked, number)))
	}
	b.layOut()
	return nil
}

func (b *board) typeReply() {
	b.startEditor("Your answer to "+b.selected, func(text string) tea.Cmd {
		question := b.question()
		if question == nil {
			b.note = note{"No question is open here, so nothing was sent.", true}
			return nil
		}
		var parts []string
		for _, number := range b.detail.ticked {
			parts = append(parts, question.Options[number-1].Label)
		}
		delete(b.unsent, b.editor.label)
		return b.reply(strings.Join(append(parts, text), ", "))
	})
}

// reply goes on to the next question, or after the last one answers them all.
func (b *board) reply(text string) tea.Cmd {
	replies := append(slices.Clone(b.detail.replies), text)
	if len(replies) < len(b.prompt().Questions) {
		b.turnTo(replies)
		return nil
	}
	if b.editor != nil {
		b.unsent[b.editor.label] = b.editor.text()
	}
	return b.answer(fleet.Reply{Decision: fleet.Respond, Replies: replies})
}

func (b *board) turnTo(replies []string) {
	b.detail.replies, b.detail.ticked, b.detail.offset, b.changed = replies, nil, 0, b.now()
	b.layOut()
}
