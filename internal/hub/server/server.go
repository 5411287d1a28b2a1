// Package server runs a hub: the registrar, and unless the hosts use an existing cluster, a NATS server of its own.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Serve runs a hub until ctx ends. It logs a line when hosts can join.
func Serve(ctx context.Context, dirs paths.Dirs, options hub.ServeOptions, logger *log.Logger) error {
	cluster, err := options.Cluster()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dirs.Hub(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dirs.Hub(), "hub.lock"))
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("a hub already runs for this state folder"))
	}
	ledger, err := hub.OpenLedger(dirs)
	if err != nil {
		return err
	}
	registrar := &hub.Registrar{Dirs: dirs, Replicas: options.Replicas, Evict: func([]hub.Key) {}, Logf: logger.Printf}
	public, own := cluster, cluster
	if public.Credentials = ""; len(public.Servers) == 0 {
		certificate, pin, err := ledger.Certificate()
		if err != nil {
			return err
		}
		door := &door{dirs: dirs, inside: map[uint64]hub.Key{}}
		if err = start(dirs, options.Listen, certificate, door, logger); err != nil {
			return err
		}
		defer door.server.WaitForShutdown()
		defer door.server.Shutdown()
		registrar.Evict, registrar.Replicas = door.evict, 1
		public, own = hub.Access{Pin: pin}, hub.Access{Pin: pin}
		public.Servers, own.Servers = addresses(options, door.server.Addr().(*net.TCPAddr))
	}
	if _, err := hub.EditLedger(dirs, func(l *hub.Ledger) error { l.Public, l.Own = public, own; return nil }); err != nil {
		return err
	}
	registrar.Ready = func() { logger.Printf("the hub is ready, and its invites name %s", public) }
	return registrar.Run(ctx)
}

// addresses says where other machines find the server, and where this one does.
func addresses(options hub.ServeOptions, bound *net.TCPAddr) (public, own []string) {
	port := strconv.Itoa(bound.Port)
	publicHost, _, _ := net.SplitHostPort(options.Listen) // start has checked it.
	ownHost := bound.IP.String()
	if bound.IP.IsUnspecified() {
		publicHost, _ = os.Hostname()
		ownHost = "127.0.0.1"
	}
	advertised := cmp.Or(options.Advertise, publicHost)
	if _, _, err := net.SplitHostPort(advertised); err != nil {
		advertised = net.JoinHostPort(advertised, port)
	}
	return []string{advertised}, []string{net.JoinHostPort(ownHost, port)}
}

func start(dirs paths.Dirs, listen string, certificate tls.Certificate, door *door, logger *log.Logger) error {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	host, _, _ := net.SplitHostPort(listen)
	server, err := nats.NewServer(&nats.Options{
		ServerName: "wakerelay-hub", Host: host, Port: cmp.Or(address.Port, nats.RANDOM_PORT), NoSigs: true,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13},
		TLSHandshakeFirst: true, TLSTimeout: 5, AuthTimeout: 5,
		CustomClientAuthentication: door, AlwaysEnableNonce: true,
		PingInterval: 10 * time.Second, MaxPingsOut: 3, MaxSubs: 10_000,
		// By default JetStream acknowledges a message before the disk has it.
		JetStream: true, StoreDir: dirs.Hub(), SyncAlways: true, JetStreamMaxStore: 2 << 30, JetStreamMaxMemory: 64 << 20,
	})
	if err != nil {
		return err
	}
	door.server = server
	problems := &serverLog{Logger: logger, fatal: make(chan error, 1)}
	server.SetLogger(problems, false, false)
	server.Start()
	select {
	case err = <-problems.fatal:
	default:
		if server.ReadyForConnections(time.Minute) {
			return nil
		}
		err = errors.New("the NATS server does not start")
	}
	server.Shutdown()
	return err
}

// serverLog passes on the NATS server's warnings and errors.
type serverLog struct {
	*log.Logger
	fatal chan error
}

func (l *serverLog) Warnf(format string, args ...any) {
	// NATS warns of this at every start, but it is how all of our clients connect.
	if !strings.Contains(format, "TLS Handshake First") {
		l.Print(plain.Line(fmt.Sprintf(format, args...)))
	}
}
func (l *serverLog) Errorf(format string, args ...any) { l.Warnf(format, args...) }
func (*serverLog) Noticef(string, ...any)              {}
func (*serverLog) Debugf(string, ...any)               {}
func (*serverLog) Tracef(string, ...any)               {}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
