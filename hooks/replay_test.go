package hooks_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

var update = flag.Bool("update", false, "rewrite the golden wakes")

var varying = map[string]*regexp.Regexp{
	"01KD00000000000000000000ID":         regexp.MustCompile(`\b0[0-9A-Z]{25}\b`),
	`"timestamp":"2026-12-25T10:00:00Z"`: regexp.MustCompile(`"timestamp":"[^"]*"`),
	`"at":"2026-12-25T10:00:00Z"`:        regexp.MustCompile(`"at":"[^"]*"`),
	"":                                   regexp.MustCompile(`,"waited_ms":\d+`),
	`"host":"host"`:                      regexp.MustCompile(`"host":"[^"]*"`),
	`"duration_ms":1`:                    regexp.MustCompile(`"duration_ms":\d+`),
}

func TestRecordedSessionsGiveTheGoldenWakes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testrig.Root() + "/wake/schema.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, version := range []string{"current", "old"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h, dir := testrig.NewHome(t), filepath.Join(testrig.Root(), "testdata/recordings", version)
			replay(h, dir)
			log := h.Must("log", "--json")
			var texts []string
			for line := range strings.Lines(log) {
				value, _ := jsonschema.UnmarshalJSON(strings.NewReader(line))
				if err := schema.Validate(value); err != nil {
					t.Error(err)
				}
			}
			for fixed, pattern := range varying {
				log = pattern.ReplaceAllString(log, fixed)
			}
			for line := range strings.Lines(log) {
				if w := testrig.Decode[wake.Wake](h, line); w.Trigger != wake.TriggerToolUsed {
					texts = append(texts, w.Text(wake.TextOptions{}))
				}
			}
			for name, got := range map[string]string{"wakes.jsonl": log, "wakes.txt": strings.Join(texts, "\n---\n")} {
				if *update {
					h.Write(filepath.Join(dir, name), got)
				} else if want := h.Read(filepath.Join(dir, name)); got != want {
					t.Errorf("%s differs; -update rewrites it. Got:\n%s", name, got)
				}
			}
		})
	}
}

// replay fires each event. As in the real client, a turn is not in the transcript until it ends.
func replay(h *testrig.Home, dir string) {
	turns, file := []string{""}, h.Project+"/transcript.jsonl"
	for record := range strings.Lines(h.Read(dir + "/transcript.jsonl")) {
		if strings.Contains(record, `"content":"play:`) {
			turns = append(turns, "")
		}
		turns[len(turns)-1] += record
	}
	begun := 0
	for event := range strings.Lines(h.Read(dir + "/events.jsonl")) {
		switch gjson.Get(event, "hook_event_name").Str {
		case "UserPromptSubmit":
			begun++
			h.Write(file, strings.Join(turns[:begun], ""))
		case "Stop", "StopFailure", "Interrupt":
			h.Write(file, strings.Join(turns[:begun+1], ""))
		}
		h.Hook(strings.Replace(event, `"transcript.jsonl"`, strconv.Quote(file), 1))
	}
}

func TestHookLinksNothingHeavy(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./cmd/wakerelay-hook")
	list.Dir, list.Env = testrig.Root(), append(os.Environ(), "CGO_ENABLED=1")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	linked := strings.Fields(string(output))
	for banned, why := range map[string]string{
		"runtime/cgo": "a dynamic program starts slowly", "net": "it brings cgo", "net/http": "the hook talks to no destination",
		"database/sql": "the journal is the relay's", "modernc.org/sqlite": "the journal is the relay's", "text/template": "it defeats dead code removal",
	} {
		if slices.Contains(linked, banned) {
			t.Errorf("the hook links %s: %s", banned, why)
		}
	}
}
