package relay

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
)

var down = delivery.Result{Outcome: delivery.Again, Detail: "503"}

func TestBackoffThenBreakerThenGiveUpThenRetry(t *testing.T) {
	simulate(t, `boss give_up_after = "10m"`, func(h *harness) {
		h.always(down)
		first, second := h.finishes("a", "1"), h.finishes("a", "2")
		h.after(40 * time.Second)
		h.restart()
		h.after(9 * time.Minute)
		texts, times := h.take("boss")
		if strings.Contains(texts, "2") {
			t.Errorf("the second wake passed the first: %s", texts)
		}
		for i, least := range []time.Duration{1, 2, 4, 8, 30, 30, 30} {
			if gap, least := times[i+1]-times[i], least*time.Second; gap < least-time.Millisecond || gap > least*5/4 {
				t.Errorf("wait %d was %s, want %s and up to a quarter more", i+1, gap, least)
			}
		}
		h.expectDelivery(first, fleet.Pending, "503")
		h.after(time.Minute)
		h.expectDelivery(first, fleet.Failed, "gave up after 10m0s: 503")
		h.expectDelivery(second, fleet.Failed, "gave up")

		h.take("boss")
		h.always(delivery.Result{Outcome: delivery.Done})
		if count, err := h.outbox.Retry(h.t.Context(), control.RetryRequest{}); count != 2 || err != nil {
			t.Errorf("retry = %d, %v", count, err)
		}
		h.after(0)
		h.expect("boss", "1 2")
	})
}

func TestBreakerProbesWithOneAndClosesAfterTwo(t *testing.T) {
	simulate(t, "boss concurrency = 4", func(h *harness) {
		h.always(down)
		for i := range 8 {
			h.finishes(fmt.Sprint("agent", i), "x")
		}
		h.expect("boss", "x x x x x")
		h.restart()
		h.after(29 * time.Second)
		h.expect("boss", "")
		h.after(time.Second)
		h.expect("boss", "x")

		h.answerWith(func(context.Context, string, delivery.Message) delivery.Result {
			time.Sleep(time.Second)
			return delivery.Result{Outcome: delivery.Done}
		})
		h.after(time.Minute)
		if _, times := h.take("boss"); fmt.Sprint(times) != "[1m0s 1m1s 1m2s 1m2s 1m2s 1m2s 1m3s 1m3s]" {
			t.Errorf("attempts at %v", times)
		}
	})
}

func TestNobodyHoldsUpAnother(t *testing.T) {
	simulate(t, "boss\nhung", func(h *harness) {
		h.answerWith(func(ctx context.Context, destination string, m delivery.Message) delivery.Result {
			switch {
			case destination == "hung":
				<-ctx.Done()
				return down
			case m.Wake.Response == "poison":
				return down
			}
			time.Sleep(time.Second)
			return delivery.Result{Outcome: delivery.Done}
		})
		h.finishes("poisoned", "poison")
		h.after(20 * time.Second)
		h.expect("boss", "poison poison poison poison poison")
		for _, response := range []string{"a1", "a2", "a3", "b1", "b2"} {
			h.finishes(response[:1], response)
		}
		h.after(5 * time.Second)
		h.expect("boss", "a1 b1 a2 b2 a3")
	})
}

func TestRetryAfterPausesTheDestinationAndARefusalIsFinal(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.always(delivery.Result{Outcome: delivery.Again, RetryAfter: 90 * time.Second})
		h.finishes("a", "1")
		h.always(delivery.Result{Outcome: delivery.Refused, Detail: "404"})
		id := h.finishes("b", "2")
		h.restart()
		h.after(89 * time.Second)
		h.expect("boss", "1")
		h.after(time.Hour)
		h.expect("boss", "1 2")
		h.expectDelivery(id, fleet.Failed, "404")
	})
}

func TestRateLimitDelaysForOrchestratorsAndMergesForPeople(t *testing.T) {
	simulate(t, "boss rate_limit = 2\nperson rate_limit = 2", func(h *harness) {
		for i := range 5 {
			h.finishes("a", fmt.Sprint(i))
		}
		h.asks("b")
		h.restart()
		h.after(59 * time.Second)
		h.expect("boss", "0 1")
		h.expect("person", "0 1")
		h.after(time.Second)
		h.expect("boss", "2 permission_prompt")
		h.expect("person", "2+3+4 permission_prompt")
		h.after(time.Minute)
		h.expect("boss", "3 4")
	})
}

func TestAfterAnOutageAPersonGetsOneDigest(t *testing.T) {
	simulate(t, "person", func(h *harness) {
		h.always(down)
		for i := range 100 {
			h.finishes(fmt.Sprint("agent", i%7), fmt.Sprint(i))
			h.after(time.Minute)
		}
		h.take("person")
		h.always(delivery.Result{Outcome: delivery.Done})
		h.after(time.Hour)
		if texts, times := h.take("person"); len(times) != 1 || !strings.HasPrefix(texts, "0+1+2+") || strings.Count(texts, "+") != 99 {
			t.Errorf("got %s", texts)
		}
	})
}

func TestAHaltKeepsWakesUntilTheConfigChanges(t *testing.T) {
	simulate(t, "person", func(h *harness) {
		h.always(delivery.Result{Outcome: delivery.Refused, Halt: true, Detail: "bad token"})
		h.finishes("a", "1")
		h.always(delivery.Result{Outcome: delivery.Done})
		id := h.finishes("a", "2")
		h.restart()
		h.after(time.Minute)
		h.expectDelivery(id, fleet.Pending, "")
		h.configure("person timeout = \"5s\"")
		h.finishes("a", "3")
		h.expect("person", "1 2 3")
	})
}

func TestWaitingIsNoFailure(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.always(delivery.Result{Outcome: delivery.Waiting, Detail: "no secret"})
		id := h.finishes("a", "1")
		h.after(10 * time.Minute)
		h.expectDelivery(id, fleet.Pending, "no secret")
		h.always(delivery.Result{Outcome: delivery.Done})
		h.after(3 * time.Second)
		if d := h.record(id).Deliveries[0]; d.State != fleet.Sent || d.Attempts != 1 {
			t.Errorf("%+v", d)
		}
	})
}

func TestAPanicFailsOneDeliveryOnly(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.answerWith(func(context.Context, string, delivery.Message) delivery.Result { panic("oops") })
		h.expectDelivery(h.finishes("a", "1"), fleet.Failed, "a fault in wakerelay")
		h.always(delivery.Result{Outcome: delivery.Done})
		h.expectDelivery(h.finishes("a", "2"), fleet.Sent, "")
	})
}

func TestABrokenConfigLosesNothing(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.breakConfig()
		h.finishes("a", "by the last good config")
		h.expect("boss", "by the last good config")
		h.restart()
		h.finishes("a", "late")
		h.usesTool("a", h.asks("a"))
		h.configure("boss")
		h.finishes("a", "next")
		h.expect("boss", "late next")
	})
}

func TestWakesWaitForADestinationThatLeftTheConfig(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.always(down)
		id := h.finishes("a", "1")
		h.configure("other")
		h.intake.Drain()
		h.after(23 * time.Hour)
		h.expectDelivery(id, fleet.Pending, "503")
		h.after(3 * time.Hour)
		h.expectDelivery(id, fleet.Failed, "no longer in the config")
	})
}

func TestRetentionNeverDropsWhatIsUndeliveredOrOpen(t *testing.T) {
	simulate(t, "[relay] max_wakes = 3; retention = \"2h\"\nboss", func(h *harness) {
		delivered, open := h.finishes("a", "1"), h.asks("b")
		h.always(delivery.Result{Outcome: delivery.Refused})
		failed := h.finishes("a", "2")
		noise := []string{h.usesTool("a"), h.usesTool("a"), h.usesTool("a"), h.usesTool("a")}
		kept := func() (flags []bool) {
			h.View(func() {
				for _, id := range append([]string{delivered, open, failed}, noise...) {
					flags = append(flags, h.Journal.Has(id))
				}
			})
			return flags
		}
		for _, want := range []string{"[false true true false true true true]", "[false true true false false false false]"} {
			h.after(intake.WatchInterval)
			if got := fmt.Sprint(kept()); got != want {
				t.Errorf("kept %s, want %s", got, want)
			}
			h.after(4 * time.Hour)
		}
	})
}

func TestAPauseThatAServiceAskedForCanBeLifted(t *testing.T) {
	for name, lift := range map[string]func(*harness) error{
		"retry": func(h *harness) error { _, err := h.outbox.Retry(h.t.Context(), control.RetryRequest{}); return err },
		"a passed test": func(h *harness) error {
			_, err := h.test(h.t.Context(), control.TestRequest{Destination: "boss"})
			return err
		},
		"a change to its table": func(h *harness) error { h.configure(`boss timeout = "5s"`); h.intake.Drain(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "boss", func(h *harness) {
				h.always(delivery.Result{Outcome: delivery.Again, RetryAfter: 24 * time.Hour})
				id := h.finishes("a", "1")
				h.always(delivery.Result{Outcome: delivery.Done})
				h.configure("boss\nother") // Another destination's table lifts nothing.
				h.restart()
				h.after(time.Hour)
				h.expectDelivery(id, fleet.Pending, "")
				h.check(lift(h))
				h.after(0)
				h.expectDelivery(id, fleet.Sent, "")
			})
		})
	}
}

func TestATestOutlastsItsDestination(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.answerWith(func(context.Context, string, delivery.Message) delivery.Result {
			h.configure("other")
			h.intake.Drain()
			time.Sleep(time.Second)
			if h.closed.Load() > 0 {
				panic("the destination was closed while it was in use")
			}
			return delivery.Result{Outcome: delivery.Done}
		})
		if tested, err := h.test(h.t.Context(), control.TestRequest{}); err != nil || tested[0].State != fleet.Sent {
			t.Errorf("%+v, %v", tested, err)
		}
	})
}
