package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// actions lists the commands that are valid in the wake's state. own is the prompt that the wake is, if it is one.
func (a *Agent) actions(w *wake.Wake, own *journal.Prompt, routed bool) []string {
	if own == nil && len(a.Prompts) > 0 && w.State != wake.StateTerminated {
		own = &a.Prompts[0]
	}
	if own != nil {
		return append([]string{}, own.Actions...)
	}
	var verbs []string
	switch w.State {
	case wake.StateIdle, wake.StateError:
		verbs = []string{"type <text>", "clear_then <text>", "snapshot"}
	case wake.StateWorking, wake.StateAnswerSubmitted:
		verbs = []string{"type <text>", "esc", "snapshot"}
	case wake.StateMenu:
		verbs = []string{"choose <n>", "esc", "snapshot"}
	}
	actions := a.sends(verbs...)
	if w.Trigger == wake.TriggerSessionLost && !a.Headless {
		actions = append(actions, "wakerelay restart "+a.Handle)
	}
	if routed && w.Trigger.Defaults().Audience != wake.ForInformation {
		actions = append(actions, "wakerelay ack "+w.ID)
	}
	return actions
}

func (a *Agent) promptActions(w *wake.Wake, p *journal.Prompt) []string {
	var flags []string
	switch prompt := w.Prompt; {
	case !a.Answerable(prompt, p):
		choose := "choose <n>"
		if prompt.Kind != wake.PromptQuestion {
			choose += " --prompt " + w.ID
		}
		return a.sends(choose, "esc", "snapshot")
	case prompt.Kind == wake.PromptQuestion:
		flags = replyFlags(prompt.Questions)
	case prompt.Kind == wake.PromptPlan:
		flags = []string{"--allow", "--deny <feedback>"}
	case p.Remembers:
		flags = []string{"--allow", "--always", "--deny <reason>"}
	default:
		flags = []string{"--allow", "--deny <reason>"}
	}
	for i, flag := range flags {
		flags[i] = "wakerelay answer " + w.ID + " " + flag
	}
	return slices.Concat(flags, a.sends("esc", "snapshot"))
}

// Answerable is true when `answer` has a way in: a hook that waits, the program's server, or the keys of its dialog.
func (a *Agent) Answerable(prompt *wake.Prompt, p *journal.Prompt) bool {
	return p.Mailbox || a.Origin.Control != "" || a.Origin.Pane != nil && !a.limits.noChoosing && program.Habits{KeysAnswerAll: a.limits.keysAnswerAll}.KeysAnswer(*prompt)
}

func replyFlags(questions []wake.Question) []string {
	if len(questions) == 1 && !questions[0].MultiSelect {
		var flags []string
		for i := range questions[0].Options {
			flags = append(flags, fmt.Sprintf("--reply %d", i+1))
		}
		return append(flags, "--reply <text>")
	}
	var flags []string
	for _, question := range questions {
		if question.MultiSelect {
			flags = append(flags, "--reply <numbers>")
		} else {
			flags = append(flags, "--reply <n>")
		}
	}
	return []string{strings.Join(flags, " ")}
}
