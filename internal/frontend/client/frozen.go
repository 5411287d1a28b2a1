package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// A relay counts as frozen once it has neither answered a ping nor done any work for this long.
const (
	silenceWhenStopped   = 750 * time.Millisecond
	silenceWhenListening = 5 * time.Second
	// A relay that has closed its socket may be waiting for its last deliveries.
	silenceWhenLeaving = 20 * time.Second
)

// longBacklog is how many events in the spool make their progress worth telling.
const longBacklog = 200

// frozenError has a zero process where that is not known.
type frozenError struct{ relay proc.Info }

func (e frozenError) Error() string {
	name := "the relay"
	if e.relay.PID != 0 {
		name = fmt.Sprintf("the relay (pid %d)", e.relay.PID)
	}
	return name + " is frozen and does not answer; `wakerelay stop` ends it, and loses nothing"
}

// watch gives a context that ends, with the holdup as its cause, if the relay freezes. A call may take as long as it needs.
func (c Client) watch(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() { cancel(c.awaitFreeze(ctx)) }()
	return ctx, func() { cancel(nil) }
}

func (c Client) awaitFreeze(ctx context.Context) error {
	const shortest, longest = 250 * time.Millisecond, 2 * time.Second
	lastLife, lastTold := time.Now(), time.Now()
	var before work
	for interval := shortest; pause(ctx, interval); {
		answered, now := c.answers(ctx), c.workDone()
		relay, _ := journal.LastWriter(c.Dirs.Journal()).Look()
		if interval = min(2*interval, longest); !answered {
			interval = shortest
		}
		if answered || !relay.Stopped && now.isPast(before) || !launch.Held(c.Dirs) {
			lastLife = time.Now()
		} else if time.Since(lastLife) > c.allowedSilence(relay) {
			return c.heldUpBy(frozenError{relay})
		}
		if now.waiting >= longBacklog && time.Since(lastTold) > time.Second && ctx.Err() == nil {
			c.note("The relay is catching up: %d events to go.", now.waiting)
			lastTold = time.Now()
		}
		before = now
	}
	return nil
}

func (c Client) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, silenceWhenStopped)
	defer cancel()
	_, err := ask(ctx, c, control.Ping, control.Nothing{})
	return err == nil
}

func (c Client) allowedSilence(relay proc.Info) time.Duration {
	switch {
	case relay.Stopped:
		return silenceWhenStopped
	case c.hasSocket():
		return silenceWhenListening
	}
	return silenceWhenLeaving
}

func (c Client) hasSocket() bool {
	_, err := os.Lstat(c.Dirs.Socket())
	return err == nil
}

// work shows that a relay is alive while it takes no calls, as when it starts on a backlog or rescues its journal.
type work struct {
	waiting int
	written time.Time
}

func (w work) isPast(before work) bool {
	return w.waiting < before.waiting || !before.written.IsZero() && !w.written.Equal(before.written)
}

func (c Client) workDone() work {
	done := work{waiting: len(spool.List(c.Dirs))}
	entries, _ := os.ReadDir(c.Dirs.State)
	for _, entry := range entries {
		// Readers write to the -shm file too.
		if name := entry.Name(); strings.HasPrefix(name, filepath.Base(c.Dirs.Journal())) && !strings.HasSuffix(name, "-shm") {
			if info, err := entry.Info(); err == nil && info.ModTime().After(done.written) {
				done.written = info.ModTime()
			}
		}
	}
	return done
}

// kill ends a frozen relay, which loses no more than a crash does.
func (c Client) kill(ctx context.Context, relay proc.Info) error {
	if !strings.HasPrefix(relay.Name, install.CLI) {
		return errors.New("the relay is frozen, and its process is not known; end the one that holds " + c.Dirs.RelayLock())
	}
	process, err := os.FindProcess(relay.PID)
	if err != nil {
		return err
	}
	_ = os.Remove(c.Dirs.Socket()) // a waiting hook would take it for a crash, and start another
	if err := process.Kill(); err != nil {
		return err
	}
	c.note("The relay (pid %d) was frozen, and has been killed.", relay.PID)
	// Its lock can outlast it by a moment, unless the next relay has taken that already.
	for !relay.Gone() || launch.Held(c.Dirs) && journal.LastWriter(c.Dirs.Journal()) == relay.ID {
		if !pause(ctx, 5*time.Millisecond) {
			return fmt.Errorf("the relay has not ended: %w", ctx.Err())
		}
	}
	return nil
}
