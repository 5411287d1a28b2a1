// Package mailbox carries an answer from the relay to a waiting hook. It uses files,
// so that either side may start, or start again, after the other.
package mailbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// Format is the version of an answer's file.
const Format = 1

// Answer is a checked reply. For a finished turn, Reason is the instruction to go on with.
type Answer struct {
	Format int    `json:"format"`
	Deny   bool   `json:"deny,omitempty"`
	Always bool   `json:"always,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Replies has the text for each question.
	Replies []string `json:"replies,omitempty"`
}

// Box belongs to one wake. It is open for as long as that can be answered.
type Box struct{ path string }

// Of is the mailbox of a wake.
func Of(dirs paths.Dirs, wakeID string) Box { return Box{filepath.Join(dirs.Mailboxes(), wakeID)} }

func (b Box) marker() string { return b.path + ".open" }
func (b Box) letter() string { return b.path + ".answer" }

// Open makes the mailbox.
func (b Box) Open() error {
	file, err := files.Open(b.marker(), os.O_WRONLY)
	if err != nil {
		return err
	}
	return file.Close()
}

// IsOpen is true from Open until either side calls Close.
func (b Box) IsOpen() bool {
	_, err := os.Stat(b.marker())
	return err == nil
}

// Age is the time since Open; for what is left of a closed box, for ever.
func (b Box) Age() time.Duration {
	info, err := os.Stat(b.marker())
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime()).Abs()
}

// Close removes the mailbox, which ends the wait of its hook.
func (b Box) Close() {
	_ = os.Remove(b.marker())
	_ = os.Remove(b.letter())
}

// ErrClosed is an answer that nobody would read.
var ErrClosed = errors.New("the prompt has gone")

// Post leaves an answer. The relay alone posts, and once.
func (b Box) Post(answer Answer) error {
	answer.Format = Format
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	if !b.IsOpen() {
		return ErrClosed
	}
	return files.Replace(b.letter(), data, 0o600)
}

// Read is the answer, or nil while there is none.
func (b Box) Read() (*Answer, error) {
	data, err := os.ReadFile(b.letter())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var answer Answer
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, err
	}
	if answer.Format != Format {
		return nil, fmt.Errorf("the answer has format %d, and this hook reads %d", answer.Format, Format)
	}
	return &answer, nil
}

// List names the wakes that have files in the folder.
func List(dirs paths.Dirs) []string {
	entries, _ := os.ReadDir(dirs.Mailboxes())
	var ids []string
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
