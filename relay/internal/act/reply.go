package act

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

const maxReply = 100_000

// checkReply turns a reply into what the hook hands over, or says why it does not fit the prompt.
func checkReply(prompt *wake.Prompt, remembers bool, reply fleet.Reply) (mailbox.Answer, error) {
	if len(reply.Reason)+len(strings.Join(reply.Replies, "")) > maxReply {
		return mailbox.Answer{}, fmt.Errorf("an answer can have at most %d bytes", maxReply)
	}
	isQuestion := prompt.Kind == wake.PromptQuestion
	switch reply.Decision {
	case fleet.Deny:
		return mailbox.Answer{Deny: true, Reason: cmp.Or(strings.TrimSpace(plain.Text(reply.Reason)), "The user denied this.")}, nil
	case fleet.Respond:
		if !isQuestion {
			return mailbox.Answer{}, fmt.Errorf("this is a %s, not a question: use --allow or --deny", prompt.Kind)
		}
		replies, err := checkReplies(prompt.Questions, reply.Replies)
		return mailbox.Answer{Replies: replies}, err
	case fleet.Allow, fleet.Always:
		always := reply.Decision == fleet.Always
		switch {
		case isQuestion:
			return mailbox.Answer{}, errors.New("a question takes no bare allow: use --reply")
		case always && (prompt.Kind == wake.PromptPlan || !remembers):
			return mailbox.Answer{}, fmt.Errorf("the client offers nothing to remember for this %s: use --allow", prompt.Kind)
		}
		return mailbox.Answer{Always: always}, nil
	}
	return mailbox.Answer{}, fmt.Errorf("%q is not one of allow, always, deny, reply", reply.Decision)
}

func checkReplies(questions []wake.Question, replies []string) ([]string, error) {
	if len(replies) != len(questions) {
		return nil, fmt.Errorf("give one --reply for each question: the prompt has %d, and you gave %d", len(questions), len(replies))
	}
	texts := make([]string, len(replies))
	for i, reply := range replies {
		var err error
		if texts[i], err = chosen(questions[i], strings.TrimSpace(plain.Text(reply))); err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return texts, nil
}

// chosen reads numbers, else labels, else free text. A number in range is always a position, even if a label spells it.
func chosen(question wake.Question, reply string) (string, error) {
	if reply == "" {
		return "", errors.New("the reply is empty")
	}
	labelled := func(text string) int {
		return slices.IndexFunc(question.Options, func(o wake.Option) bool { return strings.EqualFold(o.Label, strings.TrimSpace(text)) })
	}
	numbers, numeric := asNumbers(reply)
	outside := slices.IndexFunc(numbers, func(n int) bool { return n < 1 || n > len(question.Options) })
	if at := labelled(reply); at >= 0 && (!numeric || outside >= 0) {
		return question.Options[at].Label, nil
	}
	if outside >= 0 {
		return "", fmt.Errorf("there is no option %d: choose from 1 to %d, or answer in words", numbers[outside], len(question.Options))
	}
	if !numeric {
		for part := range strings.SplitSeq(reply, ",") {
			if numbers = append(numbers, labelled(part)+1); labelled(part) < 0 || !question.MultiSelect {
				return reply, nil
			}
		}
	}
	slices.Sort(numbers)
	if numbers = slices.Compact(numbers); len(numbers) > 1 && !question.MultiSelect {
		return "", errors.New("it takes one option, not several")
	}
	labels := make([]string, len(numbers))
	for i, number := range numbers {
		labels[i] = question.Options[number-1].Label
	}
	return strings.Join(labels, ", "), nil
}

func asNumbers(reply string) (numbers []int, numeric bool) {
	for _, field := range strings.FieldsFunc(reply, func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.Atoi(field)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, len(numbers) > 0
}
