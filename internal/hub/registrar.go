package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// Registrar is the hub's own work, beside a NATS server's: it lets hosts join and leave, signs the roster, and keeps the stream in being.
type Registrar struct {
	Dirs paths.Dirs
	// Replicas is how many servers keep the stream.
	Replicas int
	// Evict ends the connections whose keys are no longer valid, except those of the spared keys.
	Evict func(spared []Key)
	// Ready is called once, when hosts can join.
	Ready func()
	Logf  func(format string, args ...any)

	// mutex guards the fields below, and lets one roster be published at a time.
	mutex     sync.Mutex
	sightings map[string]Sighting
	roster    Roster
	// spared are the keys of hosts that have just joined or left. They are void, but their holders have yet to read the ruling.
	spared []Key
}

// The stream is a buffer between journals, so these limits lose nothing that a host's journal still has.
const (
	streamAge   = 7 * 24 * time.Hour
	streamBytes = 1 << 30
)

// Run works until ctx ends, through one connection after another. It fails only if the first one does.
func (r *Registrar) Run(ctx context.Context) error {
	r.sightings = map[string]Sighting{}
	for ready := false; ctx.Err() == nil; Pause(ctx, time.Second) {
		err := r.work(ctx, func() {
			if !ready {
				ready = true
				r.Ready()
			}
		})
		if ctx.Err() == nil && !ready {
			return err
		} else if ctx.Err() == nil {
			r.Logf("%v", err)
		}
	}
	return nil
}

func (r *Registrar) work(ctx context.Context, working func()) error {
	ledger, err := ReadLedger(r.Dirs)
	if err != nil {
		return err
	}
	c, err := connect(ctx, ledger.Own, registrarName, ledger.Seed)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := errors.Join(
		c.listen(c.Alive, petitionOf("*"), func(message *nats.Msg) { r.hear(c, message) }),
		c.listen(c.Alive, beaconOf("*"), r.see),
	); err != nil {
		return err
	}
	for {
		if err := r.keepStream(c); err != nil {
			return err
		}
		if err := r.publishRoster(c); err != nil {
			return err
		}
		if working(); !Pause(c.Alive, BeaconInterval) {
			return errors.New("the connection to the NATS server was lost")
		}
	}
}

// keepStream makes the stream if it is missing. One that exists keeps its limits, which a cluster's administrator may have set.
func (r *Registrar) keepStream(c *Conn) error {
	_, err := c.jetStream.Stream(c.Alive, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = c.jetStream.CreateStream(c.Alive, jetstream.StreamConfig{
			Name: Stream, Subjects: []string{newsOf("*"), rosterOfAll, rosterOfOperators}, Replicas: r.Replicas,
			MaxAge: streamAge, MaxBytes: streamBytes, MaxMsgSize: 1 << 20, AllowDirect: true, DenyDelete: true, DenyPurge: true,
		})
	}
	if err != nil {
		return fmt.Errorf("making the stream %s: %w", Stream, err)
	}
	return nil
}

// publishRoster puts the ledger in force: it evicts whoever is not in it, and makes the stream's last rosters the ledger's.
func (r *Registrar) publishRoster(c *Conn) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ledger, err := ReadLedger(r.Dirs)
	if err != nil {
		return err
	}
	r.roster = ledger.Roster
	r.Evict(r.spared)
	for subject, roster := range map[string]Roster{rosterOfAll: ledger.Roster, rosterOfOperators: ledger.operators()} {
		message, sealErr := seal(ledger.Seed, subject, roster)
		last, err := c.last(subject)
		if err = errors.Join(sealErr, err); err == nil && !bytes.Equal(last, message) {
			_, err = c.jetStream.Publish(c.Alive, subject, message)
		}
		if err != nil {
			return fmt.Errorf("publishing the roster: %w", err)
		}
	}
	return nil
}

func (r *Registrar) see(message *nats.Msg) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	name := senderOf(message.Subject)
	if beacon, err := unseal[Beacon](r.roster.Member(name).Key, message.Subject, message.Data); err == nil {
		r.sightings[name] = r.sightings[name].With(beacon, beacon.Shared)
	}
}

func (r *Registrar) hear(c *Conn, message *nats.Msg) {
	name := senderOf(message.Subject)
	if !repliesTo(message, name) {
		return
	}
	verdict, err := r.decide(c, name, message)
	if err != nil {
		verdict.Refusal = err.Error()
	}
	if reply, err := seal(c.seed, inboxOf(name), verdict); err == nil {
		_ = message.Respond(reply) // The petitioner gives up by itself.
	}
}

func (r *Registrar) decide(c *Conn, name string, message *nats.Msg) (verdict ruling, err error) {
	if name == registrarName {
		p, err := unseal[petition](c.seed.Key(), message.Subject, message.Data)
		if err != nil {
			return verdict, err
		}
		err = r.publishRoster(c)
		return ruling{ID: p.ID, Hosts: r.hosts()}, err
	}
	p, joined, err := r.grant(name, message)
	if err != nil {
		return verdict, err
	}
	verdict.Member = joined
	verdict.ID = p.ID
	r.Logf("%s: %s", p.Kind, name)
	if err := r.publishRoster(c); err != nil {
		r.Logf("%v", err) // The ledger has the change, and the next round publishes it.
	}
	return verdict, nil
}

// grant carries out a petition to join or to leave.
func (r *Registrar) grant(name string, message *nats.Msg) (p petition, joined Member, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var voided Key
	if _, err = EditLedger(r.Dirs, func(l *Ledger) error {
		voided = cmp.Or(l.Member(name).Key, l.invite(name).Key)
		p, joined, err = l.grant(name, message)
		return err
	}); err == nil {
		r.spared = append(r.spared, voided)
		time.AfterFunc(BeaconInterval, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.spared = r.spared[1:]
		})
	}
	return p, joined, err
}

func (l *Ledger) grant(name string, message *nats.Msg) (p petition, joined Member, err error) {
	if p, err = unseal[petition](l.Member(name).Key, message.Subject, message.Data); err == nil && p.Kind == toLeave {
		l.remove(name)
		return p, joined, nil
	}
	open := l.invite(name)
	if p, err = unseal[petition](open.Key, message.Subject, message.Data); err != nil || p.Kind != toJoin {
		return p, joined, errInviteVoid
	}
	if _, taken := l.Admits(p.Key); taken || !nkeys.IsValidPublicUserKey(string(p.Key)) {
		return p, joined, errors.New("a host needs a key of its own")
	}
	joined = Member{Name: name, Key: p.Key, Operator: open.Operator, Joined: time.Now().UTC()}
	l.remove(name)
	l.Members = append(l.Members, joined)
	return p, joined, nil
}

func (r *Registrar) hosts() (hosts []fleet.Host) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, member := range r.roster.Members {
		hosts = append(hosts, r.sightings[member.Name].Describe(member))
	}
	return hosts
}
