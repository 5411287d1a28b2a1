package hub

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Access says where the NATS servers are, and how to know them.
type Access struct {
	// Servers are HOST:PORT.
	Servers []string `json:"servers"`
	// Pin is the fingerprint of the key of wakerelay's own server. It is empty for an existing cluster.
	Pin string `json:"pin,omitempty"`
	// CA, in PEM, has signed the certificates of an existing cluster. Without it the system's authorities count.
	CA string `json:"ca,omitempty"`
	// Credentials are for an existing cluster: USER:PASSWORD, or the text of a NATS .creds file. A token never has them.
	Credentials string `json:"credentials,omitempty"`
}

func (a Access) String() string { return strings.Join(a.Servers, ", ") }

func pinOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Errors of connecting.
var (
	ErrImpostor = errors.New("the server is not the hub that made the invite")
	ErrRefused  = errors.New("the hub refuses this host")
)

func (a Access) options(seed Seed) []nats.Option {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	options := []nats.Option{nats.Secure(config)}
	if a.Pin != "" {
		// The pin stands in for an authority and a name.
		config.MinVersion, config.InsecureSkipVerify = tls.VersionTLS13, true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if pinOf(state.PeerCertificates[0]) != a.Pin {
				return ErrImpostor
			}
			return nil
		}
		return append(options, nats.TLSHandshakeFirst(), nats.Nkey(string(seed.Key()), seed.sign))
	}
	if a.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(a.CA))
	}
	if strings.Contains(a.Credentials, "NATS USER JWT") {
		return append(options, nats.UserCredentialBytes([]byte(a.Credentials)))
	}
	user, password, _ := strings.Cut(strings.TrimSpace(a.Credentials), ":")
	return append(options, nats.UserInfo(user, password))
}

// patience is how long a server may take over one request.
const patience = 4 * time.Second

// Conn is one connection. It never reconnects, so nothing that is sent on it can wait in a buffer for a later one.
type Conn struct {
	// Alive ends with the connection.
	Alive context.Context

	nats      *nats.Conn
	jetStream jetstream.JetStream
	name      string
	seed      Seed
}

func connect(ctx context.Context, access Access, name string, seed Seed) (*Conn, error) {
	alive, end := context.WithCancel(ctx)
	options := append(access.options(seed), nats.Name(name), nats.CustomInboxPrefix(inboxOf(name)), nats.NoReconnect(),
		nats.Timeout(patience), nats.FlusherTimeout(time.Minute), nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3),
		nats.ClosedHandler(func(*nats.Conn) { end() }), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	connection, err := nats.Connect("tls://"+strings.Join(access.Servers, ",tls://"), options...)
	if err != nil {
		end()
		if errors.Is(err, nats.ErrAuthorization) {
			return nil, ErrRefused
		}
		return nil, fmt.Errorf("connecting to the hub at %s: %w", access, err)
	}
	context.AfterFunc(alive, connection.Close)
	c := &Conn{Alive: alive, nats: connection, name: name, seed: seed}
	c.jetStream, err = jetstream.New(connection, jetstream.WithDefaultTimeout(patience))
	return c, err
}

// Close ends the connection.
func (c *Conn) Close() { c.nats.Close() }

func (c *Conn) request(ctx context.Context, limit time.Duration, subject string, message []byte) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return c.nats.RequestWithContext(ctx, subject, message)
}

// last is the newest message that the stream has on a subject. It is empty if there is none.
func (c *Conn) last(subject string) ([]byte, error) {
	reply, err := c.request(c.Alive, patience, lastOn(subject), nil)
	if err != nil {
		return nil, fmt.Errorf("reading the hub's stream: %w", err)
	}
	return reply.Data, nil
}

// listen calls heard for each message on a subject until ctx ends. A flood is dropped, and costs no other subject anything.
func (c *Conn) listen(ctx context.Context, subject string, heard func(*nats.Msg)) error {
	subscription, err := c.nats.Subscribe(subject, heard)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // It fails only on a closed connection.
	return subscription.SetPendingLimits(2000, 8<<20)
}

// Pause is false if ctx ends first.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
