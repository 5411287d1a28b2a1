package hub_test

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

var writeFixture = flag.Bool("fixture", false, "write testdata/v1 anew; its keys belong to no real hub")

var fixture = paths.Dirs{State: "testdata/v1"}

func TestEachFormatOpens(t *testing.T) {
	if *writeFixture {
		w := newWorld(t)
		desk := must(hub.Join(t.Context(), fixture, must(hub.Invite(w.dirs, "desk", true)), hub.Terms{ReportOnly: true}))
		w.check(os.WriteFile(fixture.State+"/token.txt", []byte(must(hub.Invite(w.dirs, "farm", false))), 0o600))
		w.check(os.WriteFile(fixture.State+"/beacon.txt", must(hub.Seal(desk.Seed, hub.BeaconOf("desk"), hub.Beacon{Version: "v1", Newest: 7})), 0o600))
		w.check(os.MkdirAll(fixture.Hub(), 0o700))
		w.check(os.WriteFile(fixture.Hub()+"/ledger.json", must(os.ReadFile(w.dirs.Hub()+"/ledger.json")), 0o600))
	}
	ledger, desk := must(hub.ReadLedger(fixture)), must(hub.ReadMembership(fixture))
	_, pin, err := ledger.Certificate()
	if err != nil || pin != desk.Access.Pin || ledger.Member("desk") != desk.Member || !desk.Operator || !desk.ReportOnly || desk.Hub != ledger.Seed.Key() {
		t.Errorf("the ledger and the membership do not fit each other: %v", err)
	}
	if name, access, seed, err := hub.ReadToken(string(must(os.ReadFile(fixture.State + "/token.txt")))); name != "farm" || access.Pin != pin || seed.Key() != ledger.Invites[0].Key {
		t.Errorf("the token is for %q: %v", name, err)
	}
	message := must(os.ReadFile(fixture.State + "/beacon.txt"))
	if beacon, err := hub.Unseal[hub.Beacon](desk.Key, hub.BeaconOf("desk"), message); beacon.Newest != 7 {
		t.Errorf("the message is %+v: %v", beacon, err)
	}
	if _, err := hub.Unseal[hub.Beacon](desk.Key, hub.BeaconOf("desk"), bytes.Replace(message, []byte("/1 "), []byte("/2 "), 1)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later version's message gives %v", err)
	}
}

func TestAFileThatCannotBeReadIsNamedAndLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"format":2}`: "upgrade it", `{"format":1,"seed":"SUsecret"}`: "is damaged", "": "is damaged"} {
		w := world{t, paths.Dirs{State: t.TempDir()}}
		w.check(os.Mkdir(w.dirs.Hub(), 0o700))
		for path, read := range map[string]func() error{
			w.dirs.Membership():           func() error { _, err := hub.ReadMembership(w.dirs); return err },
			w.dirs.Hub() + "/ledger.json": func() error { _, err := hub.OpenLedger(w.dirs); return err },
		} {
			w.check(os.WriteFile(path, []byte(text), 0o600))
			if err := read(); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.HasSuffix(err.Error(), want) || string(must(os.ReadFile(path))) != text {
				t.Errorf("%s with %q: %v", path, text, err)
			}
		}
	}
}
