package importer

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/registry"
)

// fromNotifications reads the config.json of claude-notifications-go.
func (t *translation) fromNotifications(root node) {
	notifications := root.at("notifications")
	t.addQuiet(notifications)
	for _, status := range root.at("statuses").children() {
		t.addStatus(status)
	}
	t.addDesktop(notifications.at("desktop"))
	t.addWebhook(notifications.at("webhook"))
}

func (t *translation) addQuiet(notifications node) {
	quiet := t.table("quiet")
	for _, names := range [][2]string{
		{"attention_after_completion", "suppressQuestionAfterTaskCompleteSeconds"},
		{"attention_after_alert", "suppressQuestionAfterAnyNotificationSeconds"},
	} {
		if seconds := t.use(notifications.at(names[1])); !seconds.empty() {
			quiet.set(names[0], quote(seconds.String()+"s"))
		}
	}
	if notify := notifications.at("notifyOnTextResponse"); notify.IsBool() {
		quiet.set("text_only", strconv.FormatBool(!t.use(notify).Bool()))
	}
	// There, a subagent is heard of only when both switches allow it.
	suppress, notify := t.use(notifications.at("suppressForSubagents")), t.use(notifications.at("notifyOnSubagentStop"))
	if suppress.Exists() || notify.Exists() {
		quiet.set("subagents", strconv.FormatBool(suppress.Type != gjson.False || !notify.Bool()))
	}
	if judge := notifications.at("respectJudgeMode"); !t.use(judge).Bool() {
		t.leave(judge, "CLAUDE_HOOK_JUDGE_MODE=true always silences wakerelay")
	}
	t.leave(notifications.at("suppressFilters"), "use the agents and statuses filters of a destination")
}

func (t *translation) addStatus(status node) {
	if status.empty() {
		return
	}
	options := t.table("statuses." + bare(strings.ToLower(status.name)))
	t.copy(options, "enabled", status.at("enabled"))
	t.copy(options, "title", status.at("title"))
	sound := t.use(status.at("sound"))
	switch path := strings.NewReplacer("${HOME}/", "~/", "$HOME/", "~/").Replace(sound.Str); {
	case strings.Contains(path, "CLAUDE_PLUGIN_ROOT"):
		t.leave(sound, "the file is that plugin's; the built-in chime plays instead")
	case strings.Contains(path, "$"):
		t.leave(sound, "a path here cannot hold a variable")
	case path != "":
		options.set("sound", quote(path))
	}
	t.leave(status.at("keywords"), "a status comes from events, never from words")
	for _, channel := range []string{"desktop", "webhook"} {
		t.leave(status.at(channel), "use the statuses filter of that destination")
	}
}

func (t *translation) addDesktop(from node) {
	if from.empty() {
		return
	}
	desktop := t.table("destinations.desktop")
	desktop.set("type", quote("desktop"))
	desktop.needed = 1
	t.copy(desktop, "enabled", from.at("enabled"))
	t.copy(desktop, "sound", from.at("sound"))
	if volume := t.use(from.at("volume")); volume.Type != gjson.Number || volume.Num != 0 { // 0 is "not set" there
		t.copy(desktop, "volume", volume)
	}
	t.copy(desktop, "audio_device", from.at("audioDevice"))
	t.copy(desktop, "bell", from.at("terminalBell"))
	t.copy(desktop, "click_to_focus", from.at("clickToFocus"))
	t.copy(t.table("focus"), "bundle_id", from.at("terminalBundleId"))
}

func (t *translation) addWebhook(from node) {
	enabled := t.use(from.at("enabled")).Bool()
	if !enabled && from.at("url").empty() {
		t.use(from)
		return
	}
	preset := cmp.Or(strings.ToLower(t.use(from.at("preset")).Str), "custom")
	webhook := t.table("destinations.webhook")
	webhook.set("type", quote("webhook"))
	webhook.set("preset", quote(preset))
	t.copySecret(webhook, "url", from.at("url"))
	t.copy(webhook, "chat_id", from.at("chat_id"))
	webhook.set("enabled", strconv.FormatBool(enabled))
	webhook.needed = len(webhook.keys)
	if format := t.use(from.at("format")); preset == "custom" {
		webhook.set("format", quote(cmp.Or(format.Str, registry.FormatJSON)))
		t.Notes = append(t.Notes, "a custom webhook now gets wakerelay's own body; check that its receiver reads that.")
	}
	for _, header := range from.at("headers").children() {
		t.copySecret(webhook, "headers."+bare(header.name), header)
	}
	if limit := from.at("rateLimit"); t.use(limit.at("enabled")).Type == gjson.False {
		t.use(limit)
		webhook.set("rate_limit", "0")
	} else {
		t.copy(webhook, "rate_limit", limit.at("requestsPerMinute"))
	}
	for _, name := range []string{"retry", "circuitBreaker"} {
		t.leave(from.at(name), "the relay backs off by itself, and keeps trying until give_up_after")
	}
}

var wholeVariable = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)\}|\{\{\s*env\.(\w+)\s*\}\})$`)

// copySecret turns a variable into "env:NAME", and never reads it.
func (t *translation) copySecret(into *table, key string, from node) {
	switch text := t.use(from).Str; {
	case wholeVariable.MatchString(text):
		into.set(key, quote(wholeVariable.ReplaceAllString(text, "env:$1$2$3")))
	case strings.Contains(text, "${"):
		t.leave(from, `a variable must be the whole value here, written "env:NAME"`)
	case text != "":
		into.keys = append(into.keys, pair{key, quote(text), true})
	default:
		t.leave(from, "it is not text")
	}
}
