// Package alert words a wake for people. Every human channel shows what it renders.
// The result is plain text without control characters; a channel escapes it for its own markup.
package alert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Kind grades an alert, for a channel's colour, icon or priority.
type Kind string

// The kinds.
const (
	Info    Kind = "info"
	Success Kind = "success"
	Warning Kind = "warning"
	Error   Kind = "error"
)

// Alert is one message for a person. Show Heading (or Title and Label) over Body.
type Alert struct {
	Title string
	// Label names the agent, its branch and its folder. A digest of several agents has none.
	Label string
	// Summary is one line of at most SummaryLimit characters; in a digest, a line per wake.
	Summary  string
	Activity string
	Kind     Kind
	// Choices answer the prompt of Message.Wake. A channel that cuts Summary must not offer Allow.
	Choices []Choice
}

// Choice is one button.
type Choice struct {
	Label string
	Reply fleet.Reply
}

// Heading is the title and the label, on one line.
func (a Alert) Heading() string { return join(separator, a.Title, a.Label) }

// Body is the summary, with the activity on a line below it. It does not hold the label.
func (a Alert) Body() string { return join("\n", a.Summary, a.Activity) }

const separator = " · "

func join(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), between)
}

// Renderer is safe for concurrent use.
type Renderer struct {
	config *registry.Config
	log    logfile.Log
	// logged keeps each gap in a translation to one line of the log.
	logged sync.Map
}

// New makes a renderer with the user's language, titles and templates.
func New(config *registry.Config, log logfile.Log) *Renderer {
	return &Renderer{config: config, log: log}
}

// Render words the message's wake, or with Earlier ones a digest of them all.
func (r *Renderer) Render(m delivery.Message) Alert {
	words := r.wording(m.Origin)
	if len(m.Earlier) > 0 {
		return words.digest(append(slices.Clone(m.Earlier), m.Wake))
	}
	return words.alert(m.Wake)
}

// Phrase is one of registry.TemplateKeys in the message's language, for a channel's own words.
func (r *Renderer) Phrase(m delivery.Message, key string) string {
	return r.wording(m.Origin).say(key)
}

func (words wording) alert(w wake.Wake) Alert {
	return Alert{
		Title:    words.title(w.Status),
		Label:    words.label(w.Session),
		Summary:  words.summary(w),
		Activity: join(separator, words.outlook(w), words.activity(w)),
		Kind:     kindOf(w.Status),
		Choices:  words.choices(w.Prompt),
	}
}

func (words wording) title(status wake.Status) string {
	return cmp.Or(plain.Line(words.config.Statuses[string(status)].Title), words.say("title_"+string(status)), plain.Line(string(status)))
}

func (words wording) label(session wake.Session) string {
	folder := session.FolderName()
	if folder == "" {
		return name(session)
	}
	key := "label"
	if session.GitBranch == "" {
		key = "label_no_branch"
	}
	return words.say(key, "{name}", name(session), "{branch}", short(session.GitBranch), "{folder}", short(folder))
}

// name is the agent_id that a terminal shows, and the label, which tells apart the agents that share one. Commands take both.
func name(session wake.Session) string {
	id := short(session.AgentID)
	if _, host := names.SplitHost(session.Handle); host != "" && id != host {
		id = names.OnHost(id, host)
	}
	return cmp.Or(join(separator, slices.Compact([]string{id, short(session.Label)})...), short(session.Handle))
}

func short(text string) string {
	const longest = 40
	return Cut(plain.Line(text), longest)
}

func (words wording) summary(w wake.Wake) string {
	text := Summary(w)
	if w.Prompt != nil && len(w.Prompt.Questions) > 1 {
		return shorten(text, " ("+words.count("more", len(w.Prompt.Questions)-1)+")")
	}
	if text == "" {
		return cmp.Or(words.say("empty_"+string(w.Status)), words.title(w.Status))
	}
	return text
}

func kindOf(status wake.Status) Kind {
	switch status {
	case wake.StatusTaskComplete, wake.StatusReviewComplete, wake.StatusSubagentComplete:
		return Success
	case wake.StatusQuestion, wake.StatusPlanReady, wake.StatusPermission, wake.StatusAttention,
		wake.StatusLimitReached, wake.StatusStalled, wake.StatusStartupBlocked, wake.StatusLooping, wake.StatusGuardDenied:
		return Warning
	case wake.StatusAPIError, wake.StatusAPIOverloaded, wake.StatusToolFailure, wake.StatusSessionLost:
		return Error
	}
	return Info
}

func (words wording) choices(prompt *wake.Prompt) []Choice {
	const longestLabel = 40
	var choices []Choice
	switch {
	case prompt == nil:
	case prompt.Kind == wake.PromptPermission && prompt.ToolName != "":
		if _, whole := request(prompt); whole {
			choices = append(choices, Choice{words.say("allow"), fleet.Reply{Decision: fleet.Allow}})
		}
		choices = append(choices, Choice{words.say("deny"), fleet.Reply{Decision: fleet.Deny}})
	case prompt.Kind == wake.PromptQuestion && len(prompt.Questions) == 1 && !prompt.Questions[0].MultiSelect:
		for i, option := range prompt.Questions[0].Options {
			number := strconv.Itoa(i + 1)
			choices = append(choices, Choice{
				cmp.Or(Cut(plain.Line(option.Label), longestLabel), number),
				fleet.Reply{Decision: fleet.Respond, Replies: []string{number}},
			})
		}
	}
	return choices
}
