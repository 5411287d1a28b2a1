package twilio

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func unpaired(t *testing.T, keys string) (*account, *rt.Twilio) {
	fake := rt.StartTwilio(t)
	return newAccount(rt.Setup(t, Kind(), fake.Keys+keys)), fake
}

func paired(t *testing.T, keys string) (*account, *rt.Twilio) {
	account, fake := unpaired(t, keys)
	rt.Must(t, account.pairing.Set(func(p *pairing) { p.Phone = rt.Phone }))
	return account, fake
}

// age moves the ledger into the past.
func age(t *testing.T, account *account, by time.Duration) {
	rt.Must(t, account.ledger.Set(func(l *ledger) {
		for i := range l.Texts {
			l.Texts[i].At = l.Texts[i].At.Add(-by)
		}
	}))
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestContract(t *testing.T) {
	t.Parallel()
	rt.Contract(t, func(t *testing.T, keys string) rt.Subject {
		account, fake := paired(t, "answers = true\ncooldown = '0s'\ndaily_cap = 0\n"+keys)
		return rt.Subject{Destination: delivery.New(account.Setup), Setup: account.Setup, Server: fake.Server}
	})
}

func TestPairing(t *testing.T) {
	account, fake := unpaired(t, "")
	ctx := t.Context()
	fails(t, account.Pair(ctx, "000000"), "no code is awaited")
	fails(t, account.Start(ctx, fleet.Agent{}, ""), "no phone is paired")
	rt.Deliver(t, account, rt.Done("Finished."), delivery.Refused)

	rt.Must(t, account.Login(ctx, rt.Phone))
	for range maxTries - 1 {
		fails(t, account.Pair(ctx, "wrong"), "tries left")
	}
	fails(t, account.Pair(ctx, "wrong"), "last try")
	fails(t, account.Pair(ctx, fake.PairingCode()), "no code is awaited")

	rt.Must(t, account.Login(ctx, rt.Phone))
	rt.Must(t, account.pairing.Set(func(p *pairing) { p.Pending.Expires = p.Pending.Expires.Add(-sms.CodeLifetime) }))
	fails(t, account.Pair(ctx, fake.PairingCode()), "expired")
	if account.Decline(rt.Done("")) == "" {
		t.Error("texts before pairing")
	}

	rt.Must(t, account.Login(ctx, rt.Phone))
	rt.Must(t, account.Pair(ctx, fake.PairingCode()))
	fails(t, account.Pair(ctx, fake.PairingCode()), "no code is awaited")
	rt.Must(t, account.Login(ctx, "+15555550199"))
	if status, _ := account.Status(ctx); !status.Paired || status.PhoneEnding != "23" || !status.AwaitingCode {
		t.Errorf("got %+v", status)
	}
	rt.Must(t, account.Login(ctx, rt.Phone))
	fails(t, account.Login(ctx, rt.Phone), "try again later")

	rt.Must(t, account.Logout(ctx))
	if status, _ := account.Status(ctx); status.Paired || status.AwaitingCode {
		t.Errorf("got %+v", status)
	}
}

func TestWhatIsTexted(t *testing.T) {
	account, fake := paired(t, "")
	compacting := rt.Said(wake.StatusCompacting, "")
	if account.Decline(compacting) == "" || account.Decline(rt.Said(wake.StatusAPIError, "401")) != "" {
		t.Error("the default kinds are wrong")
	}
	if named, _ := paired(t, `statuses = ["compacting"]`); named.Decline(compacting) != "" {
		t.Error("a named status is declined")
	}

	warden := fleet.Agent{Session: rt.Warden()}
	rt.Must(t, account.Stop(t.Context(), warden))
	rt.Deliver(t, account, rt.Done("Held back for `after`, and stopped meanwhile."), delivery.Skipped)
	rt.Must(t, account.Start(t.Context(), warden, "schema\nwork"))
	rt.Deliver(t, account, rt.Done("It’s done — all “green”."), delivery.Done)
	if got := fake.Newest(); got != "Task complete - warden - schema work - trunk - shop\nIt's done - all \"green\"." {
		t.Errorf("got %q", got)
	}
	if optIn, _ := paired(t, "auto_start = false"); optIn.Decline(rt.Done("")) == "" {
		t.Error("auto_start = false texts")
	}
}

func TestCooldownIsPerKindAndAgent(t *testing.T) {
	account, fake := paired(t, "")
	other := rt.Done("Other agent.")
	other.Session.Handle = "w2"
	for _, w := range []wake.Wake{
		rt.Done("First."), other, rt.Said(wake.StatusAPIError, "401"), rt.Permission("one"), rt.Permission("two"),
		rt.Said(wake.StatusNotice, "a"), rt.Said(wake.StatusNotice, "b"),
	} {
		rt.Deliver(t, account, w, delivery.Done)
	}
	age(t, account, 29*time.Minute)
	account = newAccount(account.Setup)
	rt.Deliver(t, account, rt.Done("Too soon."), delivery.Skipped)
	rt.Deliver(t, account, rt.Said(wake.StatusAttention, "idle"), delivery.Skipped)

	account.Deliver(t.Context(), delivery.Message{Wake: rt.Done("Too soon."), Earlier: []wake.Wake{rt.Permission("three")}})
	if got := fake.Newest(); !strings.Contains(got, "three") || strings.Contains(got, "Too soon") {
		t.Errorf("a digest became %q", got)
	}
	age(t, account, time.Minute)
	rt.Deliver(t, account, rt.Done("Later."), delivery.Done)
}

func TestDailyCap(t *testing.T) {
	account, _ := paired(t, "daily_cap = 1")
	rt.Deliver(t, account, rt.Permission("one"), delivery.Done)
	rt.Deliver(t, account, rt.Permission("two"), delivery.Skipped)
	if status, _ := account.Status(t.Context()); !strings.Contains(status.Problem, "daily_cap") {
		t.Errorf("got %+v", status)
	}
	if result := account.Deliver(t.Context(), delivery.Message{Wake: rt.Done("Test."), Test: true}); result.Outcome != delivery.Done {
		t.Errorf("a test gave %+v", result)
	}
	age(t, account, day)
	rt.Deliver(t, account, rt.Permission("three"), delivery.Done)
}

func TestLastingErrorsHaltWithARemedy(t *testing.T) {
	account, fake := paired(t, "")
	fake.Break(rt.Answering(400, rt.TwilioError(400, queueFull)))
	rt.Deliver(t, account, rt.Done("Finished."), delivery.Again)
	fake.Break(rt.Answering(400, rt.TwilioError(400, 21610)))
	result := rt.Deliver(t, account, rt.Done("Finished."), delivery.Refused)
	if status, _ := account.Status(t.Context()); !result.Halt || !strings.Contains(result.Detail, "text START") || status.Problem != result.Detail {
		t.Errorf("got %+v and %+v", result, status)
	}
	fails(t, account.Login(t.Context(), rt.Phone), "text START")

	fake.Break(nil)
	for _, token := range []registry.Secret{"wrong", "not-alphanumeric"} {
		wrong := newAccount(account.Setup)
		wrong.config = new(*account.config)
		wrong.AuthToken = token
		if result := rt.Deliver(t, wrong, rt.Done("Finished."), delivery.Refused); !result.Halt || !strings.Contains(result.Detail, "auth_token") {
			t.Errorf("got %+v", result)
		}
	}
	rt.Deliver(t, account, rt.Done("Finished."), delivery.Done)
	if status, _ := account.Status(t.Context()); status.Problem != "" || status.SentToday != 1 {
		t.Errorf("got %+v", status)
	}
	fake.Add(rt.Text{To: rt.Phone, Status: "undelivered", ErrorCode: 30034})
	if status, _ := account.Status(t.Context()); !strings.Contains(status.Problem, "30034") {
		t.Errorf("got %+v", status)
	}
	account.AuthToken = "env:WAKERELAY_TEST_UNSET"
	rt.Deliver(t, account, rt.Permission("make"), delivery.Waiting)
}

func TestATimeoutDoesNotTextTwice(t *testing.T) {
	account, fake := paired(t, "answers = true")
	ctx, giveUp := context.WithCancel(t.Context())
	fake.Break(func(_ http.ResponseWriter, r *http.Request, service http.Handler) {
		service.ServeHTTP(httptest.NewRecorder(), r)
		giveUp()
		<-r.Context().Done()
	})
	w := rt.Permission("make")
	if result := account.Deliver(ctx, delivery.Message{Wake: w}); result.Outcome != delivery.Again {
		t.Fatalf("got %+v", result)
	}
	fake.Break(rt.Answering(503, ""))
	rt.Deliver(t, account, w, delivery.Again)
	fake.Break(nil)
	rt.Deliver(t, newAccount(account.Setup), w, delivery.Done)
	if sent := fake.Sent(); len(sent) != 1 {
		t.Errorf("sent %q", sent)
	}
}

func TestATryThatMadeNoTextIsRepeated(t *testing.T) {
	account, fake := paired(t, "")
	rt.Deliver(t, account, rt.Permission("make"), delivery.Done) // the same words as the next
	w := rt.Permission("make")
	fake.Break(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	rt.Deliver(t, account, w, delivery.Again)
	fake.Break(nil)
	age(t, account, listingDelay)
	rt.Deliver(t, account, w, delivery.Done)
	if sent := fake.Sent(); len(sent) != 2 {
		t.Errorf("sent %q", sent)
	}

	rt.Must(t, account.ledger.Set(func(l *ledger) {
		l.Texts = []entry{{At: time.Now().Add(listingDelay / 2), Body: "unlisted", InFlight: true}}
	}))
	rt.Deliver(t, account, rt.Permission("next"), delivery.Waiting)
}

func TestAllowIsOfferedOnlyForTheCommandAsItIs(t *testing.T) {
	account, fake := paired(t, "answers = true")
	for command, whole := range map[string]bool{"echo `date`": true, "echo " + strings.Repeat("한", 100): false} {
		rt.Deliver(t, account, rt.Permission(command), delivery.Done)
		if got := fake.Newest(); strings.Contains(got, command) != whole || strings.Contains(got, " allow") != whole {
			t.Errorf("got %q", got)
		}
	}
}

func TestOneSegmentThroughAMessagingService(t *testing.T) {
	account, fake := paired(t, "max_segments = 1\nanswers = true")
	account.From = "MG123"
	for _, text := range []string{"{long} ", "긴 "} {
		rt.Deliver(t, account, rt.Question(strings.Repeat(text, 100), "A"), delivery.Done)
		if got := fake.Newest(); rt.Segments(got) != 1 || fake.ReplyCode() == "" {
			t.Errorf("got %q", got)
		}
	}
}

func FuzzSegments(f *testing.F) {
	f.Add("a", uint16(161))
	f.Add("€😀", uint16(44))
	f.Fuzz(func(t *testing.T, part string, count uint16) {
		text := strings.Repeat(part, int(count%320))
		if billed := rt.Segments(text); fitsSegments(text, 1) != (billed == 1) || fitsSegments(text, 2) && billed > 2 {
			t.Errorf("%q is %d segments", text, billed)
		}
	})
}

func TestTheAddressMustBeSecure(t *testing.T) {
	account, _ := paired(t, "")
	account.URL = "http://twilio.example"
	_, err := account.api(t.Context())
	if failure, _ := errors.AsType[*remote.Failure](err); failure == nil || !strings.Contains(failure.Detail, "https://") {
		t.Errorf("got %v", err)
	}
}

func TestVersion1StateOpens(t *testing.T) {
	account, _ := unpaired(t, "")
	rt.Restore(t, account.Setup, "testdata/v1")
	status, err := account.Status(t.Context())
	rt.Must(t, err)
	sent, _ := account.ledger.Read()
	handled, _ := account.inbox.Read()
	if status.PhoneEnding != "23" || status.Problem != "opted out" || !sent.texted(wake.Wake{ID: "01WAKE"}) || !sent.Texts[1].InFlight ||
		handled.Seen[0] != "SM2" || account.switches.Of("w2").On || account.switches.Name(rt.Warden()) != "schema" {
		t.Errorf("got %+v, %+v, %+v", status, sent, handled)
	}
	rt.Must(t, account.Pair(t.Context(), "123456"))
}

func TestATrialAccountHaltsWithARemedy(t *testing.T) {
	account, fake := paired(t, "")
	for remedy, verified := range map[string][]string{"verify the phone": nil, "upgrade the account": {rt.Phone}} {
		fake.MakeTrial(verified...)
		if result := rt.Deliver(t, account, rt.Done("Finished."), delivery.Refused); !result.Halt || !strings.Contains(result.Detail, remedy) {
			t.Errorf("got %+v", result)
		}
		fails(t, account.Login(t.Context(), rt.Phone), remedy)
	}
}
