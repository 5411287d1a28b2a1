package relay

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

const standbyInterval = 5 * time.Second

// standBy pauses and returns true if a full or read-only state folder is why the relay failed. An agent that waits
// for its orchestrator fires no further hook, so nothing else would try again. Only one relay stands by at a time.
func standBy(ctx context.Context, dirs paths.Dirs, cause error) (tryAgain bool) {
	if !unwritable(cause) || files.MakePrivateDir(dirs.Overflow()) != nil {
		return false
	}
	lock := flock.New(dirs.StandbyLock())
	defer lock.Close()
	if locked, _ := lock.TryLock(); !locked {
		return false
	}
	held := watchFile(dirs.StandbyLock())
	for deadline := time.Now().Add(standbyInterval); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		// `wakerelay stop` removes the file.
		if _, same := held.look(); !same || ctx.Err() != nil {
			return false
		}
	}
	return true
}

func unwritable(err error) bool {
	for _, kind := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, fs.ErrPermission} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return journal.Unwritable(err)
}
