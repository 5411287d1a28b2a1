package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func transcriptOf(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhenALimitResets(t *testing.T) {
	for _, c := range []struct{ text, fields, want string }{
		{"You've hit your 5-hour limit · resets 3:57am (UTC)", `"quotaLimits":{"resetsAt":1798516664},`, "2026-12-29T03:57:44Z"},
		{"You've hit your session limit · resets 4pm (UTC)", "", "2026-12-29T16:00:00Z"},
		{"You've hit your session limit · resets 3:57am (UTC)", "", "2026-12-29T03:57:00Z"},
		{"You've hit your session limit · resets 1am (Asia/Seoul)", "", "2026-12-29T16:00:00Z"},
		{"You've hit your weekly limit · resets Jan 2, 9:30am (Europe/Berlin)", "", "2027-01-02T08:30:00Z"},
		{"Claude AI usage limit reached|1798516664", "", "2026-12-29T03:57:44Z"},
		{"You've hit your session limit · resets 4pm (Nowhere/Town)", "", "0001-01-01T00:00:00Z"},
		{"You've hit your spend limit", `"quotaLimits":{"resetsAt":1798516664000000},`, "0001-01-01T00:00:00Z"},
		{"API Error: 529 Overloaded", `"quotaLimits":{"resetsAt":1798516664},`, "0001-01-01T00:00:00Z"},
	} {
		turn := events{}.Turn(transcriptOf(t, `{"type":"assistant","isApiErrorMessage":true,"timestamp":"2026-12-29T03:57:24Z",`+c.fields+`"message":{"content":"`+c.text+`"}}`))
		if got := turn.ResetsAt.Format(time.RFC3339); got != c.want {
			t.Errorf("%s: %s, want %s", c.text, got, c.want)
		}
	}
}

func TestWhatATurnWaitsFor(t *testing.T) {
	const prompt = `{"type":"user","message":{"content":"go"}}`
	call := func(message, id string) string {
		return `{"type":"assistant","message":{"id":"` + message + `","content":[{"type":"tool_use","name":"Bash","id":"` + id + `","input":{"description":"` + id + `"}}]}}`
	}
	result := func(id string) string {
		return `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"` + id + `"}]}}`
	}
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"no record":                     {nil, "unknown"},
		"a prompt":                      {[]string{call("1", "old"), prompt}, "model"},
		"a call":                        {[]string{prompt, call("1", "a")}, "a"},
		"its result":                    {[]string{prompt, call("1", "a"), result("a")}, "model"},
		"one of two calls has ended":    {[]string{prompt, call("1", "a"), call("1", "b"), result("b")}, "a"},
		"an earlier call had no result": {[]string{prompt, call("1", "a"), call("2", "b"), result("b")}, "model"},
	} {
		got := "unknown"
		if pending, known := (events{}).Pending(transcriptOf(t, c.lines...)); pending.Tool != nil {
			got = pending.Tool.Summary
		} else if known {
			got = "model"
		}
		if got != c.want {
			t.Errorf("%s: it waits for %s, want %s", name, got, c.want)
		}
	}
}
