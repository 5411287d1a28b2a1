package relay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
)

// ErrRunning is the error of a second relay for one state folder.
var ErrRunning = errors.New("a relay already runs for this state folder; `wakerelay stop` ends it")

// departure is why a relay left.
type departure int

const (
	stopped departure = iota
	idle
	replaced
)

// Serve runs a relay until ctx ends, until it is stopped, or until it has had nothing to do for a while.
func Serve(ctx context.Context, options Options) error {
	for {
		err := serveOnce(ctx, options)
		switch {
		case options.OnDemand && errors.Is(err, ErrRunning):
			return nil
		case !options.OnDemand || !standBy(ctx, options.Dirs, err):
			return err
		}
	}
}

func serveOnce(ctx context.Context, options Options) error {
	executable, err := install.Beside(install.CLI)
	if err != nil {
		return err
	}
	s := &server{options: options, executable: watchFile(executable)}
	why, err := s.serve(ctx)
	switch {
	case err != nil:
		if !errors.Is(err, ErrRunning) {
			options.log().Printf("%v", err)
		}
		return err
	case why == replaced:
		return proc.Become(executable)
	case why == idle && (s.hasWork() || s.intake.Unread()):
		// A hook that found the lock still held has started nobody, and a last call may have moved its event to the journal.
		return launch.Start(options.Dirs, options.Programs)
	}
	return nil
}

type server struct {
	*relay
	options    Options
	executable watchedFile
	lock       watchedFile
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
	dirs := s.options.Dirs
	lock, err := takeLock(dirs)
	if err != nil {
		return stopped, err
	}
	defer lock.Close()
	s.options.log().KeepCrash()
	s.lock = watchFile(dirs.RelayLock())
	// Listening comes first, so that hooks stop starting relays and callers queue up.
	listener, err := listen(dirs)
	if err != nil {
		return stopped, err
	}
	defer listener.Close()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	if s.relay, err = open(s.options, quit); err != nil {
		return stopped, fmt.Errorf("opening %s: %w", dirs.Journal(), err)
	}
	s.vital = []watchedFile{watchFile(dirs.Socket()), watchFile(dirs.Journal())}
	s.start(ctx)
	poked := make(chan struct{}, 1)
	calls := &http.Server{Handler: s.handler(ctx, quit), ReadHeaderTimeout: 10 * time.Second}
	s.Go(func() { s.link.Run(ctx) })
	go func() { _ = calls.Serve(pokeListener{listener, poked}) }()

	why := s.loop(ctx, poked)
	quit()
	closing, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if calls.Shutdown(closing) != nil {
		_ = calls.Close()
	}
	var damaged bool
	s.View(func() { damaged = s.Broken() != nil })
	if err = s.close(); damaged && err == nil {
		why = replaced // It goes on with a new journal.
	}
	return why, err
}

// hookExit is about how long a hook takes to end after its knock. Its agent waits for that, so the relay leaves it the cores.
const hookExit = 500 * time.Microsecond

// loop reads the spool whenever a hook knocks, until the relay is to leave.
func (s *server) loop(ctx context.Context, poked chan struct{}) departure {
	again := time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return stopped
		case <-poked:
			time.Sleep(hookExit)
		case <-again.C:
		}
		if _, same := s.lock.look(); !same {
			return stopped // The state folder has been removed.
		}
		if slices.ContainsFunc(s.vital, func(file watchedFile) bool { _, same := file.look(); return !same }) || s.link.Outdated() {
			return replaced
		}
		if lagging := s.intake.Drain(); len(lagging) > 0 {
			again.Reset(intake.LagInterval)
			continue
		}
		why, leave, next := s.mayLeave()
		if leave {
			return why
		}
		again.Reset(next)
	}
}

// leastIdle gives the command that started a relay the time to call it.
const leastIdle = 250 * time.Millisecond

// mayLeave also says when to ask again. Once it has said yes, no delivery starts, so the relay must then leave.
func (s *server) mayLeave() (why departure, leave bool, next time.Duration) {
	exists, same := s.executable.look()
	s.View(func() {
		if s.Running > 0 || s.hasWork() || s.options.Stay {
			s.LastBusy = time.Now()
		}
		next = max(s.Settings().IdleExit.Duration, leastIdle) - time.Since(s.LastBusy)
		switch {
		case s.Running > 0:
		case exists && !same:
			why, leave = replaced, true
		case next < 0:
			why, leave = idle, true
		}
		s.Leaving = leave
	})
	if s.options.Stay {
		next = intake.WatchInterval
	}
	return why, leave, min(max(next, 100*time.Millisecond), intake.WatchInterval)
}

// hasWork is true while anything is pending or watched. It needs the lock.
func (r *relay) hasWork() bool {
	return r.Waiters > 0 || r.link.Joined() || r.outbox.HasWork() || r.intake.HasWork() || slices.ContainsFunc(r.Agents.All(), (*agents.Agent).Watched)
}
