package wake

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// TextOptions tunes Text. The zero value gives the whole response.
type TextOptions struct {
	// ResponseChars keeps the last so many characters of the response, where its conclusion is.
	ResponseChars int
	// LegacySections adds version 1's [PANE CONTENT].
	LegacySections bool
}

// Text renders the wake as sections under bracketed headers.
// A content line that could pass for a header gets a backslash in front.
func (w Wake) Text(options TextOptions) string {
	var out strings.Builder
	section := func(header string, lines ...string) {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.WriteString("[" + header + "]\n")
		for line := range strings.Lines(Printable(strings.Join(lines, "\n"))) {
			if looksLikeHeader(line) {
				out.WriteByte('\\')
			}
			out.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}

	section("SESSION IDENTITY", w.identityLines()...)
	section("TRIGGER", w.triggerLines()...)
	switch {
	case w.Prompt != nil:
		section(w.Prompt.section())
	case len(w.Answers) > 0:
		section("ANSWER SELECTED", answerLines(w.Answers)...)
	case w.Response != "":
		section("CLAUDE RESPONSE", lastChars(Printable(w.Response), options.ResponseChars))
	}
	if w.Message != "" {
		section("MESSAGE", w.Message)
	}
	section("STATE HINT", w.stateLines()...)
	if options.LegacySections {
		section("PANE CONTENT", w.PaneContent...)
	}
	section("PANE DELTA", w.PaneDelta...)
	section("CONTEXT PRESSURE", pressureLine(w.ContextPressure))
	if w.Conversation != nil {
		section("CONVERSATION", w.Conversation.lines()...)
	}
	section("AVAILABLE ACTIONS", w.Actions...)
	return out.String()
}

func (w Wake) identityLines() []string {
	lines := []string{
		field("wake_message_version", fmt.Sprint(w.Version)),
		field("wake_id", w.ID),
		field("agent_id", w.Session.AgentID),
	}
	if w.Session.TmuxSessionName != "" {
		lines = append(lines, field("tmux_session_name", w.Session.TmuxSessionName))
	}
	lines = append(lines, field("timestamp", w.Timestamp.UTC().Format(time.RFC3339)), field("handle", w.Session.Handle))
	lines = appendKnown(lines, "label", w.Session.Label)
	lines = appendKnown(lines, "git_branch", w.Session.GitBranch)
	return appendKnown(lines, "folder", cmp.Or(w.Session.Folder, w.Session.Cwd))
}

func (w Wake) triggerLines() []string {
	lines := []string{field("type", string(w.Trigger)), field("status", string(w.Status))}
	if w.Tool != nil {
		lines = append(lines, field("tool", w.Tool.Name+" "+string(w.Tool.Outcome)))
	}
	if w.Subagent != nil {
		lines = append(lines, field("subagent", w.Subagent.Type+" "+w.Subagent.ID))
	}
	if !w.ResetsAt.IsZero() {
		lines = append(lines, field("resets_at", w.ResetsAt.UTC().Format(time.RFC3339)))
	}
	if r := w.Recovery; r.InHand() {
		lines = append(lines, field("recovery", fmt.Sprintf("in hand, so no action is needed: %s at %s (try %d of %d)", r.Next, r.At.UTC().Format(time.RFC3339), r.Try, r.Tries)))
	} else if r != nil {
		lines = append(lines, "recovery: gave up")
	}
	if w.Reminder > 0 {
		lines = append(lines, field("reminder", fmt.Sprint(w.Reminder)))
	}
	if w.Repeat {
		lines = append(lines, "repeat: true")
	}
	if w.Actor != nil {
		lines = append(lines, field("actor", w.Actor.By))
		lines = appendKnown(lines, "verb", w.Actor.Verb)
		lines = appendKnown(lines, "note", w.Actor.Note)
	}
	lines = appendKnown(lines, "reply_to", strings.Join(w.ReplyTo, " "))
	return appendKnown(lines, "task", w.Task)
}

func (w Wake) stateLines() []string {
	lines := []string{field("state", string(w.State))}
	for _, task := range w.BackgroundTasks {
		lines = append(lines, field("background_"+task.Type, task.Description))
	}
	return lines
}

func (p *Prompt) section() (header, body string) {
	var lines []string
	switch p.Kind {
	case PromptQuestion:
		header = "ASK USER QUESTION"
		for i, q := range p.Questions {
			if i > 0 {
				lines = append(lines, "")
			}
			lines = append(lines, q.lines()...)
		}
	case PromptPlan:
		header, lines = "PLAN", []string{p.Plan}
	default:
		header = "PERMISSION REQUEST"
		if p.ToolName != "" {
			lines = []string{field("Tool", SpelledOut(p.ToolName)), field("Input", spelledOutJSON(string(p.ToolInput)))}
		}
	}
	if p.Truncated {
		lines = append(lines, "(cut to the size limit)")
	}
	for _, grant := range p.Always {
		lines = append(lines, field("Always adds", grant.String()))
	}
	return header, strings.Join(lines, "\n")
}

func (q Question) lines() []string {
	multi := "no"
	if q.MultiSelect {
		multi = "yes"
	}
	lines := []string{field("Question", q.Question), field("Header", q.Header), field("Multi-select", multi), "Options:"}
	for i, option := range q.Options {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, field(option.Label, option.Description)))
	}
	return lines
}

func answerLines(answers []Answer) []string {
	var lines []string
	for _, a := range answers {
		lines = append(lines, field("Question", a.Question), field("Answer", a.Answer))
	}
	return lines
}

func pressureLine(p *ContextPressure) string {
	if p == nil {
		return "unknown"
	}
	return fmt.Sprintf("%d%% [%s]", p.Percent, strings.ToUpper(string(p.Level)))
}

// field stays on one line, so that a value cannot add a field.
func field(name, value string) string {
	return strings.ReplaceAll(Printable(name+": "+value), "\n", " ")
}

func appendKnown(lines []string, name, value string) []string {
	if value == "" {
		return lines
	}
	return append(lines, field(name, value))
}

// looksLikeHeader is true for a line that opens with bracketed capitals, or
// holds nothing but bracketed words, whatever invisible characters pad it.
func looksLikeHeader(line string) bool {
	line = strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	rest, opened := strings.CutPrefix(line, "[")
	name, after, closed := strings.Cut(rest, "]")
	if !opened || !closed || len(name) < 4 || strings.ContainsAny(name, `0123456789",`) {
		return false
	}
	return after == "" || name == strings.ToUpper(name)
}

func lastChars(text string, limit int) string {
	if limit <= 0 || len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return fmt.Sprintf("(%d earlier characters left out)\n%s", len(runes)-limit, string(runes[len(runes)-limit:]))
}
