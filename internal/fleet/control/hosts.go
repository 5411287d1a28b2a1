package control

import "github.com/wakerelay/wakerelay/internal/fleet"

// Hosts lists this host first, and then on an operator the others. It is empty on a machine that has joined no hub.
const Hosts Call[Nothing, []fleet.Host] = "/hosts"
