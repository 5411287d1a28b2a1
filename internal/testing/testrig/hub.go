package testrig

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// Hub is a user who runs `wakerelay hub serve`.
type Hub struct {
	*Home
	// Address is what its invites name.
	Address string
	// Flags are those of `hub serve`.
	Flags []string

	cmd *exec.Cmd
}

// StartHub runs a hub on a free port of loopback.
func StartHub(t testing.TB) *Hub { return NewHome(t).ServeHub() }

// ServeHub is StartHub for this user.
func (h *Home) ServeHub() *Hub {
	h.T.Helper()
	hub := &Hub{Home: h, Flags: []string{"--listen", "127.0.0.1:0"}}
	hub.Start()
	hub.Flags = []string{"--listen", hub.Address}
	return hub
}

// Start returns once hosts can join.
func (h *Hub) Start() {
	h.T.Helper()
	ready := regexp.MustCompile(`the hub is ready, and its invites name (.+)\n`)
	Eventually(h.T, "the hub to start", func() bool {
		log, err := os.Create(h.Root + "/hub.log")
		h.check(err)
		defer log.Close()
		h.cmd = h.Command("wakerelay", append([]string{"hub", "serve"}, h.Flags...)...)
		h.cmd.Stderr = log
		h.check(h.cmd.Start())
		Eventually(h.T, "the hub's first words", func() bool { return ready.MatchString(h.Log()) || strings.Contains(h.Log(), "wakerelay: ") })
		if match := ready.FindStringSubmatch(h.Log()); match != nil {
			h.Address = match[1]
			return true
		}
		// Another test may have borrowed the port, and a new cluster may have no leader yet.
		h.T.Log(h.Log())
		h.Kill()
		return false
	})
}

// Log is what the hub has written since it started.
func (h *Hub) Log() string { return h.Read(h.Root + "/hub.log") }

// PID is the hub's process.
func (h *Hub) PID() int { return h.cmd.Process.Pid }

// Kill is kill -9.
func (h *Hub) Kill() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

// Invite returns a token.
func (h *Hub) Invite(name string, flags ...string) string {
	h.T.Helper()
	return strings.TrimSpace(h.Must(append([]string{"hub", "invite", name}, flags...)...))
}

// Through makes a token name another address for the hub, such as a Cable's.
func (h *Hub) Through(address, token string) string {
	h.T.Helper()
	mark, encoded, _ := strings.Cut(token, "-")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	h.check(err)
	return mark + "-" + base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(text), h.Address, address, 1)))
}

// Hosts is `wakerelay hosts`.
func (h *Home) Hosts() []fleet.Host {
	h.T.Helper()
	return Decode[[]fleet.Host](h, h.Must("hosts", "--json"))
}

// AwaitHosts waits until this user's `wakerelay hosts` shows each of these as connected, with no lag.
func (h *Home) AwaitHosts(names ...string) {
	h.T.Helper()
	Eventually(h.T, fmt.Sprint(names, " to be connected"), func() bool {
		hosts := h.Hosts()
		return !slices.ContainsFunc(names, func(name string) bool {
			return !slices.ContainsFunc(hosts, func(host fleet.Host) bool { return host.Name == name && host.Connected && host.LagMS == 0 })
		})
	})
}
