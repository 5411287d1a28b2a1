package remote_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/webhook"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/wake"
)

const answering = "type = 'webhook'\npreset = 'ntfy'\nurl = 'env:UNUSED'\nanswers = true\n"

var key = "ghp" + "_" + strings.Repeat("R4k9", 9)

func compose(setup delivery.Setup, w wake.Wake) remote.Card {
	return remote.NewComposer(setup, remote.DetailFull, true).Compose(delivery.Message{Wake: w})
}

func TestAllowNeedsTheWholeRequest(t *testing.T) {
	setup := rt.Setup(t, webhook.Kind(), answering)
	cut := rt.Plan("Step one")
	cut.Prompt.Truncated = true
	for name, w := range map[string]wake.Wake{
		"masked command": rt.Permission("curl -u me:" + key),
		"long command":   rt.Permission(strings.Repeat("a", 500)),
		"masked plan":    rt.Plan("Use " + key),
		"huge plan":      rt.Plan(strings.Repeat("a", 1<<20)),
		"cut plan":       cut,
	} {
		if card := compose(setup, w); card.Allows() || len(card.Choices) != 1 {
			t.Errorf("%s: %+v", name, card.Choices)
		}
	}
	card := compose(setup, rt.Permission("make release"))
	if !card.Allows() || card.Body != "Bash: make release" {
		t.Errorf("got %+v", card)
	}
	if short := card.Fit(func(c remote.Card) bool { return len(c.Body) <= 12 }); short.Allows() || short.Body != "Bash: mak..." {
		t.Errorf("cut to %+v", short)
	}
	if short := card.Fit(func(c remote.Card) bool { return len(c.Text()) <= 13 }); short.Text() != "Permission..." {
		t.Errorf("cut to %+v", short)
	}
	if card := remote.NewComposer(setup, remote.DetailMinimal, true).Compose(delivery.Message{Wake: rt.Permission("make")}); card.Prompt != nil || card.Text() != "Permission needed · warden" {
		t.Errorf("minimal: %+v", card)
	}
}

func TestMarkdownCannotHideAKey(t *testing.T) {
	if card := compose(rt.Setup(t, webhook.Kind(), answering), rt.Done(strings.Replace(key, "_", `\_`, 1))); strings.Contains(card.Body, "R4k9") {
		t.Errorf("got %q", card.Body)
	}
}

func TestOutgoingLeavesTheWakeAlone(t *testing.T) {
	w := rt.Question(key, key)
	w.Tool, w.PaneDelta = &wake.Tool{Summary: key}, []string{key}
	before := string(remote.JSON(w))
	if masked := string(remote.JSON(remote.Outgoing(w, ""))); strings.Contains(masked, key) || string(remote.JSON(w)) != before {
		t.Errorf("masked to %s, and left %+v", masked, w)
	}
}

func FuzzOutgoingToolInput(f *testing.F) {
	f.Add(`{"password":"hunter22x","n":[1,"\n` + key + `"]}`)
	f.Add(`{"token":12345e678}`)
	f.Fuzz(func(t *testing.T, input string) {
		if !json.Valid([]byte(input)) {
			return
		}
		got := remote.Outgoing(wake.Wake{Prompt: &wake.Prompt{ToolInput: []byte(input)}}, "").Prompt
		if !json.Valid(got.ToolInput) || got.Truncated != (string(got.ToolInput) != input) || strings.Contains(string(got.ToolInput), `"password":"hunter22x"`) {
			t.Errorf("%s became %s", input, got.ToolInput)
		}
	})
}

var allowing = remote.Offer{Choices: []remote.Choice{{Reply: fleet.Reply{Decision: fleet.Allow}}}}

func TestInterpret(t *testing.T) {
	replies := func(texts ...string) fleet.Reply { return fleet.Reply{Decision: fleet.Respond, Replies: texts} }
	for _, c := range []struct {
		offer remote.Offer
		text  string
		want  fleet.Reply
	}{
		{allowing, " Allow.\n", fleet.Reply{Decision: fleet.Allow}},
		{allowing, "allow if the tests pass", fleet.Reply{}},
		{allowing, "1", fleet.Reply{}},
		{allowing, "DENY: .env is private", fleet.Reply{Decision: fleet.Deny, Reason: ".env is private"}},
		{remote.Offer{}, "allow", fleet.Reply{}},
		{remote.Offer{Questions: 1}, "this; not\nthat", replies("this; not\nthat")},
		{remote.Offer{Questions: 1}, " ", fleet.Reply{}},
		{remote.Offer{Questions: 2}, "2; 1,3;", replies("2", "1,3")},
		{remote.Offer{Questions: 2}, "a; b\r\n\r\nc", replies("a; b", "c")},
		{remote.Offer{Questions: 2}, "1;2;3", fleet.Reply{}},
	} {
		if got, err := c.offer.Interpret(c.text); !reflect.DeepEqual(got, c.want) || (err != nil) != (c.want.Decision == "") {
			t.Errorf("%q gave %+v, %v", c.text, got, err)
		}
	}
}

func FuzzInterpret(f *testing.F) {
	f.Add("allow", uint8(0))
	f.Add("1; 2", uint8(2))
	f.Fuzz(func(t *testing.T, text string, questions uint8) {
		reply, err := remote.Offer{Questions: int(questions)}.Interpret(text)
		if err == nil && (reply.Decision == fleet.Allow || len(reply.Replies) != int(questions)) {
			t.Errorf("%q gave %+v", text, reply)
		}
	})
}

func TestOnlyAnAnswerThatWentOutSpendsItsOffer(t *testing.T) {
	for _, c := range []struct {
		refusal error
		told    string
		spent   bool
	}{
		{errors.New("there is no option 9"), "Not answered: there is no option 9", false},
		{fmt.Errorf("x: %w", fleet.ErrSettled), "already dealt with", true},
		{fleet.ErrUnconfirmed, "not confirmed", true},
	} {
		setup, w := rt.Setup(t, webhook.Kind(), answering), rt.Permission("make")
		offers := remote.NewOffers(setup, rand.Text)
		offer, err := offers.Make(w.ID, compose(setup, w))
		rt.Must(t, err)
		rt.RelayOf(setup).RefuseNext(c.refusal)
		told, _ := offers.Press(t.Context(), offer.Button(0), "test")
		_, _ = offers.Press(t.Context(), offer.Button(0), "test")
		if spent := len(rt.RelayOf(setup).Answers()) == 0; !strings.Contains(told, c.told) || spent != c.spent {
			t.Errorf("%v: told %q, spent %v", c.refusal, told, spent)
		}
	}
}

func TestATokenKeepsItsMeaning(t *testing.T) {
	setup, w := rt.Setup(t, webhook.Kind(), answering), rt.Permission("make")
	tokens := []string{"A", "B", "A", "C"}
	offers := remote.NewOffers(setup, func() (token string) { token, tokens = tokens[0], tokens[1:]; return token })
	card := compose(setup, w)
	first, _ := offers.Make(w.ID, card.WithBody("cut"))
	again, _ := offers.Make(w.ID, card.WithBody("cut"))
	whole, _ := offers.Make(w.ID, card)
	if got := first.Token + again.Token + whole.Token; got != "AAC" {
		t.Errorf("tokens: %s", got)
	}
	if told, _ := offers.Press(t.Context(), "A.1", "test"); told != "" {
		t.Errorf("a button that was never shown: %q", told)
	}
}

func TestVersion1OffersOpen(t *testing.T) {
	setup := rt.Setup(t, webhook.Kind(), answering)
	rt.Restore(t, setup, "testdata/v1")
	offers := remote.NewOffers(setup, rand.Text)
	all, err := offers.All()
	rt.Must(t, err)
	told, _ := offers.Press(t.Context(), "K7Q2M.0", "test")
	if told != "Answered: SQLite" || all[0].Message != "-100/5" || all[0].Questions != 1 || !all[1].Closed || rt.RelayOf(setup).Answers()[0].WakeID != "01WAKE" {
		t.Errorf("told %q from %+v", told, all)
	}
}

func TestStore(t *testing.T) {
	setup := rt.Setup(t, webhook.Kind(), answering)
	setup.Name = "../a/b"
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { _ = remote.NewStore[int](setup, "count").Set(func(count *int) { *count++ }) })
	}
	writers.Wait()
	store, path := remote.NewStore[int](setup, "count"), filepath.Join(setup.Dirs.State, "remote", "..%2Fa%2Fb.count.json")
	info, err := os.Stat(path)
	rt.Must(t, err)
	if count, _ := store.Read(); count != 20 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("counted %d, with mode %v", count, info.Mode())
	}

	rt.Must(t, os.WriteFile(path, []byte(`{"version":2,"state":"new"}`), 0o600))
	if err := store.Set(func(count *int) { *count++ }); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer file gave %v", err)
	}

	rt.Must(t, os.WriteFile(path, []byte(`{"vers`), 0o600))
	rt.Must(t, store.Set(func(count *int) { *count++ }))
	kept, _ := os.ReadDir(setup.Dirs.SetAside())
	if count, _ := store.Read(); count != 1 || len(kept) != 1 {
		t.Errorf("after damage: %d, and %d set aside", count, len(kept))
	}
}
