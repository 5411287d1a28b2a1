package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// Membership is a joined host's own file.
type Membership struct {
	format
	Member
	Seed Seed `json:"seed"`
	// ReportOnly makes the host refuse every command.
	ReportOnly bool   `json:"report_only,omitempty"`
	Access     Access `json:"access"`
	Hub        Key    `json:"hub"`
}

// ErrNotJoined is the state of a machine that is on its own.
var ErrNotJoined = errors.New("this machine has joined no hub; see `wakerelay join --help`")

// ReadMembership fails with ErrNotJoined where there is none.
func ReadMembership(dirs paths.Dirs) (Membership, error) {
	m, err := readFile[Membership](dirs.Membership())
	if errors.Is(err, fs.ErrNotExist) {
		return m, ErrNotJoined
	}
	if err == nil && (m.Key == "" || m.Seed.Key() != m.Key) {
		err = fmt.Errorf("%s %w", dirs.Membership(), errDamaged)
	}
	return m, err
}

// Connect opens a connection that ends with ctx at the latest.
func (m Membership) Connect(ctx context.Context) (*Conn, error) {
	c, err := connect(ctx, m.Access, m.Name, m.Seed)
	if errors.Is(err, ErrRefused) {
		err = fmt.Errorf("%w, as it does one that was revoked; run `wakerelay leave`, and join with a new invite", err)
	}
	return c, err
}

// Terms are a host's own choices when it joins.
type Terms struct {
	ReportOnly bool
	// Credentials are as in Access.
	Credentials string
}

// Join makes this host's key, and has the hub list it in place of the invite.
func Join(ctx context.Context, dirs paths.Dirs, tokenText string, terms Terms) (Membership, error) {
	t, err := parseToken(tokenText)
	if err != nil {
		return Membership{}, err
	}
	if joined, err := ReadMembership(dirs); err == nil {
		return Membership{}, fmt.Errorf("this machine has joined already, as %s; run `wakerelay leave` first", joined.Name)
	} else if !errors.Is(err, ErrNotJoined) {
		return Membership{}, fmt.Errorf("%w; run `wakerelay leave` first", err)
	}
	// An invite must not be used up by a host that then cannot store its key.
	if err := os.MkdirAll(dirs.State, 0o700); err != nil {
		return Membership{}, err
	}
	m := Membership{format: format{fileFormat}, ReportOnly: terms.ReportOnly, Access: t.Access, Hub: t.Hub}
	m.Access.Credentials = terms.Credentials
	if m.Seed, err = newSeed(); err != nil {
		return m, err
	}
	ruling, err := ask(ctx, m.Access, m.Hub, t.Name, t.Invite, petition{Kind: toJoin, Key: m.Seed.Key()})
	switch {
	case errors.Is(err, ErrRefused) && m.Access.Pin == "":
		return m, errors.New("the NATS cluster refuses this host; give what its administrator has issued with --credentials")
	case errors.Is(err, ErrRefused):
		return m, errInviteVoid
	case err != nil:
		return m, err
	}
	m.Member = ruling.Member
	return m, writeFile(dirs.Membership(), m)
}

var errInviteVoid = errors.New("the invite has been used, has been revoked, or is over an hour old; ask for a new one")

// Leave removes this host's key. told is false if the hub could not be told, and so still lists the host.
func Leave(ctx context.Context, dirs paths.Dirs) (told bool, err error) {
	m, err := ReadMembership(dirs)
	if errors.Is(err, ErrNotJoined) {
		return false, err
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		_, err = ask(ctx, m.Access, m.Hub, m.Name, m.Seed, petition{Kind: toLeave})
	}
	return err == nil || errors.Is(err, ErrRefused), os.Remove(dirs.Membership())
}
