package hub

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// token is all that a host needs to join.
type token struct {
	format
	Name   string `json:"name"`
	Access Access `json:"access"`
	Hub    Key    `json:"hub"`
	Invite Seed   `json:"invite"`
}

const tokenMark = "wakerelay-"

func (t token) encode() string {
	text, _ := json.Marshal(t) // It holds only strings.
	return tokenMark + base64.RawURLEncoding.EncodeToString(text)
}

// whole checks all that can be checked here. With a damaged key of the hub, a host would use up the invite and then refuse the ruling.
func (t token) whole() bool {
	name, err := CheckName(t.Name)
	return err == nil && name == t.Name && t.Invite.Key() != "" && nkeys.IsValidPublicUserKey(string(t.Hub)) && len(t.Access.Servers) > 0
}

// parseToken ignores white space, since a long line is often wrapped on its way to the host.
func parseToken(text string) (token, error) {
	encoded, marked := strings.CutPrefix(strings.Join(strings.Fields(text), ""), tokenMark)
	if !marked {
		return token{}, errors.New("this is no token; `wakerelay hub invite NAME` prints one on the hub")
	}
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded) // What is cut short is no JSON either.
	t, err := decode[token](decoded)
	if err == nil && !t.whole() {
		err = errDamaged
	}
	if errors.Is(err, errDamaged) {
		return t, errors.New("the token is damaged or cut short; copy all of it")
	} else if err != nil {
		return t, fmt.Errorf("the token %w", err)
	}
	return t, nil
}

// Invite returns the token with which one host can join. It replaces an earlier invite of that name.
func Invite(dirs paths.Dirs, name string, operator bool) (string, error) {
	seed, err := newSeed()
	if err != nil {
		return "", err
	}
	ledger, err := EditLedger(dirs, func(l *Ledger) error {
		if len(l.Public.Servers) == 0 {
			return ErrNoHub
		}
		if l.Member(name).Name != "" {
			return fmt.Errorf("a host called %s has joined already; `wakerelay hub revoke %[1]s` frees the name", name)
		}
		l.remove(name)
		l.Invites = append(l.Invites, invite{Name: name, Key: seed.Key(), Operator: operator, Expires: time.Now().Add(InviteLifetime).UTC()})
		return nil
	})
	if err != nil {
		return "", err
	}
	return token{format: format{fileFormat}, Name: name, Access: ledger.Public, Hub: ledger.Seed.Key(), Invite: seed}.encode(), nil
}

// ErrNotTold is a change to the ledger of which the hosts have yet to hear.
var ErrNotTold = errors.New("the hub does not answer, so the hosts hear of this when it runs again")

// Revoke takes a host out of the fleet, or an invite back. It returns once the running hub has acted on that.
func Revoke(ctx context.Context, dirs paths.Dirs, name string) error {
	ledger, err := EditLedger(dirs, func(l *Ledger) error {
		if !l.remove(name) {
			return fmt.Errorf("no host or invite is called %s; `wakerelay hosts` lists the hosts", name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := ledger.ask(ctx, petition{Kind: toReload}); err != nil {
		return fmt.Errorf("%w (%w)", ErrNotTold, err)
	}
	return nil
}

// Hosts lists the fleet as the running hub sees it.
func (l Ledger) Hosts(ctx context.Context) ([]fleet.Host, error) {
	ruling, err := l.ask(ctx, petition{Kind: toList})
	return ruling.Hosts, err
}

func (l Ledger) ask(ctx context.Context, p petition) (ruling, error) {
	return ask(ctx, l.Own, l.Seed.Key(), registrarName, l.Seed, p)
}
