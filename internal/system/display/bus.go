package display

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"
)

// ErrNoBus marks an environment that leads to no running session bus.
var ErrNoBus = errors.New("no D-Bus session")

// BusAddresses are the local sockets on which the session bus may be. The second serves a pane that outlived a login.
func (e Env) BusAddresses() []string {
	var addresses []string
	for address := range strings.SplitSeq(e["DBUS_SESSION_BUS_ADDRESS"], ";") {
		if strings.HasPrefix(address, "unix:") {
			addresses = append(addresses, address)
		}
	}
	if dir := e["XDG_RUNTIME_DIR"]; dir != "" {
		addresses = append(addresses, "unix:path="+dbus.EscapeBusAddressValue(filepath.Join(dir, "bus")))
	}
	return addresses
}

// SessionBus connects to a bus that already runs; it never starts one. ctx bounds only the connecting.
func (e Env) SessionBus(ctx context.Context, options ...dbus.ConnOption) (*dbus.Conn, error) {
	for _, address := range e.BusAddresses() {
		bus, err := dbus.Dial(address, options...)
		if err != nil {
			continue
		}
		keep := context.AfterFunc(ctx, func() { _ = bus.Close() })
		if err = bus.Auth(nil); err == nil {
			err = bus.Hello()
		}
		if keep() && err == nil {
			return bus, nil
		}
		_ = bus.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, ErrNoBus
}
