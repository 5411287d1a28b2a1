package remote_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func pairAndStartClaude(h *testrig.Home, twilio *rt.Twilio) testrig.Pane {
	h.Must("sms", "login", rt.Phone)
	h.Must("sms", "pair", twilio.PairingCode())
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	return h.StartClaude("warden")
}

func deliveryTo(record fleet.Record, name string) fleet.Delivery {
	if at := slices.IndexFunc(record.Deliveries, func(d fleet.Delivery) bool { return d.Destination == name }); at >= 0 {
		return record.Deliveries[at]
	}
	return fleet.Delivery{}
}

func TestAnIgnoredQuestionEscalatesToNtfyAndItsButtonCancelsTheSMS(t *testing.T) {
	t.Parallel()
	phone, twilio, h := rt.StartNtfy(t), rt.StartTwilio(t), testrig.NewHome(t)
	boss := h.NewInbox("boss")
	h.Config(fmt.Sprintf(`%s
[destinations.phone]
type = "webhook"
preset = "ntfy"
url = "%s/alerts"
statuses = ["question"]
after = "1s"
answers = true

[destinations.sms]
%s
after = "5m"
`, boss.Table, phone.URL, twilio.Keys))
	pane := pairAndStartClaude(h, twilio)

	pane.Say("play:ask")
	question := h.Next(wake.TriggerQuestion)
	alert := phone.Await("alerts", 1)
	testrig.Eventually(t, "the orchestrator to have it", func() bool {
		return slices.ContainsFunc(boss.Wakes(), func(w wake.Wake) bool { return w.ID == question.ID })
	})
	if text := deliveryTo(h.Show(question.ID), "sms"); text.State != fleet.Pending {
		t.Fatalf("before the answer, the SMS is %+v", text)
	}

	phone.Press(alert, "SQLite")
	pane.Await("Going with your choice.")
	if got := h.Next(wake.TriggerQuestionAnswered).Answers; len(got) != 1 || got[0].Answer != "SQLite" {
		t.Errorf("the agent got %+v", got)
	}
	if told := phone.Await("alerts", 2).Get("message").Str; told != "Answered: SQLite" {
		t.Errorf("told %q", told)
	}
	record := h.Show(question.ID)
	if record.Settled == nil || record.Settled.By != "ntfy phone" || deliveryTo(record, "sms").State != fleet.Withdrawn {
		t.Errorf("got %+v, settled %+v", record.Deliveries, record.Settled)
	}
	if sent := twilio.Sent(); len(sent) != 1 {
		t.Errorf("texts beyond the pairing code: %q", sent)
	}
}

func TestATextAllowsACommandAfterARestart(t *testing.T) {
	t.Parallel()
	twilio, h := rt.StartTwilio(t), testrig.NewHome(t)
	h.Config("[destinations.sms]\n" + twilio.Keys + "statuses = ['permission']\nanswers = true\npoll_interval = '100ms'")
	pane := pairAndStartClaude(h, twilio)

	pane.Say("play:permission")
	if text := rt.Await(t, 2, twilio.Sent)[1]; !strings.Contains(text, "Bash: mkdir -p build && touch build/stamp\n") {
		t.Fatalf("texted %q", text)
	}
	code := twilio.ReplyCode()
	h.Must("stop")
	twilio.Receive(rt.Phone, code+" allow")
	relay := h.Command("wakerelay", "serve")
	rt.Must(t, relay.Start())
	go func() { _ = relay.Wait() }()

	pane.Await("The build step is over")
	if sent := rt.Await(t, 3, twilio.Sent); sent[2] != code+": Answered: allow" || h.Exec(h.Command("test", "-f", "build/stamp")).Code != 0 {
		t.Errorf("texted %q, or the command did not run", sent)
	}
}
