package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

func smsFails(h *testrig.Home, code int, want string, args ...string) {
	h.T.Helper()
	got := h.Run(append([]string{"sms"}, args...)...)
	if got.Code != code || !strings.Contains(got.Stderr, want) || strings.Contains(got.Stderr, rt.Phone[5:]) && code != exitUsage {
		h.T.Errorf("sms %q: %+v, want exit %d and %q", args, got, code, want)
	}
}

func smsTurn(h *testrig.Home, session, response string) wake.Wake {
	h.Hook(h.Event(session, "Stop", testrig.Payload{"last_assistant_message": response, "prompt_id": response}))
	return h.Next(wake.TriggerResponseComplete)
}

func TestSMSThroughTwilio(t *testing.T) {
	t.Parallel()
	twilio, h := rt.StartTwilio(t), testrig.NewHome(t)
	smsFails(h, exitFailed, "[destinations.sms]", "status")
	h.Config("[destinations.sms]\n" + twilio.Keys)
	smsFails(h, exitUsage, "E.164", "login", "555 0123")
	smsFails(h, exitUsage, "six digits", "pair", "12")
	smsFails(h, exitFailed, "no enabled", "logout", "--destination", "other")
	h.Must("sms", "login", rt.Phone)
	if status := h.Must("sms", "status"); !strings.Contains(status, "sms pair CODE") {
		t.Errorf("got %q", status)
	}
	h.Must("sms", "pair", twilio.PairingCode())
	smsFails(h, exitFailed, "register-hooks", "start")

	first := smsTurn(h, "one", "The first is done.")
	rt.Await(t, 2, twilio.Sent)
	h.Must("sms", "stop")
	second := smsTurn(h, "two", "The second is done.")
	rt.Await(t, 3, twilio.Sent)
	smsFails(h, exitFailed, "--agent", "start")
	h.Must("sms", "start", "--agent", second.Session.Handle, "schema", "work")

	switches := map[string]sms.Agent{}
	for _, agent := range testrig.Decode[sms.Status](h, h.Must("sms", "status", "--json")).Agents {
		switches[agent.Handle] = agent
	}
	if len(switches) != 2 || switches[first.Session.Handle].On || switches[second.Session.Handle].Description != "schema work" {
		t.Errorf("got %+v", switches)
	}

	h.Must("test", "sms")
	twilio.Break(rt.Answering(400, rt.TwilioError(400, 21610)))
	h.Hook(h.Event("two", "StopFailure", testrig.Payload{"error": "authentication_failed"}))
	testrig.Eventually(t, "the remedy in status", func() bool { return strings.Contains(h.Must("status"), "text START") })
	shown := h.Must("sms", "status") + h.Must("status", "--json") + h.Read(h.Dirs.Log())
	if !strings.Contains(shown, "3 of 30 texts") || strings.Contains(shown, rt.Phone[5:]) || strings.Contains(shown, rt.Credential) {
		t.Errorf("shown: %s", shown)
	}
	h.Must("sms", "logout")
	smsFails(h, exitFailed, "no phone is paired", "start", "--agent", first.Session.Handle)
}

func TestSMSThroughTocsinWithAnExistingLogin(t *testing.T) {
	t.Parallel()
	tocsin, h := rt.StartTocsin(t), testrig.NewHome(t)
	h.Setenv("CLAUDE_SMS_SERVER_URL", tocsin.URL)
	h.Write(h.Dir+"/.config/tocsin/auth.json", rt.TocsinLogin(rt.TocsinToken, time.Now().Add(time.Hour)))
	h.Config("[destinations.sms]\ntype = 'tocsin'\nheartbeat = '100ms'")

	smsTurn(h, "one", "All done.")
	testrig.Eventually(t, "an event and a heartbeat", func() bool {
		sessions := tocsin.Sessions()
		return len(sessions) == 1 && len(sessions[0].Events) == 1 && len(sessions[0].Heartbeats) > 0
	})
	h.Must("test", "sms")
	h.Hook(h.Event("one", "SessionEnd", testrig.Payload{"reason": "prompt_input_exit"}))
	testrig.Eventually(t, "both sessions to stop", func() bool { return tocsin.Sessions()[0].Stopped() && tocsin.Sessions()[1].Stopped() })

	smsTurn(h, "two", "Done too.")
	tocsin.Break(rt.Answering(401, ""))
	testrig.Eventually(t, "the next command to say so", func() bool { return strings.Contains(h.Must("sms", "status"), "logged out") })

	h.Config("[destinations.sms]\ntype = 'tocsin'\n[destinations.other]\ntype = 'tocsin'")
	smsFails(h, exitUsage, "--destination", "logout")
}

func TestSMSMeansTheAgentThatRunsIt(t *testing.T) {
	inPane := fleet.Agent{Session: wake.Session{Handle: "pane", SessionID: "a"}}
	inPane.Origin.Pane = &pane.Ref{Kind: pane.Tmux, Socket: "/socket", ServerPID: 5, ID: "%1"}
	nested := fleet.Agent{Session: wake.Session{Handle: "nested", SessionID: "b"}}
	t.Setenv("ZELLIJ_SESSION_NAME", "")
	t.Setenv("TMUX", "/socket,5,0")
	for _, c := range []struct {
		session, pane, want string
		agents              []fleet.Agent
	}{
		{"b", "%1", "nested", []fleet.Agent{inPane, nested}},
		{"", "%1", "pane", []fleet.Agent{nested, inPane}},
		{"", "%2", "pane", []fleet.Agent{{State: wake.StateTerminated}, inPane}},
		{"unheard", "%2", "", []fleet.Agent{inPane}},
	} {
		t.Setenv("TMUX_PANE", c.pane)
		if got, err := smsAgent(c.agents, "", c.session); got.Handle != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q in %s gave %q, %v", c.session, c.pane, got.Handle, err)
		}
	}
}
