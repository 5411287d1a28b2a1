package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// ErrRunning is a second relay for one state folder.
var ErrRunning = errors.New("a relay already runs for this state folder; `wakerelay stop` ends it")

// departure is why a relay left.
type departure int

const (
	stopped departure = iota
	idle
	replaced
)

// Serve runs the relay until ctx ends, it is stopped, or, unless it is to stay, it has nothing to do.
func Serve(ctx context.Context, dirs paths.Dirs, programs program.List, kinds delivery.Kinds, stay bool) error {
	program, err := install.Beside(install.CLI)
	if err != nil {
		return err
	}
	s := &server{dirs: dirs, adapters: programs, kinds: kinds, stay: stay, program: watchFile(program)}
	why, err := s.serve(ctx)
	switch {
	case err != nil:
		if !errors.Is(err, ErrRunning) {
			logfile.Log{Path: dirs.Log(), Source: "relay"}.Printf("%v", err)
		}
		return err
	case why == replaced:
		return proc.Become(program)
	case why == idle && (s.hasWork() || slices.ContainsFunc(spool.List(dirs), func(path string) bool { return s.stuck[path] == "" })):
		// A hook that found the lock still held has started nobody, and a last call may have moved its event to the journal.
		return launch.Start(dirs, programs)
	}
	return nil
}

type server struct {
	*relay
	dirs     paths.Dirs
	adapters program.List
	kinds    delivery.Kinds
	stay     bool
	program  watchedFile
	lock     watchedFile
	// vital are the files without which nobody could call this relay, or read what it stores.
	vital []watchedFile
}

// watchedFile notices when a path comes to name another file, or none.
type watchedFile struct {
	path string
	was  os.FileInfo
}

func watchFile(path string) watchedFile {
	info, _ := os.Stat(path)
	return watchedFile{path, info}
}

func (w watchedFile) look() (exists, same bool) {
	info, err := os.Stat(w.path)
	return err == nil, err == nil && (w.was == nil || os.SameFile(w.was, info))
}

func (s *server) serve(ctx context.Context) (departure, error) {
	lock, err := takeLock(s.dirs)
	if err != nil {
		return stopped, err
	}
	defer lock.Close()
	s.lock = watchFile(s.dirs.RelayLock())
	// Listening comes first, so that hooks stop starting relays and callers queue up.
	listener, err := listen(s.dirs)
	if err != nil {
		return stopped, err
	}
	defer listener.Close()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	if s.relay, err = open(s.dirs, s.kinds, quit); err != nil {
		return stopped, fmt.Errorf("opening %s: %w", s.dirs.Journal(), err)
	}
	s.programs = s.adapters
	s.vital = []watchedFile{watchFile(s.dirs.Socket()), watchFile(s.dirs.Journal())}
	s.kinds.Resume(s.dirs, s.relay)
	s.drain() // before any call, so that none sees the relay without its config
	poked := make(chan struct{}, 1)
	calls := &http.Server{Handler: s.handler(ctx), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = calls.Serve(pokeListener{listener, poked}) }()

	why := s.loop(ctx, poked)
	quit()
	closing, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if calls.Shutdown(closing) != nil {
		_ = calls.Close()
	}
	var damaged bool
	s.view(func() { damaged = s.broken != nil })
	if err = s.close(); damaged && err == nil {
		why = replaced // it goes on with a new journal
	}
	return why, err
}

func takeLock(dirs paths.Dirs) (*flock.Flock, error) {
	if err := os.MkdirAll(dirs.Spool(), 0o700); err != nil {
		return nil, err
	}
	// Whoever only looks at the lock holds it for a moment too.
	for lock := flock.New(dirs.RelayLock()); ; time.Sleep(time.Millisecond) {
		locked, err := lock.TryLock()
		switch {
		case err != nil || locked:
			return lock, err
		case launch.Held(dirs):
			return nil, ErrRunning
		}
	}
}

func listen(dirs paths.Dirs) (net.Listener, error) {
	socket := dirs.Socket()
	if filepath.Dir(socket) != dirs.State {
		if err := files.MakePrivateDir(filepath.Dir(socket)); err != nil {
			return nil, err
		}
	} else if err := os.Chmod(dirs.State, 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(socket) // the lock is ours, so it is a dead relay's
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(socket, 0o600)
}

// pokeListener takes every connection for news in the spool.
type pokeListener struct {
	net.Listener
	poked chan struct{}
}

func (l pokeListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	nudge(l.poked)
	return conn, err
}

func nudge(pending chan struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

func (s *server) loop(ctx context.Context, poked chan struct{}) departure {
	s.work.Go(func() { s.watch(ctx) })
	again := time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return stopped
		case <-poked:
		case <-again.C:
		}
		if _, same := s.lock.look(); !same {
			return stopped // the state folder has been removed
		}
		for _, file := range s.vital {
			if _, same := file.look(); !same {
				return replaced
			}
		}
		lagging := s.drain() != ""
		why, leave, next := s.mayLeave()
		if lagging {
			next = lagInterval
		} else if leave {
			return why
		}
		again.Reset(next)
	}
}

// leastIdle gives the command that started a relay the time to call it.
const leastIdle = 250 * time.Millisecond

// mayLeave also says when to ask again. Once it says yes, no delivery starts.
func (s *server) mayLeave() (why departure, leave bool, next time.Duration) {
	exists, same := s.program.look()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.inFlight > 0 || s.hasWork() {
		s.lastBusy = time.Now()
	}
	left := max(s.settings().IdleExit.Duration, leastIdle) - time.Since(s.lastBusy)
	switch {
	case s.inFlight > 0:
	case exists && !same:
		why, s.leaving = replaced, true
	case left < 0 && !s.stay && !s.hasWork():
		why, s.leaving = idle, true
	}
	if s.stay {
		left = watchInterval
	}
	return why, s.leaving, min(max(left, 100*time.Millisecond), watchInterval)
}

// hasWork is true while anything is pending or watched.
func (r *relay) hasWork() bool {
	for _, o := range r.outlets {
		if o.working() && len(o.queues) > 0 {
			return true
		}
	}
	for _, a := range r.agents {
		if a.Watched() {
			return true
		}
	}
	return r.listeners > 0
}
