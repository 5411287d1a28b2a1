package hooks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// The most that a wake holds of each thing that an agent can make as large as it likes. Sizes are in bytes.
const (
	maxQuestions   = 16
	maxOptions     = 32
	maxListed      = 100
	maxQuestion    = 64 << 10
	maxAnswer      = 256 << 10
	maxLabel       = 1 << 10
	maxDescription = 4 << 10
)

// trimmer cuts things to size, and remembers whether it had to.
type trimmer struct{ trimmed bool }

func (t *trimmer) text(text string, limit int) string {
	t.trimmed = t.trimmed || len(text) > limit
	return plain.Clip(text, limit)
}

func firstOf[T any](t *trimmer, list []T, limit int) []T {
	t.trimmed = t.trimmed || len(list) > limit
	return slices.Clone(list[:min(len(list), limit)])
}

// shortLabel numbers a label that it cuts, so that two with the same start stay apart.
func shortLabel(index int, label string) string {
	if len(label) <= maxLabel {
		return label
	}
	return fmt.Sprintf("%s (%d)", plain.Clip(label, maxLabel), index+1)
}

func boundedPrompt(whole *wake.Prompt) *wake.Prompt {
	var t trimmer
	p := *whole
	p.Questions, p.Always = firstOf(&t, p.Questions, maxQuestions), firstOf(&t, p.Always, maxListed)
	for i := range p.Questions {
		q := &p.Questions[i]
		q.Question, q.Header, q.Options = t.text(q.Question, maxQuestion), t.text(q.Header, maxLabel), firstOf(&t, q.Options, maxOptions)
		for j, option := range q.Options {
			q.Options[j].Label, q.Options[j].Description = shortLabel(j, option.Label), t.text(option.Description, maxDescription)
			t.trimmed = t.trimmed || q.Options[j].Label != option.Label
		}
	}
	for i := range p.Always {
		p.Always[i].Rule = t.text(p.Always[i].Rule, maxDescription)
	}
	p.Truncated = p.Truncated || t.trimmed
	return &p
}

// wholeReplies puts back the labels that the wake had cut, because the agent knows only the whole ones.
func wholeReplies(replies []string, asked []wake.Question) []string {
	for i := range min(len(replies), len(asked)) {
		for j, option := range asked[i].Options {
			if short := shortLabel(j, option.Label); short != option.Label {
				replies[i] = strings.ReplaceAll(replies[i], short, option.Label)
			}
		}
	}
	return replies
}

// boundedAnswers spells each label as the question's wake did.
func boundedAnswers(answers []wake.Answer, asked []wake.Question) []wake.Answer {
	answers = answers[:min(len(answers), maxQuestions)]
	for i, answer := range answers {
		if at := slices.IndexFunc(asked, func(q wake.Question) bool { return q.Question == answer.Question }); at >= 0 {
			for j, option := range asked[at].Options {
				if short := shortLabel(j, option.Label); short != option.Label {
					answer.Answer = strings.ReplaceAll(answer.Answer, option.Label, short)
				}
			}
		}
		answers[i] = wake.Answer{Question: plain.Clip(answer.Question, maxQuestion), Answer: plain.Clip(answer.Answer, maxAnswer)}
	}
	return answers
}

func boundedTasks(tasks []wake.BackgroundTask) []wake.BackgroundTask {
	tasks = tasks[:min(len(tasks), maxListed)]
	for i := range tasks {
		task := &tasks[i]
		task.ID, task.Type, task.Description = plain.Clip(task.ID, maxLabel), plain.Clip(task.Type, maxLabel), plain.Clip(task.Description, maxLabel)
	}
	return tasks
}
