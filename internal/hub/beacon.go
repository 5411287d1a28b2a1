package hub

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// BeaconInterval is how often a host says that it is there.
const BeaconInterval = 2 * time.Second

// Beacon is a host's sign of life. The stream does not keep it.
type Beacon struct {
	// Version is that of the host's wakerelay.
	Version    string `json:"version"`
	ReportOnly bool   `json:"report_only,omitempty"`
	// Newest is the position of the host's newest change, and Shared that of the last one that the stream has.
	Newest int64 `json:"newest"`
	Shared int64 `json:"shared"`
}

// Shine sends a beacon.
func (c *Conn) Shine(beacon Beacon) error {
	message, err := seal(c.seed, beaconOf(c.name), beacon)
	if err != nil {
		return err
	}
	return c.nats.Publish(beaconOf(c.name), message)
}

// WatchBeacon calls seen with a host's beacons until ctx ends, and with an error for each one that cannot be read.
func (c *Conn) WatchBeacon(ctx context.Context, host Member, seen func(Beacon, error)) error {
	return c.listen(ctx, beaconOf(host.Name), func(message *nats.Msg) {
		seen(unseal[Beacon](host.Key, message.Subject, message.Data))
		time.Sleep(BeaconInterval / 20) // A flood then fills this host's own buffer, and costs little.
	})
}

// Sighting is what is known of a host from its beacons.
type Sighting struct {
	Beacon
	At time.Time
	// awaited is a position that had not arrived at the time behind.
	awaited int64
	behind  time.Time
}

// With adds a beacon. arrived is the position up to which the host's changes have come.
func (s Sighting) With(beacon Beacon, arrived int64) Sighting {
	s.Beacon, s.At = beacon, time.Now()
	if s = s.Arrived(arrived); s.behind.IsZero() && beacon.Newest > arrived {
		s.awaited, s.behind = beacon.Newest, s.At
	}
	return s
}

// Arrived notes that the host's changes have come up to a position.
func (s Sighting) Arrived(position int64) Sighting {
	if position >= s.awaited {
		s.behind = time.Time{}
	}
	return s
}

// Describe is the host as `wakerelay hosts` shows it.
func (s Sighting) Describe(member Member) fleet.Host {
	host := fleet.Host{
		Name: member.Name, Operator: member.Operator, ReportOnly: s.ReportOnly, Version: plain.Clip(plain.Line(s.Version), 60),
		Connected: time.Since(s.At) < 3*BeaconInterval, LastSeen: s.At.UTC().Truncate(time.Millisecond),
	}
	if !s.behind.IsZero() {
		host.LagMS = time.Since(s.behind).Milliseconds()
	}
	return host
}
