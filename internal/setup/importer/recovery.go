package importer

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/registry"
)

// fromRecoveryRegistry reads a recovery-registry.json, or the agent-registry.json that followed it.
func (t *translation) fromRecoveryRegistry(root node) {
	t.copySettings(t.table("hook_settings"), "", root.at("hook_settings"))

	agents := root.at("agents").children()
	// The first glob that fits wins, so "api-v2-*" must come before "api-*".
	slices.SortStableFunc(agents, func(a, b node) int { return len(b.at("agent_id").Str) - len(a.at("agent_id").Str) })
	var ids, quoted []string
	for _, agent := range agents {
		id := t.use(agent.at("agent_id")).Str
		if id == "" {
			t.leave(agent, "it has no agent_id")
			continue
		}
		// An entry's name is exact there; the glob covers it unless an earlier one would take it.
		for _, session := range slices.Compact([]string{t.use(agent.at("tmux_session_name")).Str, t.use(agent.at("session_name")).Str}) {
			owns := func(id string) bool { return strings.HasPrefix(session, id+"-") }
			if session != "" && (!owns(id) || slices.ContainsFunc(ids, owns)) {
				t.addAgent(agent, id, session)
			}
		}
		t.addAgent(agent, id, escapeGlob(id)+"-*")
		ids, quoted = append(ids, id), append(quoted, quote(id))
		if agent.at("openclaw_session_id").empty() {
			t.Notes = append(t.Notes, "agent "+id+" has no openclaw_session_id; add one, or its wakes cannot reach openclaw.")
		}
	}
	if len(ids) > 0 {
		openclaw := t.table("destinations.openclaw")
		openclaw.set("type", quote("openclaw"))
		openclaw.set("agents", "["+strings.Join(quoted, ", ")+"]")
		openclaw.needed = len(openclaw.keys)
	}
}

func (t *translation) addAgent(agent node, id, session string) {
	entry := &table{name: "agents"}
	t.tables = append(t.tables, entry)
	entry.set("agent_id", quote(id))
	entry.set("tmux_session_name", quote(session))
	entry.agentID, entry.needed = id, len(entry.keys)
	t.copy(entry, "openclaw_session_id", agent.at("openclaw_session_id"))
	t.copy(entry, "enabled", agent.at("enabled"))
	t.copySettings(entry, "hook_settings.", agent.at("hook_settings"))
}

func (t *translation) copySettings(into *table, prefix string, settings node) {
	for _, key := range registry.SettingKeys() {
		t.copy(into, prefix+key, settings.at(key))
	}
}

func escapeGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(text)
}
