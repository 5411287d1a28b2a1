package openclaw

import (
	"cmp"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Kind is type = "openclaw".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "openclaw", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	// Command is what stands before "agent".
	Command []string `toml:"command"`
	// SessionID or SessionKey serves the agents that name no session.
	SessionID  string `toml:"openclaw_session_id"`
	SessionKey string `toml:"openclaw_session_key"`
	// PostReply says whether the orchestrator's reply goes to a chat. When it is not set, it does if the session has a chat.
	PostReply *bool `toml:"deliver"`
	// ReplyChannel and ReplyTo name a chat in place of the session's own.
	ReplyChannel string          `toml:"reply_channel"`
	ReplyTo      registry.Scalar `toml:"reply_to"`
}

func (c *config) Check(report *registry.Report) {
	report.List("command", c.program()[:1])
	if c.SessionID != "" && c.SessionKey != "" {
		report.Warn("openclaw_session_key", "has no effect beside openclaw_session_id")
	}
	if !c.posts() && c.namesChat() {
		report.Warn("deliver", "is false, so reply_channel and reply_to have no effect")
	}
}

func (c *config) New(setup delivery.Setup) delivery.Destination { return destination{setup, c} }

func (c *config) program() []string {
	if len(c.Command) == 0 {
		return []string{"openclaw"}
	}
	return c.Command
}

func (c *config) posts() bool { return c.PostReply == nil || *c.PostReply }

func (c *config) namesChat() bool { return c.ReplyChannel != "" || c.ReplyTo.Text != "" }

// session is one of OpenClaw's sessions, and the flag that selects it. The zero value is none.
type session struct{ flag, name string }

const (
	byID  = "--session-id"
	byKey = "--session-key"
)

func sessionOf(id, key string) session {
	switch {
	case id != "":
		return session{byID, id}
	case key != "":
		return session{byKey, key}
	}
	return session{}
}

func agentSession(agent registry.Agent) session {
	return sessionOf(agent.OpenClawSessionID, agent.OpenClawSessionKey)
}

// sessionFor looks at the agent's own entry, then at the other entries with its agent_id, then at the destination.
func (d destination) sessionFor(who wake.Session) session {
	found := agentSession(d.setup.Config.AgentFor(who))
	for _, agent := range d.setup.Config.Agents {
		if agent.AgentID == who.AgentID {
			found = cmp.Or(found, agentSession(agent))
		}
	}
	return cmp.Or(found, sessionOf(d.SessionID, d.SessionKey))
}
