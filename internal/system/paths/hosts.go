package paths

import "path/filepath"

// Membership has the key and the name of a host that has joined a hub.
func (d Dirs) Membership() string { return filepath.Join(d.State, "membership.json") }

// Hub holds a hub's keys, its list of hosts and its stream.
func (d Dirs) Hub() string { return filepath.Join(d.State, "hub") }
