package opencode

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
)

// Two copies of the plugin report everything twice. The hook can drop a twin only if both become the same event,
// although the first has changed the transcript, and may have been killed before it stored its wake.

// lockTranscript makes twins take turns. Without the lock, the run still goes on.
func lockTranscript(sessionID string) (unlock func()) {
	if program.SwitchedOn("WAKERELAY_OFF") {
		return func() {}
	}
	lock := flock.New(strings.TrimSuffix(transcriptOf(sessionID), ".jsonl") + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		_ = os.MkdirAll(filepath.Dir(lock.Path()), 0o700)
	}
	if !locked {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second) // The hook has two for its input.
		defer cancel()
		_, _ = lock.TryLockContext(ctx, time.Millisecond)
	}
	return func() { _ = lock.Close() }
}

// takeNotes keeps the notes that are new. It is true if they are instead those of the turn that has ended.
func (t *thread) takeNotes(notes []gjson.Result) (ofEndedTurn bool) {
	if t.turn().ended && slices.ContainsFunc(notes, t.has) {
		return true
	}
	for _, note := range notes {
		if !t.has(note) {
			t.note(note.Get("properties"))
		}
	}
	return false
}

// has is true for a note that the newest turn holds. An error has no id, so only a recent one can be the same.
func (t *thread) has(note gjson.Result) bool {
	const recently = 10 * time.Second
	if failure := note.Get("properties.error"); failure.Exists() {
		noted, now := failureOf(failure), t.turn()
		return now.ended && now.stopped && now.Failure == noted.Status && now.Text == noted.Text && time.Since(now.Last.At).Abs() < recently
	}
	id := note.Get("properties.part.id").Str
	return id != "" && slices.ContainsFunc(t.recent, func(r record) bool { return r.ID == id })
}
