package pane_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

// TestMain lets the test binary stand in for an agent: it reports its pane, and keeps what is typed.
func TestMain(m *testing.M) {
	report := os.Getenv("PANE_TEST_REPORT")
	if report == "" {
		os.Exit(m.Run())
	}
	parent, _ := proc.Lookup(os.Getppid())
	ref, _ := pane.FromEnv(parent.ID)
	data, _ := json.Marshal(probe{Ref: ref, Process: parent.ID})
	if os.WriteFile(report, data, 0o600) != nil {
		os.Exit(1)
	}
}

// probe is a program in a pane that asks for bracketed pastes and writes its input to a file.
type probe struct {
	Ref     pane.Ref
	Process proc.ID
	home    *testrig.Home
	name    string
}

func newProbe(h *testrig.Home, name, draw string) *probe {
	self, _ := os.Executable()
	h.Script(name, fmt.Sprintf(`%[3]s
stty raw -echo; printf '\033[?2004hready'
PANE_TEST_REPORT=%[1]s.json %[2]s 2>/dev/null
exec cat >%[1]s.typed`, h.Root+"/"+name, plain.Quote(self), draw))
	return &probe{home: h, name: name}
}

func (p *probe) await() *probe {
	testrig.Eventually(p.home.T, p.name+" to start", func() bool {
		return json.Unmarshal([]byte(p.home.Read(p.home.Root+"/"+p.name+".json")), p) == nil
	})
	return p
}

func (p *probe) typed() string { return p.home.Read(p.home.Root + "/" + p.name + ".typed") }

func (p *probe) receives(want string) {
	p.home.T.Helper()
	testrig.Eventually(p.home.T, p.name+" to get input", func() bool { return len(p.typed()) >= len(want) })
	if got := p.typed(); got != want {
		p.home.T.Fatalf("%s got %.200q, want %.200q", p.name, got, want)
	}
}

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func TestFromEnv(t *testing.T) {
	const zellij = "ZELLIJ=0 ZELLIJ_SESSION_NAME=app ZELLIJ_SOCKET_DIR=/z "
	for env, want := range map[string]pane.Ref{
		"":                                   {},
		"TMUX=/s,12,0 TMUX_PANE=%3":          {Kind: pane.Tmux, Socket: "/s", ServerPID: 12, ID: "%3"},
		"TMUX=/a,b/s,12,0 TMUX_PANE=%3":      {Kind: pane.Tmux, Socket: "/a,b/s", ServerPID: 12, ID: "%3"},
		"TMUX=/s,12,0":                       {},
		"TMUX=/s TMUX_PANE=%3":               {},
		"TMUX=/s,x,0 TMUX_PANE=%3":           {},
		"TMUX=/s,12,0 TMUX_PANE=%3;":         {},
		zellij + "ZELLIJ_PANE_ID=3":          {Kind: pane.Zellij, Socket: "/z", Session: "app", ID: "terminal_3"},
		zellij + "ZELLIJ_PANE_ID=terminal_3": {Kind: pane.Zellij, Socket: "/z", Session: "app", ID: "terminal_3"},
		zellij:                               {},
	} {
		t.Run(env, func(t *testing.T) {
			for _, name := range []string{"PATH", "TMUX", "TMUX_PANE", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"} {
				t.Setenv(name, "")
			}
			for entry := range strings.FieldsSeq(env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			if got, found := pane.FromEnv(proc.ID{}); got != want || found != (want != pane.Ref{}) {
				t.Errorf("got %+v, %v", got, found)
			}
		})
	}
}
