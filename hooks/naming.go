package hooks

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// userConfig is read on first use, because that is a tenth of a short run.
func (h *hook) userConfig() *registry.Config {
	if h.config == nil {
		if h.config, h.configErr = registry.Load(h.dirs.ConfigFile()); h.configErr != nil {
			h.log.Printf("%v", h.configErr)
		}
	}
	return h.config
}

func (h *hook) settingsOf(agent registry.Agent) (registry.Settings, error) {
	return registry.Resolve(append(h.userConfig().Layers(agent, h.project), registry.Layer{Source: "flags", Values: h.flags})...)
}

// identify sets what depends on the pane's session name.
func (r *recording) identify() {
	who, origin := &r.event.Wake.Session, &r.event.Origin
	if ref := r.memory.Pane; ref != nil {
		origin.Pane, origin.Viewer = ref, r.memory.Viewer
		who.Multiplexer, who.TmuxSessionName, who.Window, who.Pane = ref.Kind, ref.Session, ref.Window, ref.ID
	}
	who.AgentID = r.name
	naming := &r.memory.Naming
	frequent := r.Kind == program.TurnBegan || r.Kind == program.CallEnded
	if key := r.namingKey(*who); !frequent || key == "" || key != naming.Key {
		*naming = r.nameByConfig(*who)
		naming.Key = key
	}
	who.AgentID, origin.Named, origin.Settings = naming.AgentID, r.name != "", naming.Settings
	if r.client.Teammate != "" {
		who.AgentID, origin.Named = who.AgentID+"-"+r.client.Teammate, true
	}
}

// namingKey is empty where an earlier event's naming will not do. The client stands for its environment, which cannot change.
func (r *recording) namingKey(who wake.Session) string {
	if r.client.Process.PID == 0 || r.project.File != "" || len(r.flags) > 0 {
		return ""
	}
	return session.Sum(install.Version, r.configStamp, strconv.Itoa(r.client.Process.PID), who.AgentID, who.TmuxSessionName, who.Folder, r.memory.Home)
}

func (r *recording) nameByConfig(who wake.Session) session.Naming {
	config := r.userConfig()
	agent := config.AgentFor(who)
	listed := func(other registry.Agent) bool { return other.AgentID == agent.AgentID }
	if r.memory.Home != who.TmuxSessionName && !slices.ContainsFunc(config.Agents, listed) {
		// An agent keeps its name when its session is renamed or its pane is moved, unless the config names the new place.
		who.TmuxSessionName = cmp.Or(r.memory.Home, who.TmuxSessionName)
		agent = config.AgentFor(who)
	}
	settings, err := r.settingsOf(agent)
	if err != nil {
		r.log.Printf("%v", err)
	}
	return session.Naming{AgentID: cmp.Or(r.name, agent.AgentID), Settings: settings}
}
