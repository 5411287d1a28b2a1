package remote

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/wake"
)

// Mask hides the secrets in text, also those that colour codes or Markdown's backslashes split.
// It drops those only where it must, because a permission request has to show them.
func Mask(text string) string {
	masked, clean := secrets.Mask(text), joined(text)
	if clean == text {
		return masked
	}
	if whole := secrets.Mask(clean); whole != clean && whole != joined(masked) {
		return whole
	}
	return masked
}

func joined(text string) string { return strings.ReplaceAll(plain.Text(text), `\_`, "_") }

// Outgoing is a copy of the wake that may leave the machine. Call it before any cut,
// which could leave half a key that no pattern knows. A request that lost text is marked Truncated.
func Outgoing(w wake.Wake, detail string) wake.Wake {
	if detail == DetailMinimal {
		return wake.Wake{
			Version: w.Version, ID: w.ID, Timestamp: w.Timestamp, Trigger: w.Trigger, Status: w.Status, State: w.State,
			Session:   wake.Session{Label: Mask(w.Session.Label), Handle: w.Session.Handle},
			PaneDelta: []string{}, Actions: []string{}, ResetsAt: w.ResetsAt, Recovery: w.Recovery, Reminder: w.Reminder,
		}
	}
	session := &w.Session
	maskAll(&w.Response, &w.Message, &session.AgentID, &session.Label, &session.Cwd, &session.GitBranch, &session.TmuxSessionName)
	maskAll(&w.Task, &session.Folder, &session.Window)
	if w.Actor != nil {
		w.Actor = new(*w.Actor)
		maskAll(&w.Actor.By, &w.Actor.Note)
	}
	w.PaneDelta, w.PaneContent, w.Actions = maskLines(w.PaneDelta), maskLines(w.PaneContent), maskLines(w.Actions)
	w.Answers = changed(w.Answers, func(a *wake.Answer) { maskAll(&a.Question, &a.Answer) })
	w.BackgroundTasks = changed(w.BackgroundTasks, func(t *wake.BackgroundTask) { maskAll(&t.Description) })
	if w.Conversation != nil {
		w.Conversation = new(*w.Conversation)
		w.Conversation.Entries = changed(w.Conversation.Entries, func(e *wake.Entry) { maskAll(&e.Text) })
	}
	if w.Tool != nil {
		w.Tool = new(*w.Tool)
		maskAll(&w.Tool.Summary)
	}
	if w.Prompt != nil {
		w.Prompt = maskPrompt(*w.Prompt)
	}
	return w
}

func maskPrompt(prompt wake.Prompt) *wake.Prompt {
	plan, input := Mask(prompt.Plan), maskJSON(prompt.ToolInput)
	prompt.Truncated = prompt.Truncated || plan != prompt.Plan || !bytes.Equal(input, prompt.ToolInput)
	prompt.Plan, prompt.ToolInput = plan, input
	prompt.Always = changed(prompt.Always, func(g *wake.Grant) { maskAll(&g.Rule) })
	prompt.Questions = changed(prompt.Questions, func(q *wake.Question) {
		maskAll(&q.Question, &q.Header)
		q.Options = changed(q.Options, func(o *wake.Option) { maskAll(&o.Label, &o.Description) })
	})
	return &prompt
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

func maskAll(texts ...*string) {
	for _, text := range texts {
		*text = Mask(*text)
	}
}

// maskLines joins the lines first, because a private key spans many.
func maskLines(lines []string) []string {
	if len(lines) == 0 {
		return lines
	}
	return strings.Split(Mask(strings.Join(lines, "\n")), "\n")
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// maskJSON looks at each string as it decodes, then at the whole for values that only their key gives away.
func maskJSON(input json.RawMessage) json.RawMessage {
	if len(input) == 0 {
		return input
	}
	masked := secrets.Mask(jsonString.ReplaceAllStringFunc(string(input), func(literal string) string {
		var text string
		_ = json.Unmarshal([]byte(literal), &text) // the wake's JSON is valid
		if hidden := Mask(text); hidden != text {
			return string(JSON(hidden))
		}
		return literal
	}))
	if !json.Valid([]byte(masked)) {
		return JSON(map[string]string{"masked": masked})
	}
	return json.RawMessage(masked)
}
