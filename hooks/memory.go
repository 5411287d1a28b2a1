package hooks

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/storage/coldjson"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// memoryFormat is the version of a session's files.
const memoryFormat = 1

// memory is what one session's hooks tell each other. Times are Unix milliseconds.
type memory struct {
	Format int       `json:"format"`
	Folder string    `json:"folder"`
	Pane   *pane.Ref `json:"pane,omitempty"`
	// Interactive is the client, once it has been seen with a terminal.
	Interactive proc.ID       `json:"interactive,omitzero"`
	Started     int64         `json:"started"`
	Totals      wake.Activity `json:"totals"`
	LastID      string        `json:"last_id"`
	Turn        turnMemory    `json:"turn"`
	Stop        stopMemory    `json:"stop"`
	// WindowSize serves the events outside a turn, whose payloads have none.
	WindowSize int `json:"window_size,omitempty"`
	// Compaction is "manual" or "auto", from the last PreCompact.
	Compaction string `json:"compaction,omitempty"`
	// Prompts stay until an event shows how they ended; their mailboxes say which are still open.
	Prompts     []prompt `json:"prompts,omitempty"`
	PromptCount int      `json:"prompt_count,omitempty"`
	PromptedAt  int64    `json:"prompted_at,omitempty"`
	Seen        []seen   `json:"seen"`
}

type turnMemory struct {
	Number    int    `json:"number"`
	PromptID  string `json:"prompt_id,omitempty"`
	PromptSum string `json:"prompt_sum,omitempty"`
	// Offset is the transcript's size when the prompt was submitted.
	Offset   int64 `json:"offset,omitempty"`
	Began    int64 `json:"began,omitempty"`
	Steps    int   `json:"steps,omitempty"`
	Denials  int   `json:"denials,omitempty"`
	IdleTold bool  `json:"idle_told,omitempty"`
	// Queued is true for a prompt that came during the turn, until a tool's result takes it along.
	Queued bool `json:"queued,omitempty"`
}

// stopMemory is about the last Stop.
type stopMemory struct {
	At int64 `json:"at,omitempty"`
	// Final names the record of its answer; Missed is true when that was not yet written.
	Final  string `json:"final,omitempty"`
	Missed bool   `json:"missed,omitempty"`
}

type prompt struct {
	ID       string `json:"id"`
	Tool     string `json:"tool,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	CallID   string `json:"call_id,omitempty"`
	// Sum is over the whole input, and Subject over the part that cannot be amended.
	Sum       string  `json:"sum,omitempty"`
	Subject   string  `json:"subject,omitempty"`
	Requested int64   `json:"requested,omitempty"`
	Waiter    proc.ID `json:"waiter,omitzero"`
}

type seen struct {
	Key string `json:"key"`
	ID  string `json:"id"`
	At  int64  `json:"at"`
}

func sum(parts ...string) string {
	hash := md5.New()
	for _, part := range parts {
		_, _ = io.WriteString(hash, part)
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// store is one session's files, under its lock. The first line of the .json file is the memory;
// each later line is an intent, left by a hook that was about to store an event.
type store struct {
	base    string
	lock    *flock.Flock
	file    *os.File
	size    int
	intents []byte
}

// lockLimit is longer than any hook holds the lock, unless it hangs.
const lockLimit = 3 * time.Second

// openStore locks a session and reads its memory. With an error the hook goes on, remembering nothing.
func openStore(dirs paths.Dirs, sessionID string, into *memory) (*store, error) {
	// The name is a hash, so that no session id can be a path.
	s := &store{base: filepath.Join(dirs.Sessions(), sum(sessionID))}
	s.lock = flock.New(s.base + ".lock")
	locked, err := s.lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dirs.Sessions(), 0o700)
	}
	if err == nil && !locked {
		ctx, cancel := context.WithTimeout(context.Background(), lockLimit)
		defer cancel()
		_, err = s.lock.TryLockContext(ctx, time.Millisecond)
	}
	if err != nil {
		return s, fmt.Errorf("locking the session: %w", err)
	}
	if err = s.read(into); !errors.Is(err, errDamaged) {
		return s, err
	}
	*into = memory{}
	_ = s.file.Close()
	kept, moveErr := files.SetAside(s.base+".json", dirs.SetAside())
	s.file, s.size, s.intents = nil, 0, nil
	if moveErr == nil {
		moveErr = s.read(into)
	}
	return s, errors.Join(fmt.Errorf("%w; set aside as %s", err, kept), moveErr)
}

var errDamaged = errors.New("the session's state is damaged")

func (s *store) read(into *memory) (err error) {
	if s.file, err = files.Open(s.base+".json", os.O_RDWR); err != nil {
		return err
	}
	content := bytes.NewBuffer(make([]byte, 0, 4<<10))
	if _, err := content.ReadFrom(s.file); err != nil {
		return err
	}
	var first []byte
	s.size = content.Len()
	first, s.intents, _ = bytes.Cut(content.Bytes(), []byte("\n"))
	if len(first) == 0 {
		return nil
	}
	if err := coldjson.Unmarshal(first, into); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	if into.Format != memoryFormat {
		return fmt.Errorf("%w: it has format %d", errDamaged, into.Format)
	}
	return nil
}

// intended is the id that a killed hook chose for this event. Reusing it makes the two one wake, if both were stored.
func (s *store) intended(key string) string {
	_, rest, _ := strings.Cut(string(s.intents), key+" ")
	id, _, whole := strings.Cut(rest, ".")
	if !whole {
		return ""
	}
	return id
}

func (s *store) intend(key, id string) {
	if s.file != nil {
		n, _ := s.file.WriteAt([]byte("\n"+key+" "+id+"."), int64(s.size))
		s.size += n
	}
}

// save writes in place and in one call, which is cheaper than a rename and as safe against a kill.
// It keeps the intents of other events, whose twins may yet come.
func (s *store) save(m *memory, doneKey string) error {
	if s.file == nil {
		return nil
	}
	m.Format = memoryFormat
	data := coldjson.Marshal(m)
	const keptIntents = 8
	intents := strings.Split(strings.TrimSpace(string(s.intents)), "\n")
	for _, intent := range intents[max(len(intents)-keptIntents, 0):] {
		if intent != "" && (doneKey == "" || !strings.HasPrefix(intent, doneKey)) {
			data = append(data, "\n"+strings.TrimSpace(intent)...)
		}
	}
	length := len(data)
	data = append(data, bytes.Repeat([]byte(" "), max(s.size-length, 0))...)
	if _, err := s.file.WriteAt(data, 0); err != nil {
		return err
	}
	const slack = 512
	if len(data) > length+slack {
		return s.file.Truncate(int64(length))
	}
	return nil
}

// swapLines remembers the pane as this wake saw it, and returns it as the last one did.
func (s *store) swapLines(lines []string) (previous []string, commit func()) {
	data, _ := os.ReadFile(s.base + ".pane")
	if len(data) > 0 {
		previous = strings.Split(string(data), "\n")
	}
	return previous, func() {
		// Not O_TRUNC: ext4 flushes a file that was emptied and rewritten when it is closed.
		file, err := files.Open(s.base+".pane", os.O_WRONLY)
		if err != nil {
			return // the next delta is then only longer
		}
		defer file.Close()
		if n, err := file.WriteString(strings.Join(lines, "\n")); err == nil && n < len(data) {
			_ = file.Truncate(int64(n))
		}
	}
}

func (s *store) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	_ = s.lock.Close()
}

func (s *store) remove() {
	s.close()
	for _, extension := range []string{".json", ".pane", ".lock"} {
		_ = os.Remove(s.base + extension)
	}
}

// Sweep removes the state of sessions that have been silent for a day, unless they are in living.
func Sweep(dirs paths.Dirs, living []string) {
	keep := map[string]bool{}
	for _, sessionID := range living {
		keep[sum(sessionID)] = true
	}
	entries, _ := os.ReadDir(dirs.Sessions())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
			keep[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))] = true
		}
	}
	for _, entry := range entries {
		if !keep[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))] {
			_ = os.Remove(filepath.Join(dirs.Sessions(), entry.Name()))
		}
	}
}
