package hub

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// Owner is a host's side of the commands for its agents, for as long as one connection lasts.
type Owner struct {
	// Operator finds an operator in the present roster. It is zero for anyone else.
	Operator func(name string) Member
	// ReportOnly refuses every command.
	ReportOnly bool
	// Run carries out a command. It must begin nothing once ctx has ended.
	Run    func(ctx context.Context, operator string, command Command) Result
	Refill func(after int64)

	mutex  sync.Mutex
	leases map[string]lease
}

type lease struct {
	holder Key
	made   time.Time
	// job is nil until a command has come.
	job *job
}

// left reads both of the machine's clocks, because the monotonic one stands still while a laptop sleeps.
func (l lease) left() time.Duration {
	return LeaseTime - max(time.Since(l.made), time.Now().Round(0).Sub(l.made))
}

// job is a command that has begun.
type job struct {
	deadline *time.Timer
	done     chan struct{}
	result   Result
}

// Serve takes orders until the connection ends.
func (o *Owner) Serve(c *Conn) error {
	o.leases = map[string]lease{}
	return c.listen(c.Alive, commandTo(c.name, "*"), func(message *nats.Msg) {
		operator := o.Operator(senderOf(message.Subject))
		given, err := unseal[order](operator.Key, message.Subject, message.Data)
		if err != nil || !repliesTo(message, operator.Name) {
			return
		}
		go func() {
			r := o.take(c.Alive, operator, given)
			r.ID = given.ID
			if reply, err := seal(c.seed, inboxOf(operator.Name), r); err == nil {
				_ = message.Respond(reply) // The operator gives up by itself.
			}
		}()
	})
}

func refuse(why string, kind error) receipt {
	return receipt{Result: new(Failure(remoteError{why, kind}))}
}

func (o *Owner) take(alive context.Context, operator Member, given order) receipt {
	switch {
	case given.Refill != nil:
		o.Refill(*given.Refill)
		return receipt{Result: &Result{}}
	case o.ReportOnly:
		return refuse("this host has joined as report-only, and refuses all commands", nil)
	case given.Lease == "":
		return o.grant(lease{holder: operator.Key})
	}
	held, valid := o.redeem(given.Lease, operator.Key)
	switch {
	case !valid && given.Command == nil:
		return refuse("the link was too slow, so the command was stopped; it may have begun", fleet.ErrInterrupted)
	case !valid || (held.job == nil) == (given.Command == nil):
		return refuse("the command came too late, or for a second time, and was not run", ErrNotRun)
	case held.job == nil:
		held.job = o.begin(alive, operator.Name, *given.Command, held.left())
	default:
		held.job.deadline.Reset(held.left())
	}
	select {
	case <-held.job.done:
		return receipt{Result: &held.job.result}
	case <-time.After(LeaseTime / 10):
		return o.grant(held)
	}
}

func (o *Owner) begin(alive context.Context, operator string, command Command, left time.Duration) *job {
	ctx, cancel := context.WithCancel(alive)
	j := &job{deadline: time.AfterFunc(left, cancel), done: make(chan struct{})}
	go func() {
		defer cancel()
		j.result = o.Run(ctx, operator, command)
		close(j.done)
	}()
	return j
}

func (o *Owner) grant(l lease) receipt {
	const most = 10_000
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.leases, func(_ string, old lease) bool { return old.left() <= 0 })
	if l.job == nil && len(o.leases) >= most {
		return refuse("too many commands at once", ErrNotRun)
	}
	word := rand.Text()
	l.made = time.Now()
	o.leases[word] = l
	return receipt{Lease: word}
}

func (o *Owner) redeem(word string, holder Key) (_ lease, valid bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	held := o.leases[word]
	if held.holder != holder {
		return lease{}, false
	}
	delete(o.leases, word)
	return held, held.left() > 0
}
