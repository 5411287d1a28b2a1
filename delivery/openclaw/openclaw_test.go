//go:build unix

package openclaw_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestWhatTheCLIIsGiven(t *testing.T) {
	h := testrig.NewBareHome(t)
	t.Setenv("HOME", h.Dir)
	cli := []string{h.Script("openclaw", `echo "$@" >flags; cat >message`)}
	for _, c := range []struct {
		keys       string
		attempt    int
		start, end string
		lastNote   string
	}{
		{mainSession, 1, "--session-key agent:main:main", "--timeout 865 --deliver", "do not answer NO_REPLY"},
		{mainSession + usersChat, 2, "--session-key agent:main:main", "--deliver --reply-channel telegram --reply-to 42", "do not do again"},
		{"openclaw_session_id = 'a'\ndeliver = false\ntimeout = '20s'", 1, "--session-id a", "--timeout 10", "wakerelay send"},
		{"openclaw_session_id = 'a'\n[[agents]]\nagent_id = 'warden'\nopenclaw_session_key = 'own'", 1, "--session-key own", "--deliver", "NO_REPLY"},
	} {
		expect(t, open(t, cli, c.keys).Deliver(t.Context(), delivery.Message{Wake: rt.Done("Finished."), Attempt: c.attempt}), delivery.Done, "")
		flags, lines := h.Read(h.Dir+"/flags"), strings.Split(h.Read(h.Dir+"/message"), "\n")
		if !strings.HasPrefix(flags, "agent "+c.start+" ") || !strings.HasSuffix(flags, c.end+"\n") || !strings.Contains(lines[len(lines)-2], c.lastNote) {
			t.Errorf("%q gave %s%q", c.keys, flags, lines)
		}
	}
}

func TestEndsThatTheGatewayHasNoPartIn(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	cli := func(script string) delivery.Destination { return open(t, []string{"sh", "-c", script}, mainSession) }
	expect(t, play(t.Context(), cli("kill -KILL $$"), "a"), delivery.Again, "killed")
	expect(t, play(t.Context(), cli(`echo '[wrapper] hello'; echo '{"runId":"1","status":"error"}'; exit 1`), "a"), delivery.Refused, "not repeated")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	expect(t, play(ctx, cli("exec sleep 600"), "a"), delivery.Refused, "timeout")
}
