package server

import (
	"maps"
	"slices"
	"sync"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// door decides who may connect. It reads the ledger each time, so a change there holds from the moment that it is stored.
type door struct {
	dirs   paths.Dirs
	server *nats.Server

	// mutex keeps a connection from slipping in between a reading of the ledger and an eviction.
	mutex  sync.Mutex
	inside map[uint64]hub.Key
}

// Check implements nats.Authentication.
func (d *door) Check(client nats.ClientAuthentication) bool {
	key := hub.Key(client.GetOpts().Nkey)
	if len(client.GetNonce()) == 0 || !key.Signed(client.GetNonce(), client.GetOpts().Sig) {
		return false
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	ledger, err := hub.ReadLedger(d.dirs)
	limits, admitted := ledger.Admits(key)
	if err != nil || !admitted {
		return false
	}
	user := &nats.User{}
	if limits != nil {
		user.Permissions = Permissions(*limits)
	}
	client.RegisterUser(user)
	maps.DeleteFunc(d.inside, func(id uint64, _ hub.Key) bool { return d.server.GetClient(id) == nil })
	d.inside[client.GetID()] = key
	return true
}

// Permissions are a connection's limits as a NATS server takes them.
func Permissions(limits hub.Permissions) *nats.Permissions {
	return &nats.Permissions{
		Publish: &nats.SubjectPermission{Allow: limits.Publish}, Subscribe: &nats.SubjectPermission{Allow: limits.Subscribe},
		Response: &nats.ResponsePermission{MaxMsgs: 1, Expires: time.Minute},
	}
}

// evict is the registrar's Evict.
func (d *door) evict(spared []hub.Key) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	ledger, err := hub.ReadLedger(d.dirs)
	for id, key := range d.inside {
		if _, admitted := ledger.Admits(key); err == nil && !admitted && !slices.Contains(spared, key) {
			_ = d.server.DisconnectClientByID(id) // It may have gone already.
			delete(d.inside, id)
		}
	}
}
