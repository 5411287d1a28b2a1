package relay

import (
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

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
	_ = os.Remove(socket) // The lock is ours, so the socket is a dead relay's.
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
	select {
	case l.poked <- struct{}{}:
	default:
	}
	return conn, err
}
