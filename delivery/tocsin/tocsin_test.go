package tocsin

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/files"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// open gives the test its own HOME, since auth.json is read from there, and deleted.
func open(t *testing.T, keys string) (*account, *rt.Tocsin) {
	fake, home := rt.StartTocsin(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv(serverVariable, fake.URL)
	t.Setenv("CLAUDE_SMS_HEARTBEAT_INTERVAL", "10")
	return newAccount(rt.Setup(t, Kind(), "type = 'tocsin'\n"+keys)), fake
}

func paired(t *testing.T, keys string) (*account, *rt.Tocsin) {
	account, fake := open(t, keys)
	rt.Must(t, account.Login(t.Context(), rt.Phone))
	rt.Must(t, account.Pair(t.Context(), rt.TocsinCode))
	return account, fake
}

func saveClientLogin(t *testing.T, token string, lifetime time.Duration) {
	content := "\ufeff" + rt.TocsinLogin(token, time.Now().Add(lifetime)) + "\r\n"
	rt.Must(t, files.Replace(registry.ExpandHome(clientLogin), []byte(content), 0o600))
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func agent(handle string, state wake.State) fleet.Agent {
	session := rt.Warden()
	session.Handle, session.SessionID = handle, "session-"+handle
	return fleet.Agent{Session: session, State: state, LastEvent: time.Now()}
}

func TestContract(t *testing.T) {
	rt.Contract(t, func(t *testing.T, keys string) rt.Subject {
		account, fake := paired(t, keys)
		return rt.Subject{Destination: delivery.New(account.Setup), Setup: account.Setup, Server: fake.Server}
	})
}

func TestPairingAndLogout(t *testing.T) {
	account, fake := open(t, "")
	ctx := t.Context()
	fails(t, account.Pair(ctx, rt.TocsinCode), "no code is awaited")
	fails(t, account.Start(ctx, agent("w1", wake.StateIdle), ""), "no phone is paired")
	fake.Break(rt.Answering(200, "<html>"))
	fails(t, account.Login(ctx, rt.Phone), "temp_token")
	fake.Break(nil)
	rt.Must(t, account.Login(ctx, rt.Phone))
	fails(t, account.Pair(ctx, "000000"), "not the code")
	rt.Must(t, account.Pair(ctx, rt.TocsinCode))
	if status, _ := account.Status(ctx); !status.Paired || status.PhoneEnding != "23" || status.Expires.IsZero() || status.Problem != "" {
		t.Errorf("got %+v", status)
	}

	t.Setenv(serverVariable, "") // as in a relay that started without it
	rt.Deliver(t, newAccount(account.Setup), rt.Done("Finished."), delivery.Done)

	saveClientLogin(t, rt.TocsinToken, time.Hour)
	rt.Must(t, account.Logout(ctx))
	if status, _ := account.Status(ctx); status.Paired || !fake.Sessions()[0].Stopped() || account.Decline(rt.Done("")) == "" {
		t.Errorf("got %+v and %+v", status, fake.Sessions())
	}
}

func TestTheServerIsNeverGuessedOrInTheClear(t *testing.T) {
	account, _ := open(t, "")
	for address, want := range map[string]string{"": "no built-in", "http://sms.example": "https://", "http://127.0.0.1.example": "https://"} {
		t.Setenv(serverVariable, address)
		if status, _ := account.Status(t.Context()); !strings.Contains(status.Problem, want) {
			t.Errorf("%q gave %+v", address, status)
		}
	}
}

func TestALoginEndsQuietlyAndTheNextCommandSaysSo(t *testing.T) {
	for want, save := range map[string]func(){
		"has expired":       func() { saveClientLogin(t, rt.TocsinToken, -time.Minute) },
		"no longer accepts": func() { saveClientLogin(t, "revoked", time.Hour) },
	} {
		account, _ := open(t, "")
		save()
		rt.Deliver(t, account, rt.Done("Finished."), delivery.Refused)
		status, _ := account.Status(t.Context())
		if _, err := os.Stat(registry.ExpandHome(clientLogin)); err == nil || status.Paired || !strings.Contains(status.Problem, want) {
			t.Errorf("got %+v; auth.json: %v", status, err)
		}
		fails(t, account.Start(t.Context(), agent("w1", wake.StateIdle), ""), want)
		fails(t, account.Stop(t.Context(), agent("w1", wake.StateIdle)), want)
		if reason := account.Decline(rt.Done("")); !strings.Contains(reason, want) {
			t.Errorf("declined with %q", reason)
		}
	}
}

func TestEventsWithTheClientsOwnLogin(t *testing.T) {
	account, fake := open(t, "")
	saveClientLogin(t, rt.TocsinToken, time.Hour)
	failure := rt.Said(wake.StatusToolFailure, "permission denied")
	failure.Tool = &wake.Tool{Name: "Bash", Outcome: wake.ToolFailed}
	backlog := delivery.Message{Earlier: []wake.Wake{rt.Done("Old."), rt.Permission("make"), failure}, Wake: rt.Done("New.")}
	if result := account.Deliver(t.Context(), backlog); result.Outcome != delivery.Done {
		t.Fatalf("got %+v", result)
	}
	var got []string
	for _, event := range fake.Sessions()[0].Events {
		got = append(got, event.Get("[event_type,details.message,details.tool_name]").Raw)
	}
	if want := `["waiting","Bash: make"] ["error","Bash"] ["done","New."]`; strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}

	fake.Forget(0)
	rt.Deliver(t, account, rt.Done("Again."), delivery.Done)
	if sessions := fake.Sessions(); len(sessions) != 2 || len(sessions[1].Events) != 1 {
		t.Errorf("got %+v", sessions)
	}
}

func TestStartAndStop(t *testing.T) {
	account, fake := paired(t, "auto_start = false")
	warden := agent("w1", wake.StateIdle)
	rt.Deliver(t, account, rt.Done("Finished."), delivery.Skipped)
	var both sync.WaitGroup
	for range 4 {
		both.Go(func() { _ = newAccount(account.Setup).Start(t.Context(), warden, "") })
	}
	both.Wait()
	rt.Must(t, account.Start(t.Context(), warden, strings.Repeat("schema ", 30)))
	if sessions := fake.Sessions(); len(sessions) != 2 || !sessions[0].Stopped() || !strings.HasPrefix(sessions[1].Start.Get("description").Str, "schema") {
		t.Fatalf("got %+v", sessions)
	}

	fake.Break(rt.Answering(http.StatusBadGateway, ""))
	fails(t, account.Stop(t.Context(), warden), "not told")
	fake.Break(nil)
	rt.RelayOf(account.Setup).SetAgents(warden)
	rt.Listen(t, account)
	testrig.Eventually(t, "the relay to stop it", func() bool { return fake.Sessions()[1].Stop.Get("reason").Str == "user_stop" })
}

func TestEachAgentHasItsOwnSession(t *testing.T) {
	account, fake := paired(t, "agents = ['w1', 'w2', 'w3']")
	relay := rt.RelayOf(account.Setup)
	relay.SetAgents(agent("w1", wake.StateWorking), agent("w2", wake.StateIdle), agent("w3", wake.StateIdle), agent("filtered", wake.StateIdle))
	stop := rt.Listen(t, account)
	rt.Await(t, 2, func() []rt.Request { return rt.Await(t, 3, fake.Sessions)[2].Heartbeats })
	stop()

	lost := agent("w1", wake.StateTerminated)
	lost.Status = wake.StatusSessionLost
	relay.SetAgents(lost, agent("w2", wake.StateIdle))
	rt.Listen(t, newAccount(account.Setup))
	testrig.Eventually(t, "two stops", func() bool { return fake.Sessions()[0].Stopped() && fake.Sessions()[2].Stopped() })
	sessions := fake.Sessions()
	if len(sessions) != 3 || sessions[0].Stop.Get("final_state").Str != "interrupted" || sessions[1].Stopped() ||
		sessions[1].Start.Get("claude_session_id").Str != "session-w2" {
		t.Errorf("got %+v", sessions)
	}

	fake.Break(rt.Answering(http.StatusUnauthorized, ""))
	testrig.Eventually(t, "a heartbeat's 401 to log out", func() bool { return strings.Contains(account.Decline(rt.Done("")), "logged out") })
}

func TestVersion1StateOpens(t *testing.T) {
	account, _ := open(t, "")
	rt.Restore(t, account.Setup, "testdata/v1")
	s, err := account.store.Read()
	rt.Must(t, err)
	if s.Server != "https://sms.example" || s.login().AccessToken != "a" || !s.awaitingCode() || s.Sessions["w1"] != (session{"m0", "s", "warden"}) {
		t.Errorf("got %+v", s)
	}
}
