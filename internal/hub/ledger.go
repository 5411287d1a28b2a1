package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// Ledger is the hub's own file: its keys, its hosts and its open invites.
type Ledger struct {
	format
	Seed Seed `json:"seed"`
	// TLSSeed is the private key behind the server's certificate.
	TLSSeed []byte `json:"tls_seed"`
	// Public is how hosts connect, and Own how the commands on the hub's machine do.
	Public Access `json:"public"`
	Own    Access `json:"own"`
	Roster
	Invites []invite `json:"invites,omitempty"`
}

type invite struct {
	Name     string    `json:"name"`
	Key      Key       `json:"key"`
	Operator bool      `json:"operator,omitempty"`
	Expires  time.Time `json:"expires"`
}

// InviteLifetime is how long an invite can be used.
const InviteLifetime = time.Hour

// ErrNoHub is a command for the hub on another machine.
var ErrNoHub = errors.New("no hub has run for this user on this machine; start one with `wakerelay hub serve`")

func ledgerPath(dirs paths.Dirs) string { return filepath.Join(dirs.Hub(), "ledger.json") }

// ReadLedger fails with ErrNoHub where there is none.
func ReadLedger(dirs paths.Dirs) (Ledger, error) {
	ledger, err := readFile[Ledger](ledgerPath(dirs))
	if errors.Is(err, fs.ErrNotExist) {
		return ledger, ErrNoHub
	}
	if err == nil && (ledger.Seed.Key() == "" || len(ledger.TLSSeed) != ed25519.SeedSize) {
		err = fmt.Errorf("%s %w", ledgerPath(dirs), errDamaged)
	}
	return ledger, err
}

// OpenLedger makes the ledger, with the hub's keys, if there is none yet.
func OpenLedger(dirs paths.Dirs) (Ledger, error) {
	ledger, err := ReadLedger(dirs)
	if !errors.Is(err, ErrNoHub) {
		return ledger, err
	}
	ledger = Ledger{format: format{fileFormat}, TLSSeed: make([]byte, ed25519.SeedSize)}
	rand.Read(ledger.TLSSeed)
	if ledger.Seed, err = newSeed(); err != nil {
		return ledger, err
	}
	return ledger, writeFile(ledgerPath(dirs), ledger)
}

// EditLedger stores the ledger as edit leaves it, unless that fails.
func EditLedger(dirs paths.Dirs, edit func(*Ledger) error) (Ledger, error) {
	if _, err := os.Stat(dirs.Hub()); err != nil {
		return Ledger{}, ErrNoHub
	}
	lock := flock.New(ledgerPath(dirs) + ".lock")
	if err := lock.Lock(); err != nil {
		return Ledger{}, err
	}
	defer lock.Close()
	ledger, err := ReadLedger(dirs)
	if err != nil {
		return ledger, err
	}
	ledger.Invites = slices.DeleteFunc(ledger.Invites, invite.expired)
	if err := edit(&ledger); err != nil {
		return ledger, err
	}
	// The clock keeps the serial growing when the ledger comes from a backup.
	ledger.Serial = max(ledger.Serial+1, time.Now().UnixMilli())
	return ledger, writeFile(ledgerPath(dirs), ledger)
}

func (i invite) expired() bool { return time.Now().After(i.Expires) }

// invite is zero if there is none of that name.
func (l Ledger) invite(name string) invite {
	if at := slices.IndexFunc(l.Invites, func(i invite) bool { return i.Name == name }); at >= 0 {
		return l.Invites[at]
	}
	return invite{}
}

// remove takes out a host, or its invite. It is false if there is neither.
func (l *Ledger) remove(name string) bool {
	before := len(l.Members) + len(l.Invites)
	l.Members = slices.DeleteFunc(l.Members, func(m Member) bool { return m.Name == name })
	l.Invites = slices.DeleteFunc(l.Invites, func(i invite) bool { return i.Name == name })
	return len(l.Members)+len(l.Invites) < before
}

// Admits says whether the holder of a key may connect, and what it may use. The hub's own key has no limits, and gets nil.
func (l Ledger) Admits(key Key) (limits *Permissions, admitted bool) {
	for _, member := range l.Members {
		if member.Key == key {
			return new(member.Permissions()), true
		}
	}
	for _, open := range l.Invites {
		if open.Key == key && !open.expired() {
			return new(open.permissions()), true
		}
	}
	return nil, key == l.Seed.Key()
}

// Certificate is the server's, with its pin. Hosts know the hub by the key alone, so the certificate need not be stored.
func (l Ledger) Certificate() (_ tls.Certificate, pin string, err error) {
	key := ed25519.NewKeyFromSeed(l.TLSSeed)
	template := &x509.Certificate{NotAfter: time.Now().AddDate(100, 0, 0)}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	leaf, err := x509.ParseCertificate(encoded)
	if err != nil {
		return tls.Certificate{}, "", err
	}
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: leaf}, pinOf(leaf), nil
}
