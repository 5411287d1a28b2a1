package hub

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
)

// These let the tests play a host that does not keep to the protocol.

type (
	Order   = order
	Receipt = receipt
)

var (
	NewsOf, BeaconOf, InboxOf, CommandTo, LastOn = newsOf, beaconOf, inboxOf, commandTo, lastOn
	NewSeed                                      = newSeed
)

const RosterOfAll = rosterOfAll

func (c *Conn) Raw() *nats.Conn { return c.nats }

func (c *Conn) Order(host Member, o Order) (Receipt, error) {
	return c.order(context.Background(), patience, host, o)
}

func Seal[T any](seed Seed, subject string, content T) ([]byte, error) {
	return seal(seed, subject, content)
}

func Unseal[T any](key Key, subject string, message []byte) (T, error) {
	return unseal[T](key, subject, message)
}

func SealNews(seed Seed, host string, news News) ([]byte, error) {
	return seal(seed, newsOf(host), part{news, 0, len(news.Body)})
}

func (l *Ledger) AgeInvites(by time.Duration) {
	for i := range l.Invites {
		l.Invites[i].Expires = l.Invites[i].Expires.Add(-by)
	}
}

func ReadToken(text string) (name string, access Access, invite Seed, err error) {
	t, err := parseToken(text)
	return t.Name, t.Access, t.Invite, err
}

// As signs and names itself as another host, with the permissions of this connection.
func (c *Conn) As(m Membership) *Conn {
	options := c.nats.Opts
	options.InboxPrefix = inboxOf(m.Name)
	connection, err := options.Connect()
	if err != nil {
		panic(err)
	}
	context.AfterFunc(c.Alive, connection.Close)
	return &Conn{Alive: c.Alive, nats: connection, name: m.Name, seed: m.Seed}
}
