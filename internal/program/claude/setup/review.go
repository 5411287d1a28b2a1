package setup

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
)

// alerter finds the name of a program or script that is known to alert someone.
// Only the name is reported, because the rest of a command may hold a token.
var alerter = regexp.MustCompile(`(?i)[\w.-]*(notif|tocsin|ntfy|openclaw|pushover|osascript|afplay|paplay|hooks\.slack\.com|api\.telegram\.org|stop-hook\.sh)[\w.-]*`)

// switches are the settings, other than hooks, that bear on wakerelay.
type switches struct {
	DisableAllHooks bool            `json:"disableAllHooks"`
	EnabledPlugins  map[string]bool `json:"enabledPlugins"`
}

func (setup) Review(settings []byte, others []program.OtherHook) program.Review {
	var set switches
	_ = json.Unmarshal(settings, &set) // a setting of another shape is for the client to refuse
	review := program.Review{OtherAlerts: alertingHooks(others)}
	if set.DisableAllHooks {
		review.DisabledBy = "disableAllHooks"
	}
	for plugin, enabled := range set.EnabledPlugins {
		review.Plugin = review.Plugin || enabled && strings.HasPrefix(plugin, "wakerelay@")
		if enabled && alerter.MatchString(plugin) {
			review.OtherAlerts = append(review.OtherAlerts, fmt.Sprintf("the plugin %q", plugin))
		}
	}
	slices.Sort(review.OtherAlerts)
	review.OtherAlerts = slices.Compact(review.OtherAlerts)
	return review
}

func alertingHooks(others []program.OtherHook) (names []string) {
	alerting := []string{claude.Notification, claude.PermissionRequest, claude.PreToolUse, claude.Stop, claude.StopFailure, claude.SubagentStop}
	for _, hook := range others {
		switch name := alerter.FindString(hook.Command); {
		case !slices.Contains(alerting, hook.Event):
		case name != "":
			names = append(names, fmt.Sprintf("%s (a %s hook)", name, hook.Event))
		case hook.Event == claude.Notification:
			names = append(names, "another Notification hook")
		}
	}
	return names
}
