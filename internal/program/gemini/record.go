package gemini

import (
	"bytes"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
)

// The types of record.
const (
	fromUser  = "user"
	fromModel = "gemini"
	notice    = "info"
	failure   = "error"
)

// record is one message of a transcript.
type record struct {
	transcript.Mark
	kind, text string
	calls      []toolCall
	tokens     int
	// isResult marks a user's record that only carries the results of tools.
	isResult bool
	// copied marks a message that a compaction has written again.
	copied bool
}

// toolCall is a call as the model's record has it.
type toolCall struct {
	name, title, status string
	args, result        gjson.Result
}

func (c toolCall) finished() bool {
	return c.status == "success" || c.status == "error" || c.status == "cancelled"
}

func (r record) isPrompt() bool { return r.kind == fromUser && !r.isResult }

func (r record) isCancellation() bool {
	return r.kind == notice && (r.text == "Request cancelled." || r.text == "User cancelled the request.")
}

// records yields every message in the last reach bytes, the newest first. A message is written again whenever it changes.
func records(path string, reach int64) iter.Seq[record] {
	return func(yield func(record) bool) {
		copying := false
		for offset, line := range transcript.Backward(path, reach, "content", "toolCalls") {
			if bytes.HasPrefix(line, []byte(`{"$`)) || !gjson.ValidBytes(line) {
				continue
			}
			r := parse(gjson.ParseBytes(line))
			if r.Offset = offset; r.kind == "" || r.kind == fromUser && strings.HasPrefix(r.text, "<session_context>") {
				continue
			}
			// Only the model's copies can be told by their form. The user's stand right before them.
			r.copied = r.copied || copying && r.kind == fromUser
			if copying = r.copied && r.kind == fromModel; !yield(r) {
				return
			}
		}
	}
}

// messages is records with only the newest form of each message.
func messages(path string, reach int64) iter.Seq[record] {
	return func(yield func(record) bool) {
		seen := map[string]bool{}
		for r := range records(path, reach) {
			if !seen[r.ID] && !yield(r) {
				return
			}
			seen[r.ID] = true
		}
	}
}

func parse(line gjson.Result) (r record) {
	var content, typed gjson.Result
	line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			r.ID = value.Str
		case "timestamp":
			r.At = program.Plausible(value.Time())
		case "type":
			r.kind = value.Str
		case "content":
			content = value
		case "displayContent":
			typed = value
		case "tokens":
			r.tokens = int(value.Get("input").Int())
		case "toolCalls":
			for _, c := range value.Array() {
				r.calls = append(r.calls, toolCall{c.Get("name").Str, c.Get("displayName").Str, c.Get("status").Str, c.Get("args"), c.Get("result")})
			}
		}
		return true
	})
	if r.text = textOf(content); r.kind == fromUser && typed.Exists() {
		r.text = textOf(typed)
	}
	r.isResult = r.kind == fromUser && content.Get("#(functionResponse)").Exists()
	r.copied = r.kind == fromModel && content.IsArray()
	return r
}

// textOf reads content that is a string, or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

// withoutFiles drops the files that the program has added to a prompt for each @path in it.
func withoutFiles(prompt string) string {
	written, _, _ := strings.Cut(prompt, "\n--- Content from referenced files ---")
	return written
}

// resumedTranscript finds the file that a resumed session goes on in. Its first event names a new one, which stays empty.
func resumedTranscript(named, sessionID string) string {
	const shortID = 8
	folder := filepath.Dir(named)
	names, _ := fs.Glob(os.DirFS(folder), "session-*-"+sessionID[:min(len(sessionID), shortID)]+".jsonl")
	for _, name := range slices.Backward(names) {
		if path := filepath.Join(folder, name); HasMessages(path) {
			return path
		}
	}
	return named
}

// HasMessages is true for a transcript in which the model has said something. Only such a session can be resumed.
func HasMessages(path string) bool {
	for r := range records(path, maxTurn) {
		if r.kind == fromModel {
			return true
		}
	}
	return false
}
