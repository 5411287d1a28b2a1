package hub

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go"
)

// Member is a host that has joined.
type Member struct {
	Name     string `json:"name"`
	Key      Key    `json:"key"`
	Operator bool   `json:"operator,omitempty"`
	// Joined is by the hub's clock.
	Joined time.Time `json:"joined"`
}

// Roster is the hub's word on who belongs to the fleet. A host that is no operator learns only of the operators.
type Roster struct {
	// Serial grows with each change, so that an old roster cannot bring back a host that was revoked.
	Serial  int64    `json:"serial"`
	Members []Member `json:"members"`
}

// Member is zero for a name that is not listed.
func (r Roster) Member(name string) Member {
	if at := slices.IndexFunc(r.Members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return r.Members[at]
	}
	return Member{}
}

func (r Roster) operators() Roster {
	r.Members = slices.DeleteFunc(slices.Clone(r.Members), func(m Member) bool { return !m.Operator })
	return r
}

// FollowRoster calls changed with the present roster before it returns, and with each later one. They may come out of order.
func (c *Conn) FollowRoster(m Membership, changed func(Roster)) error {
	subject := rosterFor(m.Operator)
	take := func(message []byte) {
		if roster, err := unseal[Roster](m.Hub, subject, message); err == nil {
			changed(roster)
		}
	}
	if err := c.listen(c.Alive, subject, func(message *nats.Msg) { take(message.Data) }); err != nil {
		return err
	}
	message, err := c.last(subject)
	take(message)
	return err
}
