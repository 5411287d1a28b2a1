package hub_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestOnlyAnOperatorsSignatureRunsACommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm, barn, insider := w.join("desk", true), w.join("farm", false), w.join("barn", false), w.insider()
	runs := w.serve(farm, nil)
	lease := must(desk.conn.Order(farm.Member, hub.Order{})).Lease
	for from, seed := range map[string]hub.Seed{"barn": barn.Seed, "desk": barn.Seed} {
		subject := hub.CommandTo("farm", from)
		w.check(insider.conn.Raw().PublishRequest(subject, hub.InboxOf(from)+".x", must(hub.Seal(seed, subject, hub.Order{Lease: lease, Command: &anyCommand}))))
	}
	w.check(insider.conn.Raw().Flush())
	// The owner takes orders in turn, so those have been seen, and the lease would be used up if one had counted.
	if result := must(desk.conn.Order(farm.Member, hub.Order{Lease: lease, Command: &anyCommand})).Result; string(result.Response) != `"desk"` || runs.Load() != 1 {
		t.Errorf("%d commands ran, and the operator's gave %+v", runs.Load(), result)
	}
}

func TestACommandCannotBeReplayed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm, insider := w.join("desk", true), w.join("farm", false), w.insider().conn.Raw()
	runs, overheard := w.serve(farm, nil), must(insider.SubscribeSync(hub.CommandTo("farm", "desk")))
	w.check(insider.Flush())
	must(desk.conn.Command(t.Context(), farm.Member, anyCommand))
	must(overheard.NextMsg(testrig.Patience))
	command := must(overheard.NextMsg(testrig.Patience))
	replies := must(insider.SubscribeSync(hub.InboxOf("desk") + ".replay"))
	w.check(insider.PublishRequest(command.Subject, replies.Subject, command.Data))
	receipt := must(hub.Unseal[hub.Receipt](farm.Key, hub.InboxOf("desk"), must(replies.NextMsg(testrig.Patience)).Data))
	if !strings.Contains(receipt.Result.Error, "second time") || runs.Load() != 1 {
		t.Errorf("it ran %d times, and the replay gave %+v", runs.Load(), receipt.Result)
	}
}

func TestALeaseIsVoidLateAfterARestartAndForAnyoneElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, laptop, farm := w.join("desk", true), w.join("laptop", true), w.join("farm", false)
	runs := w.serve(farm, nil)
	refuses := func(when string, operator member, lease string) {
		if result := must(operator.conn.Order(farm.Member, hub.Order{Lease: lease, Command: &anyCommand})).Result; result.Error == "" || runs.Load() != 0 {
			t.Errorf("%s, the command ran: %+v", when, result)
		}
	}
	lease := must(desk.conn.Order(farm.Member, hub.Order{})).Lease
	refuses("under another operator's lease", laptop, lease)
	time.Sleep(hub.LeaseTime)
	refuses("after the deadline", desk, lease)

	lease = must(desk.conn.Order(farm.Member, hub.Order{})).Lease
	farm.conn.Close()
	runs = w.serve(w.connect(farm.Membership), nil)
	refuses("after a restart", desk, lease)
}

func TestACommandOutlastsItsLeaseOnlyWhileTheOperatorWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desk, farm := w.join("desk", true), w.join("farm", false)
	outlasted, stopped := make(chan bool), make(chan struct{})
	w.serve(farm, func(ctx context.Context) {
		outlasted <- hub.Pause(ctx, hub.LeaseTime+time.Second)
		<-ctx.Done()
		close(stopped)
	})
	go func() {
		if !<-outlasted {
			t.Error("the command was stopped while its operator waited")
		}
		desk.conn.Close()
	}()
	if _, err := desk.conn.Command(t.Context(), farm.Member, anyCommand); !errors.Is(err, fleet.ErrUnconfirmed) {
		t.Errorf("got %v", err)
	}
	select {
	case <-stopped:
	default:
		t.Error("the operator has given up, and the owner could still begin to type")
	}
}
