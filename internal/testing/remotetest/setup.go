// Package remotetest is the test kit of the remote destinations: strict stand-ins for the
// services on loopback, sample wakes, and the one contract that every destination must meet.
package remotetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// Phone is the person's number, from a range that is kept for fiction.
const Phone = "+15555550123"

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Setup loads keys as [destinations.it], with a scratch state folder and a *Relay.
func Setup(t testing.TB, kind delivery.Kind, keys string) delivery.Setup {
	t.Helper()
	dirs := paths.Dirs{Config: t.TempDir(), State: t.TempDir()}
	Must(t, files.Replace(dirs.ConfigFile(), []byte("[destinations.it]\n"+keys), 0o600))
	config, err := delivery.Kinds{kind}.Load(dirs.ConfigFile())
	Must(t, err)
	return delivery.Setup{
		Name: "it", Destination: config.Destinations["it"], Config: config, Dirs: dirs, Relay: &Relay{},
		Log: logfile.Log{Path: dirs.Log(), Source: "test"},
	}
}

// Restore copies a folder of stored files into the state folder.
func Restore(t testing.TB, setup delivery.Setup, fixture string) {
	t.Helper()
	Must(t, os.CopyFS(filepath.Join(setup.Dirs.State, "remote"), os.DirFS(fixture)))
}

// Logged is the log so far.
func Logged(setup delivery.Setup) string {
	data, _ := os.ReadFile(setup.Log.Path)
	return string(data)
}

// Deliver tries one wake, and fails the test unless it ends in want.
func Deliver(t testing.TB, destination delivery.Destination, w wake.Wake, want delivery.Outcome) delivery.Result {
	t.Helper()
	result := destination.Deliver(t.Context(), delivery.Message{Wake: w, Attempt: 1})
	if result.Outcome != want {
		t.Fatalf("got %+v, want outcome %d", result, want)
	}
	return result
}

// Listen runs a destination's listener until stop is called or the test ends.
func Listen(t testing.TB, destination delivery.Destination) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { destination.(delivery.Listener).Listen(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// Await waits until list has count items, and returns them.
func Await[T any](t testing.TB, count int, list func() []T) []T {
	t.Helper()
	testrig.Eventually(t, fmt.Sprintf("%d of %T", count, *new(T)), func() bool { return len(list()) >= count })
	return list()
}

// Relay stands in for the relay. It would take any number of answers, so single use is the destination's doing.
type Relay struct {
	delivery.Relay // nil: no remote destination types or keeps a task
	mutex          sync.Mutex
	answers        []Answer
	agents         []fleet.Agent
	refusal        error
}

// Answer is one call of Relay.Answer that was taken.
type Answer struct {
	WakeID string
	fleet.Reply
	By string
}

// RelayOf is the Relay of a Setup.
func RelayOf(setup delivery.Setup) *Relay { return setup.Relay.(*Relay) }

// Answer implements delivery.Relay.
func (h *Relay) Answer(_ context.Context, wakeID string, reply fleet.Reply, by string) (err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err, h.refusal = h.refusal, nil; err == nil {
		h.answers = append(h.answers, Answer{wakeID, reply, by})
	}
	return err
}

// RefuseNext makes one answer fail.
func (h *Relay) RefuseNext(err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.refusal = err
}

// Answers lists what was taken.
func (h *Relay) Answers() []Answer {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.answers)
}

// SetAgents replaces the agents.
func (h *Relay) SetAgents(agents ...fleet.Agent) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.agents = agents
}

// Agents implements delivery.Relay.
func (h *Relay) Agents() []fleet.Agent {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.agents)
}

// Warden is the agent of the sample wakes.
func Warden() wake.Session {
	return wake.Session{AgentID: "warden", Handle: "w1", SessionID: "session-1", Label: "warden", Cwd: "/srv/shop", GitBranch: "trunk"}
}

func sample(trigger wake.Trigger, status wake.Status) wake.Wake {
	return wake.Wake{
		Version: wake.Version, ID: rand.Text(), Timestamp: time.Now().UTC(), Session: Warden(), Trigger: trigger, Status: status,
		State: wake.StateIdle, PaneDelta: []string{}, Actions: []string{"wakerelay send w1 type <text>"},
	}
}

// Done is a finished turn.
func Done(response string) wake.Wake {
	w := sample(wake.TriggerResponseComplete, wake.StatusTaskComplete)
	w.Response = response
	return w
}

// Said is a wake that carries a message, such as an error or a notice.
func Said(status wake.Status, message string) wake.Wake {
	w := sample(wake.Trigger(status), status)
	w.Message = message
	return w
}

// Question is one open question.
func Question(text string, labels ...string) wake.Wake {
	question := wake.Question{Question: text}
	for _, label := range labels {
		question.Options = append(question.Options, wake.Option{Label: label, Description: "about " + label})
	}
	w := sample(wake.TriggerQuestion, wake.StatusQuestion)
	w.Prompt = &wake.Prompt{Kind: wake.PromptQuestion, Questions: []wake.Question{question}}
	return w
}

// Permission asks to run a command.
func Permission(command string) wake.Wake {
	w := sample(wake.TriggerPermission, wake.StatusPermission)
	input := json.RawMessage(remote.JSON(map[string]string{"command": command}))
	w.Prompt = &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash", ToolInput: input, SubjectKey: "command", SubjectSaysAll: true}
	return w
}

// Plan asks for a plan's approval.
func Plan(plan string) wake.Wake {
	w := sample(wake.TriggerPlanReady, wake.StatusPlanReady)
	w.Prompt = &wake.Prompt{Kind: wake.PromptPlan, Plan: plan}
	return w
}
