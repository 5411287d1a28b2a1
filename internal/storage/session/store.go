package session

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/mailru/easyjson/jlexer"
	"github.com/mailru/easyjson/jwriter"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Sum is the md5 by which events and their parts are compared.
func Sum(parts ...string) string {
	hash := md5.New()
	for _, part := range parts {
		_, _ = io.WriteString(hash, part)
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Store is one session's files, under its lock. The first line of the .json file is the State;
// each later line is an intent, left by a hook that was about to store an event.
type Store struct {
	base    string
	lock    *flock.Flock
	file    *os.File
	size    int
	intents []byte
}

// lockLimit is longer than any hook holds the lock, unless it hangs.
const lockLimit = 3 * time.Second

// Open locks a client's session and reads its state. With an error the hook goes on, remembering nothing.
//
// The files are named after the session, so a client that resumes it after a crash carries on with them.
// A client that opens it while another still runs gets files of its own.
func Open(dirs paths.Dirs, sessionID string, client proc.ID, into *State) (*Store, error) {
	// The name is a hash, so that no session id can be a path.
	first := filepath.Join(dirs.Sessions(), Sum(sessionID))
	if client.PID == 0 {
		return open(dirs, first, into)
	}
	defer func() { into.Client = client }()
	own := first + "-" + strconv.Itoa(client.PID) + "-" + strconv.FormatUint(client.Start, 10)
	if _, err := os.Stat(own + ".json"); err == nil {
		return open(dirs, own, into)
	}
	s, err := open(dirs, first, into)
	switch owner := cmp.Or(into.Client, into.Interactive); {
	case owner.PID == 0 || owner == client:
	case owner.Gone():
		into.Home, into.Viewer, into.Moved = "", proc.ID{}, false
	default:
		s.Close()
		*into = State{}
		return open(dirs, own, into)
	}
	return s, err
}

func open(dirs paths.Dirs, base string, into *State) (*Store, error) {
	s := &Store{base: base}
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
	*into = State{}
	_ = s.file.Close()
	kept, moveErr := files.SetAside(s.base+".json", dirs.SetAside())
	s.file, s.size, s.intents = nil, 0, nil
	if moveErr == nil {
		moveErr = s.read(into)
	}
	return s, errors.Join(fmt.Errorf("%w; set aside as %s", err, kept), moveErr)
}

var errDamaged = errors.New("the session's state is damaged")

func (s *Store) read(into *State) (err error) {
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
	if err := decode(first, into); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	if into.Format != Format {
		return fmt.Errorf("%w: it has format %d", errDamaged, into.Format)
	}
	return nil
}

// encode and decode use generated code, for the hook's speed. After a change to State, run `make generate`.
func encode(state *State) []byte {
	var out jwriter.Writer
	state.MarshalEasyJSON(&out)
	return out.Buffer.BuildBytes()
}

func decode(data []byte, into *State) error {
	in := jlexer.Lexer{Data: data}
	into.UnmarshalEasyJSON(&in)
	return in.Error()
}

// Intended is the id that a killed hook chose for this event. Reusing it makes the two one wake, if both were stored.
func (s *Store) Intended(key string) string {
	_, rest, _ := strings.Cut(string(s.intents), key+" ")
	id, _, whole := strings.Cut(rest, ".")
	if !whole {
		return ""
	}
	return id
}

// Intend notes the id of an event that is about to be stored.
func (s *Store) Intend(key, id string) {
	if s.file != nil {
		n, _ := s.file.WriteAt([]byte("\n"+key+" "+id+"."), int64(s.size))
		s.size += n
	}
}

// Save writes in place and in one call, which is cheaper than a rename and as safe against a kill.
// It keeps the intents of other events, whose twins may yet come.
func (s *Store) Save(m *State, doneKey string) error {
	if s.file == nil {
		return nil
	}
	m.Format = Format
	data := encode(m)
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

// Lines is the pane as the last wake saw it.
func (s *Store) Lines() []string {
	data, _ := os.ReadFile(s.base + ".pane")
	if len(data) == 0 {
		return nil
	}
	return strings.Split(string(data), "\n")
}

// SaveLines remembers the pane as this wake saw it. If it cannot, the next delta is only longer.
func (s *Store) SaveLines(lines []string) {
	// Not O_TRUNC: ext4 flushes a file that was emptied and rewritten when it is closed.
	file, err := files.Open(s.base+".pane", os.O_WRONLY)
	if err != nil {
		return
	}
	defer file.Close()
	n, err := file.WriteString(strings.Join(lines, "\n"))
	if info, statErr := file.Stat(); err == nil && statErr == nil && int64(n) < info.Size() {
		_ = file.Truncate(int64(n))
	}
}

// Close releases the lock.
func (s *Store) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	_ = s.lock.Close()
}

// Remove closes the store and deletes the session's files.
func (s *Store) Remove() {
	s.Close()
	for _, extension := range []string{".json", ".pane", ".lock"} {
		_ = os.Remove(s.base + extension)
	}
}

// Sweep removes the state of sessions that have been silent for a day, unless they are in living.
func Sweep(dirs paths.Dirs, living []string) {
	keep := map[string]bool{}
	for _, sessionID := range living {
		keep[Sum(sessionID)] = true
	}
	entries, _ := os.ReadDir(dirs.Sessions())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
			keep[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))] = true
		}
	}
	for _, entry := range entries {
		base := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		if session, _, _ := strings.Cut(base, "-"); !keep[base] && !keep[session] {
			_ = os.Remove(filepath.Join(dirs.Sessions(), entry.Name()))
		}
	}
}
