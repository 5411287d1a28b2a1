package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/wake"
)

// TemplateKeys gives each key of [templates.LANGUAGE] with the placeholders that it may use.
func TemplateKeys() map[string][]string {
	count := []string{"{count}"}
	keys := map[string][]string{
		"label": {"{name}", "{branch}", "{folder}"}, "label_no_branch": {"{name}", "{folder}"},
		"new": count, "edited": count, "commands": count, "commands_one": count, "tools": count, "tools_one": count,
		"hours": count, "minutes": count, "seconds": count, "milliseconds": count,
		"digest": count, "more": count, "tool": {"{tool}", "{outcome}"},
		"succeeded": nil, "failed": nil, "interrupted": nil, "denied": nil, "excepted": nil, "running": nil,
		"resets": {"{time}"}, "recovery_prompt": {"{time}"}, "recovery_restart": {"{time}"}, "recovery_gave_up": nil, "reminder": count,
		"allow": nil, "deny": nil, "open": nil, "not_answered": nil,
	}
	for _, status := range wake.Statuses() {
		keys["title_"+string(status)], keys["empty_"+string(status)] = nil, nil
	}
	return keys
}

func checkTemplates(report *Report, templates map[string]string) {
	known := TemplateKeys()
	for key, text := range maps.Clone(templates) {
		placeholders, ok := known[strings.ToLower(key)]
		if !ok {
			report.Add(key, "unknown key%s", Suggest(key, slices.Sorted(maps.Keys(known))))
			continue
		}
		delete(templates, key)
		templates[strings.ToLower(key)] = text
		for _, placeholder := range placeholders {
			text = strings.ReplaceAll(text, placeholder, "")
		}
		switch {
		case !strings.Contains(text, "{"):
		case len(placeholders) == 0:
			report.Add(key, "takes no {placeholder}")
		default:
			report.Add(key, "takes only %s", strings.Join(placeholders, ", "))
		}
	}
}
