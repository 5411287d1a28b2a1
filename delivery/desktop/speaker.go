package desktop

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/sound"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// mostSounds counts the one that plays and those that wait: a burst of alerts is not worth a minute of chimes.
const mostSounds = 3

// speaker plays each sound in a `wakerelay sounds play` of its own. That gets the agent's
// audio variables, and a sound library that hangs or crashes cannot take the relay with it.
type speaker struct {
	delivery.Setup
	*config
	turn    sync.Mutex
	waiting atomic.Int32
	closed  atomic.Bool
}

func (s *speaker) wanted(status wake.Status) bool {
	return on(s.Sound) && s.loudness() > 0 && sound.Source(s.Config, s.Dirs.Config, status) != registry.NoSound
}

// play returns at once, except for a test, which is told how it went.
func (s *speaker) play(ctx context.Context, m delivery.Message) (detail string) {
	if !s.wanted(m.Wake.Status) {
		return ""
	}
	if s.waiting.Add(1) > mostSounds {
		s.waiting.Add(-1)
		return "no sound: others are still playing"
	}
	outcome := make(chan string, 1)
	go func() {
		defer s.waiting.Add(-1)
		s.turn.Lock()
		defer s.turn.Unlock()
		outcome <- s.run(m)
	}()
	if !m.Test {
		return ""
	}
	select {
	case detail = <-outcome:
	case <-ctx.Done():
	}
	return detail
}

// run falls back to the status's chime on the default device, since any sound is better than none.
func (s *speaker) run(m delivery.Message) (detail string) {
	if s.closed.Load() {
		return ""
	}
	chime, source := string(m.Wake.Status), sound.Source(s.Config, s.Dirs.Config, m.Wake.Status)
	err := s.start(m.Origin.Env, source, s.AudioDevice)
	if err == nil {
		return "sound played"
	}
	detail = "no sound: " + err.Error()
	if failure, ok := errors.AsType[*display.RunError](err); ok && failure.Said != "" {
		detail = "no sound: " + strings.TrimPrefix(failure.Said, install.CLI+": ")
	}
	if (source != chime || s.AudioDevice != "") && s.start(m.Origin.Env, chime, "") == nil {
		detail += "; the built-in chime played on the default device"
	}
	s.Log.Printf("%s: %s", s.Name, detail)
	return detail
}

func (s *speaker) start(env display.Env, source, device string) error {
	self, err := install.Beside(install.CLI)
	if err != nil {
		return err
	}
	// It may first have to wait for another program's sound.
	ctx, cancel := context.WithTimeout(context.Background(), 2*sound.Longest+15*time.Second)
	defer cancel()
	_, err = env.Run(ctx, self, "sounds", "play", "--no-config", "--volume="+strconv.FormatFloat(s.loudness(), 'f', -1, 64), "--device="+device, "--", source)
	return err
}

// close drops the sounds that wait. The one that plays ends by itself.
func (s *speaker) close() { s.closed.Store(true) }
