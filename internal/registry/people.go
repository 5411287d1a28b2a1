package registry

import "github.com/wakerelay/wakerelay/wake"

// People holds the top-level tables about alerts for people.
type People struct{}

// Desktop holds the keys of a desktop destination.
type Desktop struct{}

func defaultPeople() People { return People{} }

func (p *People) check(*Report) {}

// StatusEnabled is the per-status switch; set is false when the user has not said.
func (p *People) StatusEnabled(wake.Status) (enabled, set bool) { return false, false }

func (d *Destination) checkDesktop(*Report) {}
