package registry

import (
	"strings"
	"testing"
	"time"
)

func TestAnAgentsRecoveryOverridesKeyByKey(t *testing.T) {
	config, err := Parse("config.toml", []byte(`
[recovery]
after_limit = true
after_error = 3
[[agents]]
agent_id = "deploy"
[agents.recovery]
after_limit = false
first_wait = "5m"
`))
	want := Recovery{AfterError: 3, FirstWait: Duration{5 * time.Minute}, Prompt: "Go on."}
	if got := config.Recovery.With(config.Agents[0].Recovery); err != nil || got != want {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestMistakesInRecovery(t *testing.T) {
	for line, key := range map[string]string{
		`after_error = -1`: "after_error", `after_crash = 1000`: "after_crash", `after_error = true`: "after_error", `after_limt = true`: "after_limit",
		`first_wait = "0s"`: "first_wait", `first_wait = 60`: "first_wait", `prompt = " "`: "prompt", `prompt = " !make"`: "prompt",
	} {
		for _, table := range []string{"[recovery]\n", "[[agents]]\nagent_id = \"a\"\n[agents.recovery]\n"} {
			if _, err := Parse("config.toml", []byte(table+line)); err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("%s%s: %v", table, line, err)
			}
		}
	}
}
