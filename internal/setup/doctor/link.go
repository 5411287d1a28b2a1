package doctor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/hub"
)

// checkLink says nothing on a machine that is on its own.
func (v *visit) checkLink(ctx context.Context) {
	const others = 0o077
	v.forbid(v.Dirs.Hub(), others, "holds the hub's keys")
	joined, err := hub.ReadMembership(v.Dirs)
	if errors.Is(err, hub.ErrNotJoined) {
		return
	}
	v.forbid(v.Dirs.Membership(), others, "holds this host's key")
	if err != nil {
		v.report(Problem, "run `wakerelay leave`, and join again with a new invite", "%v", err)
		return
	}
	hosts, err := v.Hosts(ctx)
	switch {
	case err != nil:
		v.report(Problem, "mend the relay first", "the link cannot be checked: %v", err)
	case !hosts[0].Connected:
		v.report(Problem, "see that `wakerelay hub serve` runs, and that this machine reaches "+joined.Access.String(),
			"%s has no link to the hub: %s", joined.Name, cmp.Or(hosts[0].Problem, "it does not answer"))
	default:
		v.ok("%s (%s) is connected to %s", joined.Name, hosts[0].Role(), joined.Access)
		for _, host := range hosts[1:] {
			v.checkHost(host)
		}
	}
}

func (v *visit) checkHost(host fleet.Host) {
	switch lag := time.Duration(host.LagMS) * time.Millisecond; {
	case host.Problem != "":
		v.report(Warning, "run the same release on both hosts, or revoke "+host.Name, "from %s: %s", host.Name, host.Problem)
	case !host.Connected:
		v.report(Warning, "run `wakerelay doctor` there, or revoke it if it has gone for good", "%s is away", host.Name)
	case lag > time.Minute:
		v.report(Warning, "look at the hub's disk and log", "the wakes of %s are %s behind", host.Name, fleet.Age(lag))
	}
}
