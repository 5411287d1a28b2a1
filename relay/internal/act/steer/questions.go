package steer

import (
	"context"
	"fmt"
	"slices"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// answerQuestions gives each question its reply, which is the label of an option or else free text. v shows the dialog.
func (d *driver) answerQuestions(ctx context.Context, v view, p wake.Prompt, replies []string) error {
	if v.Dialog.Question > 0 || v.reviewing() {
		return notNow("a person has begun to answer: %s", v)
	}
	for i, question := range p.Questions {
		if question.MultiSelect || len(replies[i]) > maxReason {
			return fmt.Errorf("keys can give only one option, or at most %d bytes of text: answer question %d in the agent's pane", maxReason, i+1)
		}
	}
	for i, question := range p.Questions {
		err := d.answerQuestion(ctx, &v, p, question, replies[i])
		if err == nil && i+1 < len(p.Questions) && (!v.Shows(p) || v.Dialog.Question != i+1) {
			err = errNoChange
		}
		if err != nil && i == 0 && v.Shows(p) {
			return err
		} else if err != nil {
			return unconfirmed(fmt.Sprintf("the dialog was left at question %d", i+1), v, err)
		}
	}
	return nil
}

// answerQuestion leaves in v what the screen shows afterwards.
func (d *driver) answerQuestion(ctx context.Context, v *view, p wake.Prompt, question wake.Question, reply string) error {
	number := 1 + slices.IndexFunc(question.Options, func(o wake.Option) bool { return o.Label == reply })
	other, takesText := v.OptionThat(program.TakesText)
	if number == 0 && !takesText {
		return fmt.Errorf("this question takes no answer in words: %s", listOptions(*v))
	}
	if err := d.settle(ctx, *v); err != nil {
		return err
	}
	var key pane.Key
	var err error
	if number > 0 {
		key, err = optionKey(*v, number)
	} else {
		key, err = d.writeReason(ctx, *v, p, other, plain.Line(reply))
	}
	if err != nil {
		return err
	}
	at := v.Dialog.Question
	*v, err = d.step(ctx, key, lasting(func(now view) bool { return now.readable() && (!now.Shows(p) || now.Dialog.Question != at) }))
	return err
}
