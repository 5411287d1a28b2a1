package openclaw

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/internal/child"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const listSessions = "`openclaw sessions --all-agents --json`"

// Examine looks for each configured session, because OpenClaw answers a mistyped one in a new, empty session without a word.
func (d destination) Examine(ctx context.Context, _ []fleet.Agent) (findings []delivery.Finding) {
	if findings := child.Examine(d.program()); findings != nil {
		return findings
	}
	wanted := d.configuredSessions()
	if len(wanted) == 0 {
		return []delivery.Finding{{
			Summary: "it names no session, so it skips every wake", Remedy: `set openclaw_session_key, such as "agent:main:main"`,
		}}
	}
	stored, err := d.storedSessions(ctx)
	if err != nil {
		return []delivery.Finding{{Summary: fmt.Sprintf("its sessions could not be listed: %v", err), Remedy: "run " + listSessions + " to see why"}}
	}
	for _, each := range wanted {
		if !slices.ContainsFunc(stored, each.is) {
			findings = append(findings, delivery.Finding{
				Summary: fmt.Sprintf("OpenClaw has no session %q, so a wake would start an empty one", each.name),
				Remedy:  "take a key from " + listSessions,
			})
		}
	}
	return findings
}

// configuredSessions are the destination's own, and those of the agents that its filter lets through.
func (d destination) configuredSessions() (all []session) {
	seen := map[session]bool{{}: true}
	add := func(each session) {
		if !seen[each] {
			all, seen[each] = append(all, each), true
		}
	}
	add(sessionOf(d.SessionID, d.SessionKey))
	filter := registry.Destination{Agents: d.setup.Agents}
	for _, agent := range d.setup.Config.Agents {
		if !agent.Off() && filter.Accepts(&wake.Wake{Session: wake.Session{AgentID: agent.AgentID, TmuxSessionName: agent.TmuxSessionName}}) {
			add(agentSession(agent))
		}
	}
	return all
}

type storedSession struct{ Key, SessionID string }

// is allows for a key without "agent:NAME:", which OpenClaw puts in front.
func (s session) is(stored storedSession) bool {
	if s.flag == byID {
		return s.name == stored.SessionID
	}
	parts := strings.SplitN(stored.Key, ":", 3)
	return strings.EqualFold(s.name, stored.Key) || strings.EqualFold(s.name, parts[len(parts)-1])
}

func (d destination) storedSessions(ctx context.Context) ([]storedSession, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := child.Command(ctx, d.setup, slices.Concat(d.program(), []string{"sessions", "--all-agents", "--limit", "all", "--json"})).Output()
	if err != nil {
		return nil, err
	}
	var list struct{ Sessions []storedSession }
	err = decodeOutput(string(output), &list)
	return list.Sessions, err
}
