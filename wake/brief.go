package wake

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The sizes of a brief line in bytes. A request gets more room than a report, because someone must judge it.
const (
	briefReport  = 180
	briefRequest = 255
	// briefText is the room that the text keeps, however long the names before it are.
	briefText = 60
	briefName = 48
)

// The marks that follow a text in a brief line.
const (
	markCut        = " (cut)"
	markIncomplete = " (incomplete)"
)

// Brief renders the wake as one line, without a final newline: the id, the handle, the branch, the status and how full
// the context is, and then what is asked or answered. A value that is not known is "-". All free text is a JSON string,
// so it cannot add a line or a field. "(cut)" follows a text that was shortened, and "(incomplete)" a request
// whose text does not say all that it would do.
func (w Wake) Brief() string {
	line := w.briefHead()
	switch {
	case w.Prompt != nil && (w.Prompt.Kind != PromptPermission || w.Prompt.ToolName != ""):
		return w.Prompt.brief(line)
	case len(w.Answers) > 0:
		for _, answer := range w.Answers {
			line += " " + excerpt(flat(answer.Answer), briefText)
		}
		return line
	case w.Prompt != nil:
		return fill(line, flat(w.Message), briefRequest) + markIncomplete
	case w.Message != "":
		return fill(line, flat(w.Message), briefRequest)
	case w.Tool != nil:
		return fill(line, flat(w.Tool.Summary), briefReport)
	case w.Status == StatusQuestion && w.Response != "":
		return line + " " + closingQuestion(flat(w.Response), room(line, briefRequest))
	}
	return fill(line, flat(w.Response), briefReport)
}

func (w Wake) briefHead() string {
	pressure := "-"
	if w.ContextPressure != nil {
		pressure = fmt.Sprintf("%d%%", w.ContextPressure.Percent)
	}
	handle := w.Session.Handle
	line := strings.Join([]string{word(w.ID), word(handle), word(w.Session.GitBranch), word(string(w.Status)), pressure}, " ")
	// A handle begins with the agent_id, unless that is long or was given later.
	handle, _, _ = strings.Cut(handle, "@")
	if name := w.Session.AgentID; name != "" && name != handle[:max(strings.LastIndexByte(handle, '-'), 0)] {
		line += " name=" + word(name)
	}
	// Only a state that the status does not suggest is worth its bytes.
	if w.Trigger.Defaults().EndsTurn && w.State != StateIdle && w.State != StateError || w.Trigger == TriggerIdle && w.State != StateIdle {
		line += " state=" + word(string(w.State))
	}
	if w.Actor != nil {
		line += " by=" + word(w.Actor.By)
		if w.Actor.Verb != "" {
			line += " " + word(w.Actor.Verb)
		}
	}
	if w.Tool != nil {
		line += " " + word(w.Tool.Name)
	}
	if !w.ResetsAt.IsZero() {
		line += " resets_at=" + w.ResetsAt.UTC().Format(time.RFC3339)
	}
	if w.Recovery != nil {
		line += " recovery=" + word(string(w.Recovery.Next))
	}
	if w.Reminder > 0 {
		line += fmt.Sprintf(" reminder=%d", w.Reminder)
	}
	if w.Repeat {
		line += " (repeat)"
	}
	return line
}

func (p *Prompt) brief(line string) string {
	const longestQuestion = 200
	whole := !p.Truncated
	switch p.Kind {
	case PromptQuestion:
		for _, q := range p.Questions {
			line += " " + excerpt(flat(q.Question), longestQuestion)
			if q.MultiSelect {
				line += " (multi-select)"
			}
			for i, option := range q.Options {
				line += fmt.Sprintf(" %d=%s", i+1, excerpt(flat(option.Label), briefText))
			}
		}
	case PromptPlan:
		line = fill(line, flat(p.Plan), briefRequest)
	default:
		var subject string
		subject, whole = p.Subject()
		size := briefRequest
		if !whole {
			size -= len(markIncomplete)
		}
		line = fill(line+" "+word(p.ToolName), SpelledOut(subject), size)
	}
	if !whole {
		line += markIncomplete
	}
	return line
}

// fill adds as much of text as keeps the line within size.
func fill(line, text string, size int) string {
	if text == "" {
		return line
	}
	return line + " " + excerpt(text, room(line, size))
}

func room(line string, size int) int { return max(size-len(line)-1, briefText) }

// excerpt quotes the start of text in at most size bytes, and marks a cut.
func excerpt(text string, size int) string {
	if len(text) <= size && len(quote(text)) <= size {
		return quote(text)
	}
	kept := strings.ToValidUTF8(text[:min(len(text), size)], "")
	for len(quote(kept))+len(markCut) > size {
		_, last := utf8.DecodeLastRuneInString(kept)
		kept = kept[:len(kept)-last]
	}
	return quote(kept) + markCut
}

// closingQuestion quotes the end of a response, or in a long one what leads up to its last question mark.
func closingQuestion(text string, size int) string {
	if len(quote(text)) <= size {
		return quote(text)
	}
	if at := strings.LastIndexAny(text, "?？"); at >= 0 && len(text)-at > size/2 {
		_, mark := utf8.DecodeRuneInString(text[at:])
		text = text[:at+mark]
	}
	kept := strings.ToValidUTF8(text[max(len(text)-size, 0):], "")
	for len(quote(kept))+len(markCut) > size {
		_, first := utf8.DecodeRuneInString(kept)
		kept = kept[first:]
	}
	return quote(kept) + markCut
}

// word is a name as it is. One that could pass for anything else is quoted.
func word(name string) string {
	plain := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !invisible(r) || strings.ContainsRune("-_./@+", r)
	}
	if len(name) <= briefName && strings.TrimFunc(name, plain) == "" {
		return cmp.Or(name, "-")
	}
	return excerpt(SpelledOut(name), briefName)
}

// flat is prose on one line.
func flat(text string) string { return strings.Join(strings.Fields(Printable(text)), " ") }

// quote makes a JSON string of text whose only control characters are newlines and tabs.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch r {
		case '\n':
			out.WriteString(`\n`)
		case '\t':
			out.WriteString(`\t`)
		case '"', '\\':
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String() + `"`
}
