package relay

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// harness runs the real relay, spool and journal on a simulated clock, with destinations that the test scripts.
// A destination whose name starts with "person" reaches people.
type harness struct {
	*relay
	t        *testing.T
	options  Options
	began    time.Time
	lastID   string
	panes    *panes
	endWatch context.CancelFunc

	// closed counts the destinations that the relay has closed.
	closed atomic.Int32

	mutex    sync.Mutex
	attempts []attemptSeen
	behave   func(ctx context.Context, destination string, m delivery.Message) delivery.Result
}

type attemptSeen struct {
	destination, text string
	at                time.Duration
}

func simulate(t *testing.T, config string, scenario func(h *harness)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		root := t.TempDir()
		h := &harness{t: t, began: time.Now()}
		h.options = Options{Dirs: paths.Dirs{Config: root, State: root}, Kinds: delivery.Kinds{{Type: "scripted", NewConfig: func() delivery.Config { return &scripted{h: h} }}}}
		h.panes = &panes{h: h}
		typable := program.List{}.For("")
		typable.Can.Type = true
		h.options.Programs = program.List{typable}
		h.configure(config)
		h.boot()
		defer h.shutDown()
		scenario(h)
	})
}

func (h *harness) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// configure takes lines of "name key=value; key=value" for destinations, and others as they are.
func (h *harness) configure(lines string) {
	text := ""
	for line := range strings.Lines(lines) {
		if name, keys, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "[") {
			text += name + "\n" + strings.ReplaceAll(keys, ";", "\n") + "\n"
		} else {
			text += fmt.Sprintf("[destinations.%s]\ntype = \"scripted\"\n%s\n", name, strings.ReplaceAll(keys, ";", "\n"))
		}
	}
	h.check(files.Replace(filepath.Join(h.options.Dirs.Config, "config.toml"), []byte(text), 0o600))
}

func (h *harness) boot() {
	var err error
	h.relay, err = open(h.options, func() {})
	h.check(err)
	h.recoverer.Hands = h.panes.hands()
	var ctx context.Context
	ctx, h.endWatch = context.WithCancel(context.Background())
	h.start(ctx)
	synctest.Wait()
}

func (h *harness) shutDown() {
	h.endWatch()
	h.check(h.close())
}

func (h *harness) restart() {
	h.shutDown()
	h.boot()
}

func (h *harness) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

type scripted struct {
	h    *harness
	name string
}

func (scripted) Check(*registry.Report) {}

func (s scripted) New(setup delivery.Setup) delivery.Destination { return scripted{s.h, setup.Name} }

func (s scripted) Close() error {
	s.h.closed.Add(1)
	return nil
}

func (s scripted) Traits() delivery.Traits {
	return delivery.Traits{People: strings.HasPrefix(s.name, "person"), Timeout: 15 * time.Minute, Decides: true}
}

func (s scripted) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	var texts []string
	for _, w := range append(slices.Clone(m.Earlier), m.Wake) {
		texts = append(texts, cmp.Or(w.Response, string(w.Trigger)))
	}
	s.h.mutex.Lock()
	s.h.attempts = append(s.h.attempts, attemptSeen{s.name, strings.Join(texts, "+"), time.Since(s.h.began)})
	behave := s.h.behave
	s.h.mutex.Unlock()
	if behave == nil {
		return delivery.Result{Outcome: delivery.Done}
	}
	return behave(ctx, s.name, m)
}

func (h *harness) answerWith(behave func(context.Context, string, delivery.Message) delivery.Result) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.behave = behave
}

func (h *harness) always(result delivery.Result) {
	h.answerWith(func(context.Context, string, delivery.Message) delivery.Result { return result })
}

// take returns a destination's attempts since the last call, and their times.
func (h *harness) take(destination string) (texts string, times []time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.attempts = slices.DeleteFunc(h.attempts, func(a attemptSeen) bool {
		if a.destination == destination {
			texts, times = texts+" "+a.text, append(times, a.at)
		}
		return a.destination == destination
	})
	return strings.TrimSpace(texts), times
}

func (h *harness) expect(destination, want string) {
	h.t.Helper()
	if got, _ := h.take(destination); got != want {
		h.t.Fatalf("at %s, %s got %q, want %q", time.Since(h.began), destination, got, want)
	}
}

// emit stores an event as the agent's hook would, and returns its id.
func (h *harness) emit(agentID string, event spool.Event) string {
	h.t.Helper()
	id := h.store(agentID, event)
	h.intake.Drain()
	synctest.Wait()
	return id
}

// store is emit without the knock on the relay's socket.
func (h *harness) store(agentID string, event spool.Event) string {
	h.t.Helper()
	h.lastID = spool.NewID(time.Now(), h.lastID)
	w := &event.Wake
	w.ID, w.Timestamp, w.Session.AgentID, w.Session.SessionID = h.lastID, time.Now(), agentID, cmp.Or(w.Session.SessionID, agentID)
	event.Origin.Settings = registry.DefaultSettings()
	if w.Prompt != nil {
		h.check(mailbox.Of(h.options.Dirs, w.ID).Open())
	}
	stored, err := spool.Store(h.options.Dirs, &event)
	h.check(err)
	stored.Close()
	return w.ID
}

func (h *harness) finishes(agentID, response string) string {
	return h.emit(agentID, spool.Event{Wake: wake.Wake{Trigger: wake.TriggerResponseComplete, Status: wake.StatusTaskComplete, State: wake.StateIdle, Response: response}})
}

func (h *harness) asks(agentID string) string {
	return h.emit(agentID, spool.Event{Mailbox: true, Wake: wake.Wake{
		Trigger: wake.TriggerPermission, Status: wake.StatusPermission, State: wake.StatePermission,
		Prompt: &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash"},
	}})
}

func (h *harness) usesTool(agentID string, approved ...string) string {
	event := spool.Event{Noise: "tool use", Wake: wake.Wake{Trigger: wake.TriggerToolUsed, Status: wake.StatusToolUsed, State: wake.StateWorking}}
	for _, id := range approved {
		event.Closes = append(event.Closes, spool.Closure{ID: id, How: spool.Ran})
	}
	return h.emit(agentID, event)
}

func (h *harness) idles(agentID string) string {
	return h.emit(agentID, spool.Event{Wake: wake.Wake{Trigger: wake.TriggerIdle, Status: wake.StatusAttention, State: wake.StateIdle}})
}

func (h *harness) isPrompted(agentID string) {
	h.emit(agentID, spool.Event{Signal: spool.SignalPrompted, Wake: wake.Wake{State: wake.StateWorking}})
}

func (h *harness) record(id string) (record fleet.Record) {
	h.t.Helper()
	var err error
	h.View(func() { record, err = h.Journal.Record(id) })
	h.check(err)
	return record
}

func (h *harness) expectDelivery(id string, state fleet.DeliveryState, detail string) {
	h.t.Helper()
	if d := h.record(id).Deliveries; len(d) == 0 || d[0].State != state || !strings.Contains(d[0].Detail, detail) {
		h.t.Fatalf("deliveries %+v, want %s with %q", d, state, detail)
	}
}

func (h *harness) breakConfig() {
	h.check(os.WriteFile(h.options.Dirs.ConfigFile(), []byte("[destinations"), 0o600))
}

func (h *harness) listed() []fleet.Agent { return forDestinations{h.relay}.Agents() }

func (h *harness) mute(request control.MuteRequest) {
	h.t.Helper()
	request.Agent = "a"
	_, err := h.actor.Mute(h.t.Context(), request)
	h.check(err)
	synctest.Wait()
}
