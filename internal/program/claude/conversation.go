package claude

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

func (events) Conversation(path string, from, to int64) iter.Seq[wake.Entry] {
	return func(yield func(wake.Entry) bool) {
		for offset, line := range transcript.Backward(path, math.MaxInt64, "message", "attachment") {
			if offset < from {
				return
			}
			if offset >= to {
				continue
			}
			for _, entry := range slices.Backward(entriesOf(line)) {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

func entriesOf(line []byte) (entries []wake.Entry) {
	r, ok := parse(line)
	add := func(kind wake.EntryKind, tool, text string) {
		if text = strings.TrimSpace(text); text != "" || tool != "" {
			entries = append(entries, wake.Entry{Kind: kind, At: r.at, Tool: tool, Text: text})
		}
	}
	switch {
	case r.kind == "attachment" && !r.sidechain:
		// This is how a prompt that joined a running turn is recorded.
		if attached := gjson.GetBytes(line, "attachment"); attached.Get("type").Str == "queued_command" {
			r.at = program.Plausible(gjson.GetBytes(line, "timestamp").Time())
			add(wake.EntryPrompt, "", writtenPrompt(textOf(blocksOf(attached.Get("prompt")))))
		}
	case !ok || r.meta || r.isResult:
	case r.kind == "user":
		add(wake.EntryPrompt, "", writtenPrompt(textOf(r.blocks())))
	case r.kind == "assistant":
		for _, b := range r.blocks() {
			if b.kind == "tool_use" {
				key, _ := subjectOf(b.tool, b.input)
				add(wake.EntryToolCall, b.tool, cmp.Or(gjson.Get(b.input, key).Str, b.input))
			} else {
				add(wake.EntryAnswer, "", b.text)
			}
		}
	}
	return entries
}

// writtenPrompt is what someone wrote in a user's record. It is empty for what the client puts there itself.
func writtenPrompt(text string) string {
	for _, tag := range [...]string{"<task-notification>", "<local-command-"} {
		if strings.HasPrefix(strings.TrimSpace(text), tag) {
			return ""
		}
	}
	if isInterruption(text) {
		return ""
	}
	if name := element(text, "command-name"); name != "" && strings.HasPrefix(text, "<command-") {
		return name + " " + element(text, "command-args")
	}
	return unwrapPastes(text)
}

func element(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	content, _, _ := strings.Cut(rest, "</"+tag+">")
	return content
}

// unwrapPastes drops the lines that the client puts around a long paste, such as <pasted_content id="e17f">.
func unwrapPastes(prompt string) string {
	var out strings.Builder
	for line := range strings.Lines(prompt) {
		tag := strings.TrimSpace(line)
		if !strings.HasSuffix(tag, ">") || strings.Count(tag, "<") > 1 ||
			!strings.HasPrefix(tag, "<pasted_content") && !strings.HasPrefix(tag, "</pasted_content") {
			out.WriteString(line)
		}
	}
	return strings.TrimSpace(out.String())
}
