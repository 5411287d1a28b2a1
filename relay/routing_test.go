package relay

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
	"github.com/wakerelay/wakerelay/wake"
)

const ladder = "boss\nperson-desk after = \"1m\"\nperson-sms after = \"5m\""

func TestEscalationSurvivesARestartAndStopsAtAnAnswer(t *testing.T) {
	simulate(t, ladder, func(h *harness) {
		id := h.asks("a")
		h.expect("boss", "permission_prompt")
		h.after(59 * time.Second)
		h.restart()
		h.expect("person-desk", "")
		h.after(time.Second)
		h.expect("person-desk", "permission_prompt")
		h.usesTool("a", id)
		h.after(10 * time.Minute)
		h.expect("person-sms", "")
		if d := h.record(id).Deliveries[2]; d.State != fleet.Withdrawn || d.Detail != "dealt with by the keyboard (answered)" {
			t.Errorf("%+v", d)
		}
	})
}

func TestANewPromptOrAnAckEndsEscalationWithTheIdleNotice(t *testing.T) {
	simulate(t, ladder, func(h *harness) {
		h.finishes("prompted", "1")
		early, late := h.finishes("early", "2"), h.finishes("late", "3")
		h.finishes("forgotten", "4")
		h.isPrompted("prompted")
		h.check(h.actor.Ack(h.t.Context(), control.AckRequest{ID: early, By: "cli"}))
		h.after(time.Minute)
		for _, agent := range []string{"early", "late"} {
			h.idles(agent)
		}
		h.check(h.actor.Ack(h.t.Context(), control.AckRequest{ID: late, By: "cli"}))
		h.after(10 * time.Minute)
		h.expect("boss", "1 2 3 4")
		h.expect("person-desk", "3 4")
		h.expect("person-sms", "4")
	})
}

func TestWhatStartsTheRelayCanStillCancelAnOverdueEscalation(t *testing.T) {
	simulate(t, ladder, func(h *harness) {
		acked := h.finishes("a", "1")
		h.finishes("b", "2")
		h.emit("c", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerSessionEnd, State: wake.StateTerminated, Message: string(spool.Exited)}})
		h.shutDown()
		h.after(time.Hour)
		h.boot()
		h.check(h.actor.Ack(h.t.Context(), control.AckRequest{ID: acked}))
		h.after(time.Second)
		h.expect("person-sms", "2")
	})
}

func TestRetryDoesNotEscalateWhatHasBeenDealtWith(t *testing.T) {
	simulate(t, `person after = "1m"`, func(h *harness) {
		h.always(delivery.Result{Outcome: delivery.Refused})
		id := h.finishes("a", "1")
		h.after(time.Minute)
		h.isPrompted("a")
		_, err := h.outbox.Retry(h.t.Context(), control.RetryRequest{})
		h.check(err)
		h.expectDelivery(id, fleet.Withdrawn, "dealt with")
	})
}

func TestAnAgentThatItsHookCouldNotNameStillFitsItsFilter(t *testing.T) {
	const config = "[[agents]] agent_id = \"warden\"; tmux_session_name = \"w-*\"\nboss agents = [\"warden\"]"
	simulate(t, config, func(h *harness) {
		unnamed := func(response string) {
			h.emit("w-1", spool.Event{Wake: wake.Wake{Session: wake.Session{TmuxSessionName: "w-1"}, Trigger: wake.TriggerResponseComplete, Response: response}})
		}
		h.breakConfig()
		unnamed("1")
		h.restart()
		unnamed("2")
		h.configure(config)
		unnamed("3")
		h.expect("boss", "1 2 3")
	})
}

func TestOnlyAnAnsweredPromptIsWithdrawnFromABacklog(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.answerWith(func(context.Context, string, delivery.Message) delivery.Result {
			time.Sleep(time.Minute)
			return delivery.Result{Outcome: delivery.Done}
		})
		h.finishes("a", "1")
		h.finishes("a", "2")
		h.isPrompted("a")
		h.usesTool("a", h.asks("a"))
		h.finishes("a", "3")
		h.after(time.Hour)
		h.expect("boss", "1 2 3")
	})
}

func TestFiltersAndNoise(t *testing.T) {
	const config = `[[agents]] agent_id = "off"; enabled = false
[statuses.task_complete] enabled = false
all
wardens agents = ["ward*"]
tools triggers = ["tool_used"]
asks statuses = ["permission"]
person`
	simulate(t, config, func(h *harness) {
		h.finishes("warden", "1")
		h.finishes("other", "2")
		h.finishes("off", "3")
		h.usesTool("other")
		h.asks("other")
		h.emit("other", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerPreCompact, Status: wake.StatusCompacting}})
		_, err := h.outbox.Notify(h.t.Context(), control.NotifyRequest{Text: "Lunch", Agent: "warden"})
		h.check(err)
		h.after(0)
		h.expect("all", "1 2 permission_prompt pre_compact")
		h.expect("wardens", "1")
		h.expect("tools", "tool_used")
		h.expect("asks", "permission_prompt")
		h.expect("person", "permission_prompt notice")
	})
}

func TestAStopWhileSubagentsRunIsRoutedOnlyIfNothingFollows(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		held := func(agent string) {
			h.emit(agent, spool.Event{Held: true, Noise: "subagents still run", Wake: wake.Wake{
				Trigger: wake.TriggerResponseComplete, Status: wake.StatusTaskComplete, State: wake.StateWorking, Response: "held-" + agent,
			}})
		}
		held("a")
		held("b")
		h.after(time.Minute)
		h.emit("b", spool.Event{Signal: spool.SignalResumed})
		h.finishes("b", "final")
		h.restart()
		h.after(8 * time.Minute)
		h.expect("boss", "final")
		h.after(time.Minute + intake.WatchInterval)
		h.expect("boss", "held-a")
	})
}

func TestMute(t *testing.T) {
	simulate(t, "boss\nperson", func(h *harness) {
		h.isPrompted("a")
		h.mute(control.MuteRequest{Turns: 2})
		muted := h.finishes("a", "1")
		h.restart()
		h.finishes("a", "2")
		h.after(time.Minute)
		h.idles("a")
		h.finishes("a", "3")
		h.mute(control.MuteRequest{For: time.Minute})
		h.finishes("a", "4")
		h.after(61 * time.Second)
		h.finishes("a", "5")
		h.mute(control.MuteRequest{})
		h.finishes("a", "6")
		h.mute(control.MuteRequest{Off: true})
		h.finishes("a", "7")
		h.expect("boss", "3 5 7")
		h.expect("person", "3 5 7")
		if reason := h.record(muted).NotRouted; reason != "muted" {
			t.Errorf("not routed because %q", reason)
		}
	})
}

func TestOneStalledWakeForEachSilence(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.isPrompted("silent")
		h.finishes("resting", "1")
		prompt := h.asks("asking")
		h.after(14 * time.Minute)
		h.expect("boss", "1 permission_prompt")
		h.after(time.Hour)
		h.restart()
		h.after(time.Hour)
		h.expect("boss", "stalled")
		h.usesTool("silent")
		h.usesTool("asking", prompt)
		h.after(14 * time.Minute)
		h.expect("boss", "")
		h.after(2 * time.Minute)
		h.expect("boss", "stalled stalled")
	})
}

func TestAnAgentIsCarriedAcrossClearByItsPane(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		in := func(paneID, session string, trigger wake.Trigger, state wake.State, cause string) string {
			id := h.emit("warden", spool.Event{
				Origin: spool.Origin{Pane: &pane.Ref{Kind: pane.Tmux, ID: paneID}},
				Wake:   wake.Wake{Session: wake.Session{SessionID: session}, Trigger: trigger, State: state, Message: cause},
			})
			return h.record(id).Wake.Session.Handle
		}
		first := in("%1", "s1", wake.TriggerSessionStart, wake.StateIdle, "startup")
		other := in("%2", "s2", wake.TriggerSessionStart, wake.StateIdle, "startup")
		cleared := in("%1", "s3", wake.TriggerSessionStart, wake.StateIdle, "clear")
		in("%1", "s1", wake.TriggerSessionEnd, wake.StateTerminated, "clear") // overtaken by the start
		in("%2", "s2", wake.TriggerSessionEnd, wake.StateTerminated, "prompt_input_exit")
		if fresh := in("%2", "s4", wake.TriggerSessionStart, wake.StateIdle, "startup"); cleared != first || other == first || fresh == other {
			t.Errorf("handles %s, %s, %s, %s", first, other, cleared, fresh)
		}
		if agent, _ := fleet.Find(h.listed(), first); agent.State != wake.StateIdle || agent.SessionID != "s3" {
			t.Errorf("%+v", agent)
		}
		if _, err := fleet.Find(h.listed(), "warden"); err == nil {
			t.Error("a name that fits two agents was accepted")
		}
	})
}

func TestAPromptThatOutlastsAMuteIsRoutedWhenThatEnds(t *testing.T) {
	for name, end := range map[string]func(*harness){
		"in time":   func(h *harness) { h.restart(); h.after(time.Minute + intake.WatchInterval) },
		"by hand":   func(h *harness) { h.mute(control.MuteRequest{Off: true}) },
		"at a turn": func(h *harness) { h.mute(control.MuteRequest{Turns: 1}); h.finishes("a", "muted") },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "boss\nperson after = \"10m\"", func(h *harness) {
				h.isPrompted("a")
				h.mute(control.MuteRequest{For: time.Minute})
				h.usesTool("a", h.asks("a"))
				acked, open := h.asks("a"), h.asks("a")
				h.check(h.actor.Ack(h.t.Context(), control.AckRequest{ID: acked}))
				h.expect("boss", "")
				end(h)
				h.expect("boss", "permission_prompt")
				h.expectDelivery(open, fleet.Sent, "")
				h.after(time.Hour)
				h.expect("person", "permission_prompt")
			})
		})
	}
}

func TestAnEscalatedTurnIsNotToldAgainByItsIdleNotice(t *testing.T) {
	simulate(t, `person after = "10s"`, func(h *harness) {
		h.finishes("done", "1")
		h.emit("failed", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerAPIError, Status: wake.StatusAPIError, State: wake.StateError}})
		h.after(time.Minute)
		for _, agent := range []string{"done", "failed", "never prompted"} {
			h.idles(agent)
		}
		h.after(time.Hour)
		h.expect("person", "1 api_error idle_prompt")
	})
}

func TestTheRecordSaysWhichFilterDroppedAWake(t *testing.T) {
	simulate(t, "boss\nperson\nwardens agents = [\"Ward*\"]", func(h *harness) {
		h.finishes("warden", "1")
		h.expect("wardens", "1")
		id := h.emit("other", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerInterrupted, Status: wake.StatusInterrupted, State: wake.StateIdle}})
		got := h.record(id).Filtered
		if len(got) != 2 || got[0] != (fleet.Filtered{Destination: "person", Reason: "it gets interrupted only if its triggers list that"}) ||
			got[1].Destination != "wardens" || !strings.Contains(got[1].Reason, "Ward*") {
			t.Errorf("%+v", got)
		}
	})
}

func TestAMuteForPeopleLeavesTheOrchestratorHearing(t *testing.T) {
	simulate(t, "boss\nperson", func(h *harness) {
		h.isPrompted("a")
		h.mute(control.MuteRequest{})
		h.asks("a")
		h.mute(control.MuteRequest{People: true})
		h.expect("boss", "permission_prompt")
		id := h.finishes("a", "1")
		h.asks("a")
		h.expect("boss", "1 permission_prompt")
		h.expect("person", "")
		if record := h.record(id); record.NotRouted != "" || record.Deliveries[1].Detail != "the agent is muted for people" {
			t.Errorf("%+v", record)
		}
		h.mute(control.MuteRequest{Off: true})
		h.expect("boss", "")
		h.expect("person", "permission_prompt permission_prompt")
	})
}
