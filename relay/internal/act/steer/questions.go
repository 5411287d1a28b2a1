package steer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// asks is true while the dialog of p shows the question with this index.
func (v view) asks(p wake.Prompt, index int) bool {
	switch {
	case !v.Shows(p) || v.reviewing():
		return false
	case v.Dialog.Asks != nil:
		return v.Dialog.Asks(p.Questions[index])
	}
	return v.Dialog.Question == index
}

// answerQuestions gives each question its reply, which is the labels of options or else free text. v shows the dialog.
func (d *driver) answerQuestions(ctx context.Context, v view, p wake.Prompt, replies []string) error {
	if !v.asks(p, 0) || slices.ContainsFunc(v.Options, func(o program.Option) bool { return o.Checked }) {
		return notNow("a person has begun to answer: %s", v)
	}
	for i, question := range p.Questions {
		if len(numbersOf(question, replies[i])) == 0 && len(replies[i]) > maxReason {
			return fmt.Errorf("keys can give at most %d bytes of text: answer question %d in the agent's pane", maxReason, i+1)
		}
	}
	for i := range p.Questions {
		err := errNoChange
		if v.asks(p, i) {
			err = d.answerQuestion(ctx, &v, p, i, replies[i])
		}
		if err != nil && i == 0 && v.Shows(p) {
			return err
		} else if err != nil {
			return unconfirmed(fmt.Sprintf("the dialog was left at question %d", i+1), v, err)
		}
	}
	if !v.Shows(p) {
		return nil
	}
	if err := d.settle(ctx, v); err != nil || !v.reviewing() {
		return unconfirmed("the answers were not submitted", v, err)
	}
	_, err := d.step(ctx, cmp.Or(v.Dialog.SubmitKey, pane.Enter), func(now view) bool { return now.readable() && !now.Shows(p) })
	return err
}

// numbersOf finds the options that a reply lists, in their order and with commas between them. There are none for free text.
func numbersOf(question wake.Question, reply string) (numbers []int) {
	if at := slices.IndexFunc(question.Options, func(o wake.Option) bool { return o.Label == reply }); at >= 0 {
		return []int{at + 1}
	}
	rest := reply + ", "
	for i, option := range question.Options {
		if after, found := strings.CutPrefix(rest, option.Label+", "); found {
			numbers, rest = append(numbers, i+1), after
		}
	}
	if rest != "" || !question.MultiSelect {
		return nil
	}
	return numbers
}

// answerQuestion leaves in v what the screen shows afterwards.
func (d *driver) answerQuestion(ctx context.Context, v *view, p wake.Prompt, index int, reply string) error {
	question, key := p.Questions[index], pane.Enter
	numbers, open := numbersOf(question, reply), func(now view) bool { return now.asks(p, index) }
	err := d.settle(ctx, *v)
	switch other, shown := v.OptionThat(program.TakesText); {
	case err != nil:
	case len(numbers) == 0 && shown && !other.Field:
		key, err = d.writeReason(ctx, *v, p, other, plain.Line(reply))
	case len(numbers) == 0:
		err = d.fill(ctx, v, open, program.TakesText, plain.Line(reply))
	case question.MultiSelect:
		err = d.tick(ctx, v, open, numbers)
	default:
		key, err = d.reach(ctx, v, open, numbers[0])
	}
	if err != nil {
		return err
	}
	*v, err = d.step(ctx, key, lasting(func(now view) bool { return now.readable() && !open(now) }))
	return err
}
