package outbox

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/registry"
)

// The outbox's other tests are the relay's, which run all four parts on a simulated clock.

func TestAWakeBeyondTheLargestBacklogIsFailedNotDropped(t *testing.T) {
	o := &Outbox{destinations: map[string]*destination{}}
	d := o.destination("boss")
	d.instance = &instance{name: "boss", root: registry.Defaults()}
	d.queues["full"] = &queue{jobs: make([]*job, largestBacklog)}
	if planned := o.plan(&routing{}); len(planned) != 1 || planned[0].State != fleet.Failed || !strings.Contains(planned[0].Detail, "100000 wakes were already waiting") {
		t.Errorf("%+v", planned)
	}
}
