package claude

import (
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/wake"
)

// grants words the client's suggestions, all of which "always" applies. One of an unknown kind is shown as it came.
func (c Call) grants() (grants []wake.Grant) {
	for _, suggestion := range gjson.Parse(c.suggestions).Array() {
		add := func(rule string) {
			grants = append(grants, wake.Grant{Rule: rule, Scope: scopeOf(suggestion.Get("destination").Str)})
		}
		switch kind := suggestion.Get("type").Str; {
		case kind == "addRules" && suggestion.Get("behavior").Str == "allow":
			for _, rule := range suggestion.Get("rules").Array() {
				if tool, content := rule.Get("toolName").Str, rule.Get("ruleContent").Str; content != "" {
					add(tool + "(" + content + ")")
				} else {
					add(tool)
				}
			}
		case kind == "addDirectories":
			for _, folder := range suggestion.Get("directories").Array() {
				add("folder " + folder.Str)
			}
		case kind == "setMode":
			add("mode " + suggestion.Get("mode").Str)
		default:
			add(suggestion.Raw)
		}
	}
	return grants
}

func scopeOf(destination string) wake.Scope {
	switch destination {
	case "session", "cliArg":
		return wake.ScopeSession
	case "localSettings":
		// The client keeps these in the main checkout, even when it runs in another worktree.
		return wake.ScopeRepository
	case "projectSettings":
		return wake.ScopeProject
	case "userSettings":
		return wake.ScopeUser
	}
	return wake.Scope(destination)
}
