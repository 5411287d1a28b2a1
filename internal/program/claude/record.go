package claude

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
)

// record is what matters of one line.
type record struct {
	kind, subtype, id, promptID, apiError string
	at, resetsAt                          time.Time
	sidechain, meta, fromClient, created  bool
	// isResult holds even when the message was too large to keep.
	isResult bool
	message  gjson.Result
}

// parse fails for a line that is not yet written to its end.
func parse(line []byte) (record, bool) {
	var r record
	text, stamp := string(line), ""
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			r.kind = value.Str
			return r.kind == "user" || r.kind == "assistant" || r.kind == "system"
		case "subtype":
			r.subtype = value.Str
		case "uuid":
			r.id = value.Str
		case "promptId":
			r.promptID = value.Str
		case "timestamp":
			stamp = value.Str
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta", "isCompactSummary":
			r.meta = r.meta || value.Bool()
		case "isApiErrorMessage":
			r.fromClient = value.Bool()
		case "error":
			r.apiError = value.Str
		case "quotaLimits":
			r.resetsAt = program.Plausible(time.Unix(value.Get("resetsAt").Int(), 0))
		case "toolUseResult":
			r.isResult, r.created = true, value.Get("type").Str == "create"
		case "message":
			r.message = value
		}
		return true
	})
	if r.kind != "user" && r.kind != "assistant" {
		return r, r.kind == "system" && !r.sidechain && gjson.Valid(text)
	}
	at, _ := time.Parse(time.RFC3339, stamp)
	r.at = program.Plausible(at)
	return r, !r.sidechain && r.message.Exists() && gjson.Valid(text)
}

// block is one part of a message's content.
type block struct {
	kind, text string
	// tool and call are the name and id of a tool_use; a tool_result has only call.
	tool, call string
	failed     bool
	// input is a tool_use's arguments as JSON.
	input string
}

func (r record) blocks() []block { return blocksOf(r.message.Get("content")) }

func blocksOf(content gjson.Result) []block {
	if content.Type == gjson.String {
		return []block{{kind: "text", text: content.Str}}
	}
	var blocks []block
	for _, part := range content.Array() {
		b := block{kind: part.Get("type").Str}
		switch b.kind {
		case "text":
			b.text = part.Get("text").Str
		case "tool_use":
			b.tool, b.call, b.input = part.Get("name").Str, part.Get("id").Str, part.Get("input").Raw
		case "tool_result":
			b.call, b.failed = part.Get("tool_use_id").Str, part.Get("is_error").Bool()
			if b.failed {
				b.text = textOf(blocksOf(part.Get("content")))
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func textOf(blocks []block) string {
	var texts []string
	for _, b := range blocks {
		if b.kind == "text" {
			texts = append(texts, b.text)
		}
	}
	return strings.Join(texts, "\n")
}

func (r record) contextTokens() int {
	usage := r.message.Get("usage")
	return int(usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int())
}

func (r record) mark(offset int64) transcript.Mark {
	return transcript.Mark{ID: r.id, Offset: offset, At: r.at}
}
