package child

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// noteName is all that a note holds: its format, the process, and its deadline in Unix milliseconds.
const noteName = "v1-%d-%d-%d"

// note records a running command for the next relay, in case this one is killed.
func note(dirs paths.Dirs, pid int, deadline time.Time) (forget func()) {
	process, _ := proc.Lookup(pid)
	path := filepath.Join(dirs.Commands(), fmt.Sprintf(noteName, pid, process.Start, deadline.UnixMilli()))
	if file, err := files.Open(path, os.O_WRONLY); err == nil {
		_ = file.Close()
	}
	return func() { _ = os.Remove(path) }
}

// AdoptOrphans holds the commands of a killed relay to their timeouts. Until then they may finish: each has its whole wake.
func AdoptOrphans(dirs paths.Dirs, relay delivery.Relay) {
	entries, _ := os.ReadDir(dirs.Commands())
	for _, entry := range entries {
		forget := func() { _ = os.Remove(filepath.Join(dirs.Commands(), entry.Name())) }
		var id proc.ID
		var deadline int64
		if _, err := fmt.Sscanf(entry.Name(), noteName, &id.PID, &id.Start, &deadline); err != nil {
			continue
		}
		_, running := id.Look()
		if leader, err := os.FindProcess(id.PID); running && err == nil {
			endBy(relay, leader, time.UnixMilli(deadline), forget)
		} else {
			forget()
		}
	}
}

// endBy lets a command's process group go on until the deadline, or until the relay is stopped, and no longer.
func endBy(relay delivery.Relay, leader *os.Process, deadline time.Time, ended func()) {
	relay.Keep(func(ctx context.Context) {
		defer ended()
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		// Looking often matters: the number of a group that has ended can be given to another.
		for tick := time.Tick(500 * time.Millisecond); proc.GroupRuns(leader); {
			select {
			case <-tick:
			case <-ctx.Done():
				_ = proc.EndGroup(leader, grace)
				return
			}
		}
	})
}
