package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// petition is a request to the registrar.
type petition struct {
	// ID comes back in the ruling, which can then not be an old one.
	ID   string       `json:"id"`
	Kind petitionKind `json:"kind"`
	// Key is that of a host that joins.
	Key Key `json:"key,omitempty"`
}

type petitionKind string

const (
	// toJoin is signed with an invite, and toLeave by a host.
	toJoin  petitionKind = "join"
	toLeave petitionKind = "leave"
	// toReload and toList are signed with the hub's own key.
	toReload petitionKind = "reload"
	toList   petitionKind = "list"
)

// ruling is the registrar's reply.
type ruling struct {
	ID      string       `json:"id"`
	Refusal string       `json:"refusal,omitempty"`
	Member  Member       `json:"member,omitzero"`
	Hosts   []fleet.Host `json:"hosts,omitempty"`
}

// ask puts a petition on a connection of its own.
func ask(ctx context.Context, access Access, hub Key, name string, seed Seed, p petition) (ruling, error) {
	c, err := connect(ctx, access, name, seed)
	if err != nil {
		return ruling{}, err
	}
	defer c.Close()
	p.ID = rand.Text()
	message, err := seal(seed, petitionOf(name), p)
	if err != nil {
		return ruling{}, err
	}
	reply, err := c.request(ctx, 2*patience, petitionOf(name), message)
	if err != nil {
		return ruling{}, fmt.Errorf("`wakerelay hub serve` does not answer at %s: %w", access, err)
	}
	r, err := unseal[ruling](hub, inboxOf(name), reply.Data)
	switch {
	case err != nil:
		return r, err
	case r.Refusal != "":
		return r, errors.New(r.Refusal)
	case r.ID != p.ID:
		return r, ErrForged
	}
	return r, nil
}
