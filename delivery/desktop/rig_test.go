package desktop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// desk is a destination without sound, and the relay behind it.
type desk struct {
	*destination
	h *testrig.Home

	mu      sync.Mutex
	answers []string
	refusal error
}

func newDesk(h *testrig.Home, keys string) *desk {
	h.T.Helper()
	h.Config("[destinations.desk]\ntype = 'desktop'\nsound = false\n" + keys)
	config, err := delivery.Kinds{Kind()}.Load(h.Dirs.ConfigFile())
	if err != nil {
		h.T.Fatal(err)
	}
	d := &desk{h: h}
	d.destination = delivery.New(delivery.Setup{
		Name: "desk", Destination: config.Destinations["desk"], Config: config, Dirs: h.Dirs, Relay: d, Log: logfile.Log{Path: h.Dirs.Log()},
	}).(*destination)
	h.T.Cleanup(func() { _ = d.Close() })
	return d
}

func (d *desk) Agents() []fleet.Agent { return nil }

func (d *desk) Type(context.Context, string, string, string) error { return errors.ErrUnsupported }

func (d *desk) Keep(task func(context.Context)) { go task(d.h.T.Context()) }

func (d *desk) Answer(_ context.Context, id string, reply fleet.Reply, by string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers = append(d.answers, fmt.Sprint(id, " ", reply.Decision, " ", by))
	return d.refusal
}

func (d *desk) awaitAnswers(want ...string) {
	d.h.T.Helper()
	testrig.Eventually(d.h.T, fmt.Sprint("the answers ", want), func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return slices.Equal(d.answers, want)
	})
}

func (d *desk) message(w wake.Wake) delivery.Message {
	return delivery.Message{Wake: w, Origin: spool.Origin{Env: d.h.DisplayEnv()}, Attempt: 1}
}

func (d *desk) expect(m delivery.Message, want delivery.Outcome) string {
	d.h.T.Helper()
	result := d.Deliver(d.h.T.Context(), m)
	if result.Outcome != want {
		d.h.T.Fatalf("%s: %+v, want outcome %d", m.Wake.ID, result, want)
	}
	return result.Detail
}

func (d *desk) deliver(w wake.Wake) { d.h.T.Helper(); d.expect(d.message(w), delivery.Done) }

func (d *desk) settle(id string) { d.Withdraw(d.h.T.Context(), id, fleet.Settlement{}) }

func notice(id, agent string, status wake.Status, text string) wake.Wake {
	return wake.Wake{ID: id, Session: wake.Session{Handle: agent, Label: agent}, Status: status, Message: text}
}

func permission(id, agent, command string) wake.Wake {
	w := notice(id, agent, wake.StatusPermission, "")
	input, _ := json.Marshal(map[string]string{"command": command})
	w.Prompt = &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash", ToolInput: input, SubjectKey: "command", SubjectSaysAll: true}
	return w
}

// server is a notification server on the real bus, which shows what dunst cannot be asked about.
type server struct {
	t            testing.TB
	conn         *dbus.Conn
	capabilities []string
	// stuck, while locked, keeps the server from answering.
	stuck sync.Mutex

	mu    sync.Mutex
	count uint32
	shown map[uint32]note
}

type note struct {
	summary, body string
	actions       []string
	expires       int32
}

func startServer(h *testrig.Home, capabilities ...string) *server {
	h.T.Helper()
	conn, err := display.Env(h.DisplayEnv()).SessionBus(h.T.Context())
	if err != nil {
		h.T.Fatal(err)
	}
	h.T.Cleanup(func() { _ = conn.Close() })
	s := &server{t: h.T, conn: conn, capabilities: capabilities, shown: map[uint32]note{}}
	_ = conn.Export(s, servicePath, service)
	testrig.Eventually(h.T, "the name", func() bool {
		reply, _ := conn.RequestName(service, dbus.NameFlagDoNotQueue)
		return reply == dbus.RequestNameReplyPrimaryOwner
	})
	return s
}

func (s *server) GetCapabilities() ([]string, *dbus.Error) {
	s.stuck.Lock()
	defer s.stuck.Unlock()
	return s.capabilities, nil
}

func (s *server) Notify(_ string, id uint32, _, summary, body string, actions []string, _ map[string]dbus.Variant, expires int32) (uint32, *dbus.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id == 0 {
		s.count++
		id = s.count
	}
	s.shown[id] = note{summary, body, actions, expires}
	return id, nil
}

func (s *server) CloseNotification(id uint32) *dbus.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.shown, id)
	_ = s.conn.Emit(servicePath, service+".NotificationClosed", id, uint32(3))
	return nil
}

func (s *server) press(id uint32, key string) {
	_ = s.conn.Emit(servicePath, service+".ActionInvoked", id, key)
}

// await waits until just these notifications are up, and returns the last.
func (s *server) await(ids ...uint32) (last note) {
	s.t.Helper()
	testrig.Eventually(s.t, fmt.Sprint("the notifications ", ids), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(ids) > 0 {
			last = s.shown[ids[len(ids)-1]]
		}
		return slices.Equal(slices.Sorted(maps.Keys(s.shown)), ids)
	})
	return last
}
