package hub_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestTheHubSpeaksOnlyTLSAndOnlyToKnownKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	farm := w.join("farm", false)
	address := farm.Access.Servers[0]

	plain := must(net.Dial("tcp", address))
	defer plain.Close()
	must(io.WriteString(plain, "CONNECT {}\r\nPING\r\n"))
	if reply, _ := io.ReadAll(plain); strings.Contains(string(reply), "INFO") || strings.Contains(string(reply), "PONG") {
		t.Errorf("without TLS, the hub said %q", reply)
	}
	unpinned := []nats.Option{nats.Secure(&tls.Config{InsecureSkipVerify: true}), nats.TLSHandshakeFirst()}
	for who, option := range map[string]nats.Option{
		"a client with no key":          nats.Name("stranger"),
		"a host's public key, unsigned": nats.Nkey(string(farm.Key), func([]byte) ([]byte, error) { return make([]byte, 64), nil }),
	} {
		if _, err := nats.Connect(address, append(unpinned, option)...); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("%s: %v", who, err)
		}
	}
	stranger := farm.Membership
	stranger.Seed = must(hub.NewSeed())
	if _, err := stranger.Connect(t.Context()); !errors.Is(err, hub.ErrRefused) {
		t.Errorf("an unknown key: %v", err)
	}
}

func TestAHostRefusesAnotherHubAtItsHubsAddress(t *testing.T) {
	t.Parallel()
	farm := newWorld(t).join("farm", false)
	farm.Access.Servers = must(hub.ReadLedger(newWorld(t).dirs)).Public.Servers
	if _, err := farm.Connect(t.Context()); !errors.Is(err, hub.ErrImpostor) {
		t.Errorf("got %v", err)
	}
}

func TestAnInviteLastsAnHourAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	join := func(token string) error {
		_, err := hub.Join(t.Context(), paths.Dirs{State: t.TempDir()}, token, hub.Terms{})
		return err
	}
	age := func(by time.Duration) {
		must(hub.EditLedger(w.dirs, func(l *hub.Ledger) error { l.AgeInvites(by); return nil }))
	}
	replaced, revoked := must(hub.Invite(w.dirs, "a", false)), must(hub.Invite(w.dirs, "b", false))
	inTime, late := must(hub.Invite(w.dirs, "a", false)), must(hub.Invite(w.dirs, "c", false))
	w.check(hub.Revoke(t.Context(), w.dirs, "b"))
	refused := map[string]error{"replaced": join(replaced), "revoked": join(revoked)}
	age(55 * time.Minute)
	w.check(join(inTime))
	age(5 * time.Minute)
	refused["late"] = join(late)
	for which, err := range refused {
		if err == nil || !strings.Contains(err.Error(), "ask for a new one") {
			t.Errorf("the %s invite: %v", which, err)
		}
	}
}

func TestOfManyWhoRaceForOneInviteOneJoins(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token, outcomes, joined := must(hub.Invite(w.dirs, "farm", false)), make(chan error), 0
	for range 6 {
		go func() {
			_, err := hub.Join(t.Context(), paths.Dirs{State: t.TempDir()}, token, hub.Terms{})
			outcomes <- err
		}()
	}
	for range 6 {
		if <-outcomes == nil {
			joined++
		}
	}
	if joined != 1 {
		t.Errorf("%d joined", joined)
	}
}

func TestRevokingEndsTheConnectionAndTellsTheOwners(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm := w.join("desk", true), w.join("farm", false)
	runs := w.serve(farm, nil)
	// As on a shared cluster, this copy of the operator's key keeps its connection.
	lingering := w.insider().conn.As(desk.Membership)
	must(lingering.Command(t.Context(), farm.Member, anyCommand))
	w.check(hub.Revoke(t.Context(), w.dirs, "desk"))
	testrig.Eventually(t, "the connection to end", func() bool { return desk.conn.Alive.Err() != nil })
	if _, err := desk.Connect(t.Context()); !errors.Is(err, hub.ErrRefused) {
		t.Errorf("connecting again: %v", err)
	}
	if _, err := lingering.Command(t.Context(), farm.Member, anyCommand); err == nil || runs.Load() != 1 {
		t.Errorf("%d commands ran, and the last gave %v", runs.Load(), err)
	}
}

func TestAHostUsesOnlyItsOwnSubjects(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm := w.join("desk", true), w.join("farm", false)
	name, access, seed, err := hub.ReadToken(must(hub.Invite(w.dirs, "new", true)))
	w.check(err)
	invited := w.connect(hub.Membership{Member: hub.Member{Name: name}, Seed: seed, Access: access})
	for _, m := range []member{farm, invited} {
		for _, subject := range []string{">", hub.NewsOf("desk"), hub.BeaconOf("desk"), hub.InboxOf("desk") + ".>", hub.CommandTo("desk", "*"), hub.RosterOfAll} {
			must(m.conn.Raw().SubscribeSync(subject))
			w.expectDenial(m, m.Name+" reading "+subject)
		}
		for _, subject := range []string{
			hub.NewsOf("desk"), hub.BeaconOf("desk"), hub.CommandTo("desk", m.Name), hub.RosterOfAll, hub.LastOn(hub.NewsOf("desk")),
			"$JS.API.CONSUMER.CREATE.WAKERELAY.x", "$JS.API.STREAM.DELETE.WAKERELAY",
		} {
			w.check(m.conn.Raw().Publish(subject, nil))
			w.expectDenial(m, m.Name+" writing "+subject)
		}
	}
	for _, subject := range []string{hub.NewsOf("farm"), hub.CommandTo("farm", "other"), hub.RosterOfAll, "$JS.API.STREAM.DELETE.WAKERELAY"} {
		w.check(desk.conn.Raw().Publish(subject, nil))
		w.expectDenial(desk, "an operator writing "+subject)
	}

	w.check(desk.conn.Share(hub.News{Until: 1, Body: []byte("a secret")}))
	for _, request := range []string{`{"last_by_subj":"wakerelay.news.desk"}`, `{"seq":1,"next_by_subj":"wakerelay.news.desk"}`} {
		if reply := must(farm.conn.Raw().Request(hub.LastOn(hub.NewsOf("farm")), []byte(request), testrig.Patience)); len(reply.Data) > 0 {
			t.Errorf("asking for its own last message with %s gave a host %q", request, reply.Data)
		}
	}
}

func TestNewsThatItsHostHasNotSignedIsPassedOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm, barn, insider := w.join("desk", true), w.join("farm", false), w.join("barn", false), w.insider()
	forged := hub.News{Until: 9, Body: []byte("forged")}
	for _, message := range [][]byte{must(hub.SealNews(barn.Seed, "farm", forged)), must(hub.SealNews(farm.Seed, "barn", forged)), []byte("junk")} {
		must(insider.conn.Raw().Request(hub.NewsOf("farm"), message, testrig.Patience))
	}
	if position := must(farm.conn.SharedUntil(5)); position != 5 {
		t.Errorf("junk has moved the host's position to %d", position)
	}
	w.check(farm.conn.Share(hub.News{Until: 1, Body: make([]byte, hub.MaxNews+1)}))
	w.check(farm.conn.Share(hub.News{Until: 2, Body: []byte("real")}))
	first := desk.conn.ReadNews(t.Context(), farm.Member, hub.Bookmark{}, func(a hub.Arrival) error { return errors.New(string(a.Body[:4])) })
	if first.Error() != "real" {
		t.Errorf("the first news is %q", first)
	}
}
