package relay

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
)

// sender is a destination as one version of the config has it, its traits overridden by its keys.
type sender struct {
	delivery.Destination
	delivery.Traits
	name   string
	config registry.Destination
	root   *registry.Config
	// using counts its attempts and its listener.
	using         sync.WaitGroup
	stopListening context.CancelFunc
}

func (r *relay) newSender(name string, root *registry.Config) *sender {
	config := root.Destinations[name]
	destination := delivery.New(delivery.Setup{Name: name, Destination: config, Config: root, Dirs: r.dirs, Programs: r.programs, Relay: r, Log: r.log})
	s := &sender{Destination: destination, Traits: destination.Traits(), name: name, config: config, root: root, stopListening: func() {}}
	if config.Concurrency > 0 {
		s.Concurrency = config.Concurrency
	}
	if config.RateLimit != nil {
		s.RatePerMinute = *config.RateLimit
	}
	s.Concurrency, s.Timeout = max(s.Concurrency, 1), config.Timeout.Or(max(s.Timeout, time.Second))
	return s
}

func (r *relay) listen(s *sender) {
	if listener, ok := s.Destination.(delivery.Listener); ok {
		var ctx context.Context
		ctx, s.stopListening = context.WithCancel(r.ctx)
		s.using.Go(func() {
			defer r.survive(s.name, nil)
			listener.Listen(ctx)
		})
	}
}

// retire closes a sender once its attempts have ended.
func (s *sender) retire() {
	if s == nil {
		return
	}
	s.stopListening()
	s.using.Wait()
	if closer, ok := s.Destination.(io.Closer); ok {
		_ = closer.Close()
	}
}

// settings are the defaults until there is a good config.
func (r *relay) settings() registry.Relay {
	if r.config == nil {
		return registry.Defaults().Relay
	}
	return r.config.Relay
}

func stampOf(file string) (stamp string, midSave bool) {
	info, err := os.Stat(file)
	if err != nil {
		return "none", true
	}
	return fmt.Sprint(info.ModTime().UnixNano(), " ", info.Size()), info.Size() == 0
}

// followConfig loads the file when it has changed. A broken one leaves the last good one in force.
func (r *relay) followConfig() {
	stamp, midSave := stampOf(r.dirs.ConfigFile())
	if stamp == r.configStamp {
		return
	}
	if midSave && r.configStamp != "" {
		// An editor removes or empties the file before it writes, and a wake routed then would miss every destination.
		time.Sleep(100 * time.Millisecond)
		stamp, _ = stampOf(r.dirs.ConfigFile())
	}
	config, err := r.kinds.Load(r.dirs.ConfigFile())
	if err != nil {
		r.log.Printf("%v", err)
		r.view(func() { r.configStamp = stamp })
		return
	}
	senders := map[string]*sender{}
	for name, destination := range config.Destinations {
		if !destination.Off() {
			senders[name] = r.newSender(name, config)
		}
	}
	r.change(func() {
		r.config, r.configStamp = config, stamp
		for name := range senders {
			r.outletNamed(name)
		}
		for name, o := range r.outlets {
			if old := o.sender; old != nil {
				old.stopListening()
				r.inBackground(&r.work, old.retire)
			}
			if o.sender = senders[name]; o.sender != nil {
				r.listen(o.sender)
				r.reconfigured(o)
			}
		}
		r.planLate()
	})
}
