package tocsin

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	defaultHeartbeat = 30 * time.Second
	// lookEvery is how soon a new agent gets its session, and how long one that ended keeps it for its last event.
	lookEvery = 3 * time.Second
)

// session is the server's monitoring of one agent.
type session struct {
	ID          string `json:"monitoring_id"`
	Token       string `json:"session_token"`
	Description string `json:"description"`
}

var (
	stoppedByUser = stopRequest{Reason: "user_stop", FinalState: "success"}
	agentEnded    = stopRequest{Reason: "unknown", FinalState: "success"}
	agentLost     = stopRequest{Reason: "unknown", FinalState: "interrupted"}
)

// start gives an agent its session, unless it has one.
func (a *account) start(ctx context.Context, s *state, agent wake.Session) error {
	login, err := a.authorize(s)
	if _, started := s.Sessions[agent.Handle]; started || err != nil {
		return err
	}
	name := a.sessionName(agent)
	request := startRequest{cmp.Or(agent.SessionID, "wakerelay"), cmp.Or(name, "wakerelay"), hostname(), stamp(time.Now())}
	if a.Detail == remote.DetailMinimal {
		request.Hostname = "unknown"
	}
	response, err := a.call(ctx, s, login.AccessToken, remote.JSON(request), "sessions", "start")
	if err != nil {
		return err
	}
	started := session{response.Get("monitoring_id").String(), response.Get("session_token").Str, name}
	if started.ID == "" || started.Token == "" {
		return remote.Refusal("the server's answer has no session; is it a tocsin server?")
	}
	if s.Sessions == nil {
		s.Sessions = map[string]session{}
	}
	s.Sessions[agent.Handle] = started
	return nil
}

// sessionName is all that the server's texts say of the agent. A description that the user gave stands alone.
func (a *account) sessionName(agent wake.Session) string {
	if a.Detail == remote.DetailMinimal || a.switches.Of(agent.Handle).Description != "" {
		return a.switches.Name(agent)
	}
	return plain.Clip(a.composer.Label(agent), sms.MaxDescription)
}

// tell posts to an agent's session, and forgets one that the server has forgotten.
func (a *account) tell(ctx context.Context, s *state, handle, what string, body []byte) error {
	session := s.Sessions[handle]
	_, err := a.call(ctx, s, session.Token, body, "sessions", url.PathEscape(session.ID), what)
	if remote.StatusOf(err) == http.StatusNotFound {
		delete(s.Sessions, handle)
	}
	return err
}

// stop keeps the session only while another try could still end it.
func (a *account) stop(ctx context.Context, s *state, handle string, request stopRequest) error {
	if _, started := s.Sessions[handle]; !started {
		return nil
	}
	request.EndedAt = stamp(time.Now())
	err := a.tell(ctx, s, handle, "stop", remote.JSON(request))
	if status := remote.StatusOf(err); err == nil || status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusUnauthorized {
		delete(s.Sessions, handle)
		return nil
	}
	return err
}

// stopAll gives up at the first failure: a session without heartbeats or events texts nobody.
func (a *account) stopAll(ctx context.Context, s *state) {
	for handle := range s.Sessions {
		if a.stop(ctx, s, handle, stoppedByUser) != nil {
			break
		}
	}
	s.Sessions = nil
}

func (a *account) heartbeat() time.Duration {
	if milliseconds, _ := strconv.ParseInt(os.Getenv("CLAUDE_SMS_HEARTBEAT_INTERVAL"), 10, 32); milliseconds > 0 {
		return a.Heartbeat.Or(time.Duration(milliseconds) * time.Millisecond)
	}
	return a.Heartbeat.Or(defaultHeartbeat)
}

// Listen keeps a session, with heartbeats, for each agent that is texted about, and for no other.
func (a *account) Listen(ctx context.Context) {
	beats := map[string]time.Time{}
	remote.Poll(ctx, a.Setup, "monitoring", min(a.heartbeat(), lookEvery), func(ctx context.Context) error {
		s, err := a.store.Read()
		if err != nil || s.login() == nil {
			return err
		}
		maps.DeleteFunc(beats, func(_ string, at time.Time) bool { return time.Since(at) >= a.heartbeat() })
		agents := a.Relay.Agents()
		for handle := range s.Sessions {
			if !slices.ContainsFunc(agents, func(agent fleet.Agent) bool { return agent.Handle == handle }) {
				agents = append(slices.Clip(agents), fleet.Agent{Session: wake.Session{Handle: handle}, State: wake.StateTerminated})
			}
		}
		for _, agent := range agents {
			if _, started := s.Sessions[agent.Handle]; started || a.wanted(agent) {
				err = cmp.Or(err, a.store.Update(func(s *state) error { return a.tend(ctx, s, agent, beats) }))
			}
		}
		return err
	})
}

func (a *account) wanted(agent fleet.Agent) bool {
	return a.switches.Covers(agent) && a.switches.Of(agent.Handle).On && !a.Config.AgentFor(agent.Session).Off()
}

func (a *account) tend(ctx context.Context, s *state, agent fleet.Agent, beats map[string]time.Time) error {
	switch {
	case a.wanted(agent):
	case agent.State != wake.StateTerminated:
		return a.stop(ctx, s, agent.Handle, stoppedByUser)
	case time.Since(agent.Since) < lookEvery:
		return nil
	case agent.Status == wake.StatusSessionLost:
		return a.stop(ctx, s, agent.Handle, agentLost)
	default:
		return a.stop(ctx, s, agent.Handle, agentEnded)
	}
	if err := a.start(ctx, s, agent.Session); err != nil || !beats[agent.Handle].IsZero() {
		return err
	}
	beats[agent.Handle] = time.Now()
	return a.tell(ctx, s, agent.Handle, "heartbeat", remote.JSON(heartbeatRequest{stamp(time.Now()), stamp(agent.LastEvent)}))
}
