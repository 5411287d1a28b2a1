package webhook

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestNtfyContract(t *testing.T) {
	t.Parallel()
	phone := rt.StartNtfy(t)
	rt.Contract(t, func(t *testing.T, keys string) rt.Subject {
		return subject(t, phone.Another(t), "ntfy", "/"+rt.Credential, "answers = true\n"+keys)
	})
	for _, message := range phone.Events(rt.Credential, "message") {
		if message.Get("attachment").Exists() || message.Get("content_type").Exists() {
			t.Errorf("not plain text: %s", message.Raw)
		}
	}
}

func TestNtfyButtonWorksOnceAndAcrossARestart(t *testing.T) {
	t.Parallel()
	phone := rt.StartNtfy(t)
	s, w := subject(t, phone.Server, "ntfy", "/alerts", "answers = true"), rt.Question("Which?", "A", "B", "C", "D")
	relay := rt.RelayOf(s.Setup)
	rt.Deliver(t, s, w, delivery.Done)
	first, more := phone.Await("alerts", 1), phone.Await("alerts", 2)
	if !strings.Contains(first.Get("message").Str, "4) D: about D") || first.Get("actions.#").Int() != 3 {
		t.Errorf("got %s", first.Raw)
	}

	phone.Post("alerts-answers", "a guess")
	phone.Press(more, "D") // while no relay runs
	stop := rt.Listen(t, delivery.New(s.Setup))
	if told := phone.Await("alerts", 3).Get("message").Str; told != "Answered: D" {
		t.Errorf("told %q", told)
	}
	stop()

	rt.Listen(t, delivery.New(s.Setup))
	phone.Press(first, "A")
	if told := phone.Await("alerts", 4).Get("message").Str; !strings.Contains(told, "already dealt with") {
		t.Errorf("told %q", told)
	}
	if got := relay.Answers(); len(got) != 1 || got[0].WakeID != w.ID || got[0].Replies[0] != "4" {
		t.Errorf("got %+v", got)
	}

	s.Destination.(delivery.Withdrawer).Withdraw(t.Context(), w.ID, fleet.Settlement{})
	if cleared := rt.Await(t, 2, func() []gjson.Result { return phone.Events("alerts", "message_clear") }); cleared[0].Get("sequence_id").Str != w.ID {
		t.Errorf("cleared %v", cleared)
	}
}

func TestNtfyOffersAllowOnlyForAWholePlan(t *testing.T) {
	t.Parallel()
	phone := rt.StartNtfy(t)
	s := subject(t, phone.Server, "ntfy", "/alerts", "answers = true")
	for i, want := range []string{`["Allow","Deny"]`, `["Deny"]`} {
		rt.Deliver(t, s, rt.Plan(strings.Repeat("Move the lexer.\n", 1+300*i)), delivery.Done)
		if got := phone.Await("alerts", i+1).Get("actions.#.label").Raw; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNtfyWithAccountsKeepsItsTokenOutOfButtons(t *testing.T) {
	t.Parallel()
	relayToken, buttonToken := "tk"+"_"+strings.Repeat("r", 29), "tk"+"_"+strings.Repeat("b", 29)
	unusedPassword := "$2a$10$" + strings.Repeat("a", 53)
	phone := rt.StartNtfy(t, "NTFY_AUTH_FILE=auth.db", "NTFY_AUTH_DEFAULT_ACCESS=deny-all",
		"NTFY_AUTH_USERS=relay:"+unusedPassword+":admin,button:"+unusedPassword+":user",
		"NTFY_AUTH_ACCESS=button:presses:write-only", "NTFY_AUTH_TOKENS=relay:"+relayToken+",button:"+buttonToken)
	phone.Token = relayToken

	locked := subject(t, phone.Server, "ntfy", "/alerts", "answers = true")
	rt.Deliver(t, locked, rt.Done("Finished."), delivery.Refused)
	stop := rt.Listen(t, locked.Destination)
	testrig.Eventually(t, "the remedy in the log", func() bool { return strings.Contains(rt.Logged(locked.Setup), "set token") })
	stop()

	s := subject(t, phone.Server, "ntfy", "/alerts", "answers = true\nreply_topic = 'presses'\ntoken = '"+relayToken+"'\nreply_token = '"+buttonToken+"'")
	rt.Listen(t, s.Destination)
	rt.Deliver(t, s, rt.Permission("make"), delivery.Done)
	message := phone.Await("alerts", 1)
	if strings.Contains(message.Raw, relayToken) {
		t.Errorf("the token is in %s", message.Raw)
	}
	phone.Press(message, "Allow")
	if got := rt.Await(t, 1, rt.RelayOf(s.Setup).Answers); got[0].Decision != fleet.Allow {
		t.Errorf("got %+v", got)
	}
}

func TestNtfyNamesABadTopic(t *testing.T) {
	for path, keys := range map[string]string{"": "", "/a topic": "", "/alerts": `reply_topic = "a/b"`} {
		s := subject(t, service(fakeCustom).serve(t), "ntfy", path, keys)
		if result := rt.Deliver(t, s, rt.Done("Finished."), delivery.Refused); !strings.Contains(result.Detail, "topic") {
			t.Errorf("got %+v", result)
		}
	}
}

func TestNtfyResumesFromAVersion1Cursor(t *testing.T) {
	s := subject(t, service(fakeCustom).serve(t), "ntfy", "/alerts", "answers = true")
	rt.Restore(t, s.Setup, "testdata/v1")
	rt.Listen(t, s.Destination)
	if r := rt.Await(t, 1, s.Server.Requests)[0]; r.Path != "/alerts-answers/json" || r.Query != "since=a1B2c3D4e5F6" {
		t.Errorf("got %+v", r)
	}
}
