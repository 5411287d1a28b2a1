package outbox

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
)

// instance is a destination as one version of the config has it. Its keys override its kind's traits.
type instance struct {
	delivery.Destination
	delivery.Traits
	name   string
	config registry.Destination
	root   *registry.Config
	// users counts its attempts and its listener.
	users         sync.WaitGroup
	stopListening context.CancelFunc
}

// Configure puts a good config in force, and routes the wakes that came while there was none. It takes the lock.
// stamp differs between versions of the file.
func (o *Outbox) Configure(config *registry.Config, stamp string) {
	instances := map[string]*instance{}
	for name, table := range config.Destinations {
		if !table.Off() {
			instances[name] = o.newInstance(name, config)
		}
	}
	o.state.Change(func() {
		o.state.Config, o.configStamp = config, stamp
		for name := range instances {
			o.destination(name)
		}
		for name, d := range o.destinations {
			if old := d.instance; old != nil {
				old.stopListening()
				o.state.Go(old.retire)
			}
			if d.instance = instances[name]; d.instance != nil {
				o.listen(d.instance)
				o.reconfigured(d)
			}
		}
		o.routeUnplanned()
	})
}

func (o *Outbox) newInstance(name string, root *registry.Config) *instance {
	config := root.Destinations[name]
	opened := delivery.New(delivery.Setup{Name: name, Destination: config, Config: root, Dirs: o.state.Dirs, Programs: o.state.Programs, Relay: o.options.Relay, Log: o.state.Log})
	made := &instance{Destination: opened, Traits: opened.Traits(), name: name, config: config, root: root, stopListening: func() {}}
	if config.Concurrency > 0 {
		made.Concurrency = config.Concurrency
	}
	if config.RateLimit != nil {
		made.RatePerMinute = *config.RateLimit
	}
	made.Concurrency, made.Timeout = max(made.Concurrency, 1), config.Timeout.Or(max(made.Timeout, time.Second))
	return made
}

func (o *Outbox) listen(to *instance) {
	if listener, ok := to.Destination.(delivery.Listener); ok {
		var ctx context.Context
		ctx, to.stopListening = context.WithCancel(o.state.Lifetime)
		to.users.Go(func() {
			defer o.survive(to.name, nil)
			listener.Listen(ctx)
		})
	}
}

// retire closes an instance once nothing uses it.
func (i *instance) retire() {
	i.stopListening()
	i.users.Wait()
	if closer, ok := i.Destination.(io.Closer); ok {
		_ = closer.Close()
	}
}

// reconfigured lifts what the new config may have mended, and bounds stored times in case the clock has gone back.
func (o *Outbox) reconfigured(d *destination) {
	halted := d.stored.HaltedUnder != "" && d.stored.HaltedUnder != o.configStamp
	paused := d.stored.PausedUnder != "" && d.stored.PausedUnder != d.instance.config.Fingerprint()
	if halted || paused {
		d.resume()
	}
	now := time.Now()
	d.waitUntil = time.Time{}
	boundTimes(&d.stored, now)
	for _, q := range d.queues {
		for _, j := range q.jobs {
			longest := d.instance.config.After.Duration
			if j.Attempts > 0 {
				longest = backoffCeiling(j.Attempts)
			}
			j.At = within(j.At, now, longest)
			if d.escalates() {
				// The `ack` or `answer` that started this relay is about to be heard.
				j.At = latest(j.At, now.Add(time.Second))
			}
		}
	}
}

// InForce gives the type of each destination that is delivered to, by its name.
func (o *Outbox) InForce() map[string]string {
	types := map[string]string{}
	for name, d := range o.destinations {
		if d.instance != nil {
			types[name] = d.instance.config.Type
		}
	}
	return types
}
