package effective

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/registry"
)

// warnOfLanguages finds each `language` in which alerts have no wording, in every layer of every agent.
// The registry cannot, because the hook links it and must not link the wordings.
func (v *View) warnOfLanguages(config *registry.Config, project *registry.Project, environment registry.Overrides) {
	check := func(file string, tables map[string]registry.Overrides) {
		var found registry.Mistakes
		for prefix, settings := range tables {
			for key, value := range settings {
				if strings.EqualFold(key, "language") && !alert.HasWording(config, value.Text) {
					found = append(found, registry.Mistake{File: file, Key: prefix + key, Problem: fmt.Sprintf(
						"alerts have no wording in %q, so they are in English; use one of %s, or add [templates] for it",
						value.Text, strings.Join(alert.BuiltInLanguages(), ", "),
					)})
				}
			}
		}
		if found != nil && file != registry.SourceEnvironment {
			data, _ := files.ReadText(file)
			lines := registry.KeyLines(data)
			for i := range found {
				found[i].Line = lines.Nearest(found[i].Key)
			}
			slices.SortFunc(found, func(a, b registry.Mistake) int { return a.Line - b.Line })
		}
		v.Warnings = append(v.Warnings, found...)
	}
	topOfFile := func(language string, settings registry.Overrides) map[string]registry.Overrides {
		return map[string]registry.Overrides{"": {"language": {Text: language}}, "hook_settings.": settings}
	}
	user := topOfFile(config.Language, config.HookSettings)
	for i, agent := range config.Agents {
		user["agents."+strconv.Itoa(i)+".hook_settings."] = agent.HookSettings
	}
	check(v.UserFile, user)
	check(v.ProjectFile, topOfFile(project.Language, project.HookSettings))
	check(registry.SourceEnvironment, map[string]registry.Overrides{"": environment})
}
