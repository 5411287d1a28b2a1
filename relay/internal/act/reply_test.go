package act

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

func questionOf(multi bool, labels ...string) wake.Question {
	question := wake.Question{MultiSelect: multi}
	for _, label := range labels {
		question.Options = append(question.Options, wake.Option{Label: label})
	}
	return question
}

func TestChosen(t *testing.T) {
	single, multi, sizes := questionOf(false, "Yes, now", "No"), questionOf(true, "Lint", "Unit", "E2E"), questionOf(false, "2", "4", "8")
	for _, c := range []struct {
		question    wake.Question
		reply, want string
	}{
		{single, "2", "No"},
		{single, "yes, NOW", "Yes, now"},
		{single, "2 of them", "2 of them"},
		{single, "No, never", "No, never"},
		{single, "0", "!no option 0"},
		{single, "-1", "!no option -1"},
		{single, "99999999999999999999", "!no option"},
		{single, "1,2", "!one option"},
		{single, "", "!empty"},
		{multi, "3, 1,3", "Lint, E2E"},
		{multi, "e2e, lint", "Lint, E2E"},
		{multi, "Lint, fuzz", "Lint, fuzz"},
		{multi, "1,4", "!no option 4"},
		{sizes, "2", "4"},
		{sizes, "8", "8"},
	} {
		got, err := chosen(c.question, c.reply)
		if refusal, refused := strings.CutPrefix(c.want, "!"); refused && !strings.Contains(fmt.Sprint(err), refusal) || !refused && got != c.want {
			t.Errorf("%q gives %q, %v; want %q", c.reply, got, err, c.want)
		}
	}
}

func TestARepliesKindMustFitThePrompt(t *testing.T) {
	for _, c := range []struct {
		kind  wake.PromptKind
		reply fleet.Reply
		want  string
	}{
		{wake.PromptQuestion, fleet.Reply{Decision: fleet.Always}, "no bare allow"},
		{wake.PromptPlan, fleet.Reply{Decision: fleet.Respond, Replies: []string{"1"}}, "not a question"},
		{wake.PromptPermission, fleet.Reply{Decision: fleet.Always}, "nothing to remember"},
		{wake.PromptPermission, fleet.Reply{Decision: "maybe"}, "not one of"},
		{wake.PromptPermission, fleet.Reply{Decision: fleet.Deny, Reason: strings.Repeat("x", maxReply+1)}, "at most"},
	} {
		if _, err := checkReply(&wake.Prompt{Kind: c.kind}, false, c.reply); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s to a %s: %v, want %q", c.reply.Decision, c.kind, err, c.want)
		}
	}
}

func FuzzChosenIsLabelsOrTheReplyItself(f *testing.F) {
	for _, seed := range []string{"1", "1,3", "lint", " ,", "+2", "0x1"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, reply string, multi bool) {
		got, err := chosen(questionOf(multi, "Lint", "Unit", "E2E"), reply)
		if err != nil || got == reply {
			return
		}
		labels := strings.Split(got, ", ")
		if rest := strings.NewReplacer("Lint", "", "Unit", "", "E2E", "").Replace(strings.Join(labels, "")); got == "" || rest != "" || !multi && len(labels) > 1 {
			t.Errorf("%q became %q", reply, got)
		}
	})
}
