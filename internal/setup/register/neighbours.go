package register

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// alerter finds the name of a program or script that is known to alert someone.
// Only the name is reported, because the rest of a command may hold a token.
var alerter = regexp.MustCompile(`(?i)[\w.-]*(notif|tocsin|ntfy|openclaw|pushover|osascript|afplay|paplay|hooks\.slack\.com|api\.telegram\.org|stop-hook\.sh)[\w.-]*`)

// switches are the settings, other than hooks, that bear on wakerelay.
type switches struct {
	DisableAllHooks bool            `json:"disableAllHooks"`
	EnabledPlugins  map[string]bool `json:"enabledPlugins"`
}

// HooksDisabled is true when the file turns every hook off.
func (s *Settings) HooksDisabled() bool { return decode[switches](s.tree).DisableAllHooks }

// PluginEnabled is true when the file turns wakerelay's plugin on.
func (s *Settings) PluginEnabled() bool {
	for plugin, enabled := range decode[switches](s.tree).EnabledPlugins {
		if enabled && strings.HasPrefix(plugin, "wakerelay@") {
			return true
		}
	}
	return false
}

// OtherAlerts names the hooks and plugins of other tools that alert on the same events.
func (s *Settings) OtherAlerts() []string {
	var others []string
	for _, event := range []string{"Notification", "PermissionRequest", "PreToolUse", "Stop", "StopFailure", "SubagentStop"} {
		for _, g := range s.groups(event) {
			for _, h := range g.Hooks {
				name := alerter.FindString(h.Command + " " + strings.Join(h.Args, " "))
				switch {
				case h.ownArgv() != nil:
				case name != "":
					others = append(others, fmt.Sprintf("%s (a %s hook)", name, event))
				case event == "Notification":
					others = append(others, "another Notification hook")
				}
			}
		}
	}
	for plugin, enabled := range decode[switches](s.tree).EnabledPlugins {
		if enabled && alerter.MatchString(plugin) {
			others = append(others, fmt.Sprintf("the plugin %q", plugin))
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}
