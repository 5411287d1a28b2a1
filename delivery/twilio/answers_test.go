package twilio

import (
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

const quickAnswers = "answers = true\npoll_interval = '5ms'"

func TestRepliesAnswerOncePerCode(t *testing.T) {
	account, fake := paired(t, quickAnswers)
	question, permission := rt.Question("Which?", "Postgres", "SQLite"), rt.Permission("make")
	rt.Deliver(t, account, question, delivery.Done)
	first := fake.ReplyCode()
	if got := fake.Newest(); !strings.HasSuffix(got, "Which?\n1) Postgres\n2) SQLite\nReply: "+first+" <number>") {
		t.Errorf("got %q", got)
	}
	rt.Deliver(t, account, permission, delivery.Done)
	second := fake.ReplyCode()

	fake.Receive("+15555550199", second+" allow")
	fake.Receive(rt.Phone, "allow")
	fake.Receive(rt.Phone, "I'm driving.")
	fake.Receive(rt.Phone, strings.ToLower(first)+": 2")
	stop := rt.Listen(t, delivery.New(account.Setup))
	rt.Await(t, 4, fake.Sent)
	stop()

	fake.Receive(rt.Phone, first+" 1")
	fake.Receive(rt.Phone, second+" deny not on trunk")
	rt.Listen(t, delivery.New(account.Setup))
	told := rt.Await(t, 6, fake.Sent)[2:]
	for i, want := range []string{"Start your reply with the code", first + ": Answered: 2", "already dealt with", "Answered: deny"} {
		if !strings.Contains(told[i], want) {
			t.Errorf("outcome %d is %q", i, told[i])
		}
	}
	want := []rt.Answer{
		{WakeID: question.ID, Reply: fleet.Reply{Decision: fleet.Respond, Replies: []string{"2"}}, By: "sms it"},
		{WakeID: permission.ID, Reply: fleet.Reply{Decision: fleet.Deny, Reason: "not on trunk"}, By: "sms it"},
	}
	if got := rt.RelayOf(account.Setup).Answers(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestCodesEnd(t *testing.T) {
	for name, end := range map[string]func(*account, *rt.Twilio, string){
		"settled elsewhere": func(account *account, _ *rt.Twilio, id string) {
			answering{account}.Withdraw(t.Context(), id, fleet.Settlement{})
		},
		"paired anew": func(account *account, fake *rt.Twilio, _ string) {
			_ = account.Login(t.Context(), rt.Phone)
			_ = account.Pair(t.Context(), fake.PairingCode())
		},
		"too many wrong codes": func(_ *account, fake *rt.Twilio, _ string) {
			for range maxMisses {
				fake.Receive(rt.Phone, "O0O0O allow")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			account, fake := paired(t, quickAnswers)
			w := rt.Permission("make")
			rt.Deliver(t, account, w, delivery.Done)
			code := fake.ReplyCode()
			end(account, fake, w.ID)
			fake.Receive(rt.Phone, code+" allow")
			rt.Listen(t, delivery.New(account.Setup))
			testrig.Eventually(t, "the outcome", func() bool { return strings.HasPrefix(fake.Newest(), code) })
			if got := rt.RelayOf(account.Setup).Answers(); len(got) > 0 || !strings.Contains(fake.Newest(), "nothing changed") {
				t.Errorf("got %+v, and told %q", got, fake.Newest())
			}
		})
	}
}

func TestOutcomesAreBoundedButAnswersAreNot(t *testing.T) {
	account, fake := paired(t, quickAnswers)
	rt.Deliver(t, account, rt.Permission("make"), delivery.Done)
	code := fake.ReplyCode()
	for range 2 * maxOutcomes {
		fake.Receive(rt.Phone, code+" what?")
	}
	fake.Receive(rt.Phone, code+" allow")
	rt.Listen(t, delivery.New(account.Setup))
	rt.Await(t, 1, rt.RelayOf(account.Setup).Answers)
	if sent := len(fake.Sent()); sent != 2+maxOutcomes {
		t.Errorf("sent %d", sent)
	}
}
