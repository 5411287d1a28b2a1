package registry

import (
	"strings"
	"testing"
)

func TestOnlyTheRulesThatAMistakeMayTouchAreLeftOut(t *testing.T) {
	const sound, misspelt = "code = 'A', message = 'No.', when.command = ['rm']", "code = 'B', message = 'No.', when.command = ['git'], when.pth = 'x'"
	tables := func(keys string, count int) string {
		return strings.Repeat("[[guard.rules]]\n"+strings.ReplaceAll(keys, ", ", "\n")+"\n", count)
	}
	for text, want := range map[string]int{
		tables(misspelt, 1000) + tables(sound, 1):                     1,
		"[guard]\nrules = [\n{" + sound + "},\n{" + misspelt + "}\n]": 1,
		"[guard]\nrules = [{" + sound + "}, {" + misspelt + "}]":      0,
	} {
		if config, err := Parse("config.toml", []byte(text)); err == nil || len(config.Guard.Rules) != want {
			t.Errorf("%.80q keeps %d rules, not %d: %.200v", text, len(config.Guard.Rules), want, err)
		}
	}
}
