//go:build linux

package released

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestTheConfigsInTheReleasedManualAreValid(t *testing.T) {
	t.Parallel()
	release, _ := builds(t)
	old, today := newUser(t)
	pages, _ := filepath.Glob(release.source + "/docs/*.md")
	configs := []string{old.Read(release.source + "/internal/registry/testdata/v1/config.toml"), old.Read(release.source + "/internal/cli/starter.toml")}
	for _, page := range append(pages, release.source+"/README.md") {
		for _, block := range regexp.MustCompile("(?ms)^```toml\n(.*?)^```$").FindAllStringSubmatch(old.Read(page), -1) {
			configs = append(configs, block[1])
		}
	}
	valid := 0
	for _, config := range configs {
		// Some name a secret or a program that this user lacks.
		if old.Config(config); old.Run("config", "check").Code == 0 {
			valid++
			if result := today.Run("config", "check"); result.Code != 0 {
				t.Errorf("%s\nis refused: %s", config, result.Stderr)
			}
		}
	}
	if valid < 10 {
		t.Errorf("only %d of %d configs were valid in the release", valid, len(configs))
	}
}

// samples are values by Go type.
var samples = map[string]string{
	"registry.Duration": `"1m"`, "registry.Hours": `"22:00-07:00"`, "code.Level": `"warn"`, "wake.Trigger": `"stalled"`, "wake.Status": `"stalled"`,
	"registry.Predicate": "{}", "bool": "true", "int": "1", "int64": "1", "float64": "0.5",
}

// assign is the TOML that sets one field, with name for each key of a map.
func assign(f field, name string) string {
	value := cmp.Or(samples[f.named], samples[f.basic], `"x"`)
	for _, step := range slices.Backward(f.path[1:]) {
		if step == "[]" {
			value = "[" + value + "]"
		} else {
			value = "{" + strings.Replace(step, "*", name, 1) + " = " + value + "}"
		}
	}
	return f.path[0] + " = " + value + "\n"
}

// complaint finds a key and what is wrong with it.
var complaint = regexp.MustCompile(`(?m)config\.toml:\d+: (\S+): (.*)`)

// refused lists the keys that `config check` finds a mistake in.
func refused(h *testrig.Home) (keys []string) {
	result := h.Run("config", "check")
	for line := range strings.Lines(result.Stderr) {
		if match := complaint.FindStringSubmatch(line); match != nil && result.Code != 0 && !strings.Contains(strings.ToLower(line), "warning") {
			if keys = append(keys, match[1]); strings.Contains(match[2], "unknown key") {
				keys = append(keys, match[1]+" as unknown")
			}
		}
	}
	return keys
}

// The release took every key of a destination in every type of destination.
func TestNoKeyOfTheReleaseIsRefused(t *testing.T) {
	t.Parallel()
	release, _ := builds(t)
	old, today := newUser(t)
	definitions := release.definitions(t)
	var configs []string
	var destinations, settings strings.Builder
	for _, f := range definitions.fields("toml", "registry.Config") {
		if f.path[0] != "destinations" && !slices.Contains(f.path, "hook_settings") {
			configs = append(configs, assign(f, cmp.Or(map[string]string{"statuses": "stalled", "templates": "en"}[f.path[0]], "x")))
		}
	}
	for _, f := range definitions.fields("json", "registry.Settings") {
		settings.WriteString(assign(f, "x"))
	}
	for _, kind := range []string{"command", "openclaw", "pane", "desktop", "webhook", "twilio", "tocsin"} {
		destinations.WriteString("[destinations." + kind + "]\ntype = \"" + kind + "\"\n")
		for _, f := range definitions.fields("toml", "registry.Destination") {
			if f.path[0] != "type" {
				destinations.WriteString(assign(f, "x"))
			}
		}
	}
	configs = append(configs, destinations.String(), "[hook_settings]\n"+settings.String(), "[[agents]]\nagent_id = 'a'\n[agents.hook_settings]\n"+settings.String())
	for _, config := range configs {
		today.Config(config)
		if now := refused(today); len(now) > 0 {
			before := refused(old)
			if more := slices.DeleteFunc(now, func(key string) bool { return slices.Contains(before, key) }); len(more) > 0 {
				t.Errorf("%.200s\nToday's build refuses %q, and the release did not.", config, more)
			}
		}
	}
	today.Config("[relay]\nmade_up = 1\n")
	expect(t, "a made-up key", refused(today), "relay.made_up", "relay.made_up as unknown")
}
