package client

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/hub"
)

// hasJoined is true on a host of a fleet, whose relay always has work.
func (c Client) hasJoined() bool {
	_, err := os.Stat(c.Dirs.Membership())
	return err == nil
}

// Hosts lists this host, and on an operator the others. It gives a relay that has only just started the time to connect.
func (c Client) Hosts(ctx context.Context) ([]fleet.Host, error) {
	if _, err := hub.ReadMembership(c.Dirs); err != nil {
		return nil, err
	}
	hosts, err := c.hostsOnce(ctx, func(hosts []fleet.Host) bool { return len(hosts) > 0 && (hosts[0].Connected || hosts[0].Problem != "") })
	if err == nil && len(hosts) == 0 {
		err = errors.New("the relay has not taken up the membership; `wakerelay stop` makes way for one that does")
	}
	return hosts, err
}

// AwaitLeaving returns once no relay works under a membership that has been removed.
func (c Client) AwaitLeaving(ctx context.Context) error {
	_, err := c.hostsOnce(ctx, func(hosts []fleet.Host) bool { return len(hosts) == 0 })
	return err
}

// hostsOnce returns the relay's list once that is settled, or after a while as it is.
func (c Client) hostsOnce(ctx context.Context, settled func([]fleet.Host) bool) ([]fleet.Host, error) {
	for deadline := time.Now().Add(15 * time.Second); ; {
		hosts, err := repeat(ctx, c, control.Hosts, control.Nothing{})
		if err != nil || settled(hosts) || time.Now().After(deadline) || !pause(ctx, 20*time.Millisecond) {
			return hosts, err
		}
	}
}

// AwaitSharing gives a connected host the time to hand its last wakes to the hub.
func (c Client) AwaitSharing(ctx context.Context) {
	if hosts, err := c.Hosts(ctx); err == nil && hosts[0].Connected {
		_, _ = c.sync(ctx, control.SyncRequest{})
		_, _ = c.hostsOnce(ctx, func(hosts []fleet.Host) bool { return len(hosts) == 0 || !hosts[0].Connected || hosts[0].LagMS == 0 })
	}
}
