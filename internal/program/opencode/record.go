package opencode

import (
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// format is the version of a transcript's records.
const format = 1

// turnReach is how far back a turn is looked for, in bytes.
const turnReach = 16 << 20

// The kinds of record.
const (
	prompt = "prompt"
	// began and end enclose the time in which a session is busy.
	began, end = "began", "end"
	said       = "said"
	// stepped ends one reply of the model. Its Text is the reason.
	stepped               = "stepped"
	called, returned      = "called", "returned"
	compacting, compacted = "compacting", "compacted"
	failed                = "failed"
	// refused is the reason for which a prompt was denied. A subagent's goes into the agent's transcript too.
	refused = "refused"
)

// record is one line of a transcript.
type record struct {
	Format int    `json:"format"`
	Kind   string `json:"kind"`
	ID     string `json:"id,omitempty"`
	At     int64  `json:"at"`
	Text   string `json:"text,omitempty"`
	// Agent is the mode in which a prompt runs, such as "plan". Continues marks a prompt that the hook gave.
	Agent     string `json:"agent,omitempty"`
	Continues bool   `json:"continues,omitempty"`
	Tokens    int    `json:"tokens,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Created   bool   `json:"created,omitempty"`
	Failed    bool   `json:"failed,omitempty"`
	// Status classifies an error. It is empty for a turn that was stopped.
	Status wake.Status `json:"status,omitempty"`

	offset int64
}

func (r record) mark() transcript.Mark {
	return transcript.Mark{ID: r.ID, Offset: r.offset, At: program.Plausible(time.UnixMilli(r.At))}
}

// transcriptOf is beside the session's state, so it is swept away with that.
func transcriptOf(sessionID string) string {
	dirs, _ := paths.FromEnv() // The hook has ended already if this fails.
	return filepath.Join(dirs.Sessions(), session.Sum(sessionID)+"-opencode.jsonl")
}

// records yields the newest first. It leaves out twins, which a second copy of the plugin writes.
func records(path string, reach int64) iter.Seq[record] {
	return func(yield func(record) bool) {
		seen := map[string]bool{}
		for offset, line := range transcript.Backward(path, reach, "text") {
			r := record{offset: offset}
			if json.Unmarshal(line, &r) != nil || r.ID != "" && seen[r.Kind+r.ID] {
				continue
			}
			if seen[r.Kind+r.ID] = true; !yield(r) {
				return
			}
		}
	}
}

// thread is a session's transcript, as one run of the hook has it.
type thread struct {
	path string
	// recent holds the newest turn, oldest first, and whatever this run has added. A full disk then costs no wake.
	recent []record
}

func openThread(sessionID string) *thread {
	t := &thread{path: transcriptOf(sessionID)}
	t.recent = newestTurn(t.path)
	return t
}

// newestTurn is what follows the end of the turn before, oldest first.
func newestTurn(path string) (recent []record) {
	hasContent := false
	for r := range records(path, turnReach) {
		if r.Kind == end && hasContent {
			break
		}
		hasContent = hasContent || r.Kind != end && r.Kind != refused
		recent = append(recent, r)
	}
	slices.Reverse(recent)
	return recent
}

func (t *thread) turn() turn { return turnOf(t.recent) }

func (t *thread) add(r record) {
	r.Format, r.At, r.Text = format, time.Now().UnixMilli(), plain.Clip(r.Text, transcript.MaxText)
	t.recent = append(t.recent, r)
	if program.SwitchedOn("WAKERELAY_OFF") {
		return
	}
	if file, err := files.Open(t.path, os.O_WRONLY|os.O_APPEND); err == nil {
		defer file.Close()
		_ = json.NewEncoder(file).Encode(r)
	}
}

// note keeps what the plugin has saved up since its last run. What trails a turn that has ended is dropped.
func (t *thread) note(properties gjson.Result) {
	part, now := properties.Get("part"), t.turn()
	switch kind := part.Get("type").Str; {
	case !now.running:
		if properties.Get("status").Exists() {
			t.add(record{Kind: began})
		}
	case properties.Get("error").Exists():
		t.add(failureOf(properties.Get("error")))
	case now.compacting:
		// The summary is no answer.
	case kind == "text":
		t.add(record{Kind: said, ID: part.Get("id").Str, Text: part.Get("text").Str})
	case kind == "step-finish":
		t.add(record{Kind: stepped, ID: part.Get("id").Str, Text: part.Get("reason").Str, Tokens: int(part.Get("tokens.total").Int())})
	}
}
