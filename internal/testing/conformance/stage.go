package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// Session is the tmux session in which a stage's agent runs.
const Session = "warden-main"

// The wakes that scenes expect most, as Headline gives them.
const (
	Done        = "response_complete task_complete idle"
	Question    = "ask_user_question question awaiting_user_input"
	Answered    = "ask_user_question_answered answered answer_submitted"
	Permission  = "permission_prompt permission permission_prompt"
	Plan        = "plan_ready plan_ready awaiting_user_input"
	Interrupted = "interrupted interrupted idle"
	Ended       = "session_end session_end terminated"
)

// TextResponse is the answer in the scene "text".
const TextResponse = "## Result\n\nThe **cache** is already warm.\nNothing had to change.\n\n- 한글, 日本語 and émoji 🎉 stay whole"

// Stage is one real agent whose wakes go to an orchestrator command.
type Stage struct {
	*testrig.Home
	// Pane is set by whoever starts the agent.
	Pane  testrig.Pane
	Inbox testrig.Inbox
	read  int
}

// NewStage makes a user whose config is this one and the orchestrator's destination.
func NewStage(t *testing.T, config string) *Stage {
	s := &Stage{Home: testrig.NewHome(t)}
	s.Inbox = s.NewInbox("boss")
	s.Config(config + s.Inbox.Table + "conversation = true\n")
	return s
}

// Headline is a wake's trigger, status and state.
func Headline(w wake.Wake) string { return fmt.Sprint(w.Trigger, " ", w.Status, " ", w.State) }

// Take waits for the orchestrator's next wake.
func (s *Stage) Take() wake.Wake {
	s.T.Helper()
	s.read++
	return s.Inbox.Await(s.read)[s.read-1]
}

// Expect takes the orchestrator's next wake, which must have this headline.
func (s *Stage) Expect(want string) wake.Wake {
	s.T.Helper()
	w := s.Take()
	if Headline(w) != want {
		s.T.Fatalf("wake %d is %q, want %q:\n%s", s.read, Headline(w), want, w.Text(wake.TextOptions{}))
	}
	return w
}

// ExpectResponse takes the next wake, which must be a finished turn with this answer.
func (s *Stage) ExpectResponse(text string) wake.Wake {
	s.T.Helper()
	w := s.Expect(Done)
	if w.Response != text {
		s.T.Fatalf("the response is %q, want %q", w.Response, text)
	}
	return w
}

// Play has the orchestrator type the prompt that starts a scene of the scripted model.
func (s *Stage) Play(scene string) {
	s.T.Helper()
	s.Must("send", Session, "type", "play:"+scene)
}

// Agent is the agent as `status` shows it.
func (s *Stage) Agent() fleet.Agent {
	s.T.Helper()
	agent, err := fleet.Find(s.Status().Agents, Session)
	if err != nil {
		s.T.Fatal(err)
	}
	return agent
}

// Refused runs wakerelay, which must exit 1 and give this reason.
func (s *Stage) Refused(because string, args ...string) {
	s.T.Helper()
	if result := s.Run(args...); result.Code != 1 || !strings.Contains(result.Stderr, because) {
		s.T.Fatalf("wakerelay %q: %+v, want a refusal with %q", args, result, because)
	}
}

// Exists is true for a path in the project.
func (s *Stage) Exists(path string) bool {
	return s.Exec(s.Command("test", "-e", path)).Code == 0
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func hasLine(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

// told is a wake's conversation delta, with a line for each entry.
func told(w wake.Wake) (text string) {
	for _, entry := range w.Conversation.Entries {
		text += string(entry.Kind) + ": " + entry.Text + "\n"
	}
	return text
}
