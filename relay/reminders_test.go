package relay

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/wake"
)

const nagging = "person repeat_every = \"1m\"\nboss"

func TestRemindersSurviveARestartAndStopAtAnAnswer(t *testing.T) {
	simulate(t, nagging, func(h *harness) {
		var keys []string
		h.answerWith(func(_ context.Context, destination string, m delivery.Message) delivery.Result {
			if destination == "person" {
				keys = append(keys, m.Wake.DeliveryKey())
			}
			return delivery.Result{Outcome: delivery.Done}
		})
		id := h.asks("a")
		h.after(90 * time.Second)
		h.restart()
		h.after(time.Minute)
		h.usesTool("a", id)
		h.after(10 * time.Minute)
		_, times := h.take("person")
		if !slices.Equal(times, []time.Duration{0, time.Minute, 2 * time.Minute}) || !slices.Equal(keys, []string{id, id + "-1", id + "-2"}) {
			t.Errorf("at %v, with the keys %q", times, keys)
		}
		h.expect("boss", "permission_prompt")
		if d := h.record(id).Deliveries[1]; d.State != fleet.Sent || d.Detail != "reminder 2" {
			t.Errorf("%+v", d)
		}
	})
}

func TestWhatStopsReminders(t *testing.T) {
	for name, stop := range map[string]func(h *harness, id string){
		"an ack": func(h *harness, id string) {
			h.check(h.actor.Ack(h.t.Context(), control.AckRequest{ID: id, By: "cli"}))
		},
		"a new prompt":      func(h *harness, _ string) { h.isPrompted("a") },
		"a mute":            func(h *harness, _ string) { h.mute(control.MuteRequest{}) },
		"a mute for people": func(h *harness, _ string) { h.mute(control.MuteRequest{People: true}) },
		"the config":        func(h *harness, _ string) { h.configure("person"); h.intake.Drain() },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, nagging+"\n[quiet] same_text = \"1h\"", func(h *harness) {
				id := h.finishes("a", "done")
				h.after(61 * time.Second)
				h.idles("a")
				h.take("person")
				h.after(time.Minute)
				h.expect("person", "done")
				stop(h, id)
				h.after(10 * time.Minute)
				h.expect("person", "")
			})
		})
	}
}

func TestAWakeThatQuietHoursHeldIsRepeatedAfterThem(t *testing.T) {
	simulate(t, nagging, func(h *harness) {
		h.configure(nagging + "\n[quiet] hours = \"" + time.Now().Format("15:04") + "-" + time.Now().Add(time.Hour).Format("15:04") + "\"")
		h.finishes("a", "done")
		h.after(time.Hour - time.Second)
		h.expect("person", "")
		h.after(time.Minute)
		h.expect("person", "done")
	})
}

func TestAReminderThatFailsHoldsUpNoLaterWake(t *testing.T) {
	simulate(t, "boss repeat_every = \"1m\"", func(h *harness) {
		h.answerWith(func(_ context.Context, _ string, m delivery.Message) delivery.Result {
			if m.Wake.Reminder > 0 {
				return delivery.Result{Outcome: delivery.Again, Detail: "busy"}
			}
			return delivery.Result{Outcome: delivery.Done}
		})
		first := h.finishes("a", "1")
		h.after(61 * time.Second)
		h.finishes("a", "2")
		h.expect("boss", "1 1 2")
		h.expectDelivery(first, fleet.Sent, "")
		h.after(time.Minute)
		h.expect("boss", "2")
	})
}

func TestNobodyIsRemindedOfWhatRecoveryHasInHand(t *testing.T) {
	simulate(t, nagging+"\n[recovery] after_limit = true", func(h *harness) {
		h.fails("a", wake.StatusLimitReached, time.Hour)
		h.after(30 * time.Minute)
		h.expect("person", "api_error")
	})
}
