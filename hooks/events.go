package hooks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// concernsUs is false for an event that says nothing, which then need not even take the session's lock.
func (h *hook) concernsUs() bool {
	if h.Kind == program.CallProposed {
		return h.callIsPrompt() || h.guardSpoke()
	}
	return h.Kind != program.Ignored
}

// callIsPrompt is true for a question or a plan, which is a dialog in itself and needs no permission.
func (h *hook) callIsPrompt() bool { return h.Call.Kind.Prompt() != "" }

// interpret fills in the stored event, and changes the memory unless the event is a repeat.
func (r *recording) interpret() {
	switch r.Kind {
	case program.SessionBegan:
		r.sessionBegan()
	case program.SessionEnded:
		r.sessionEnded()
	case program.TurnBegan:
		r.turnBegan()
	case program.TurnEnded:
		r.turnFinished()
	case program.TurnFailed:
		r.turnFailed()
	case program.TurnInterrupted:
		r.turnInterrupted()
	case program.CallProposed, program.CallWaits:
		if r.guardSpoke() {
			r.guarded()
		} else {
			r.asked()
		}
	case program.CallEnded:
		r.callEnded()
	case program.WentIdle:
		r.wentIdle()
	case program.DialogNoticed, program.FormNoticed:
		r.dialogNoticed()
	case program.FormClosed, program.CallAnswered:
		r.dialogClosed()
	case program.SubagentEnded:
		r.subagentEnded()
	case program.Compacting:
		r.compacting()
	case program.Compacted:
		r.compacted()
	}
}

// The values of the session's memory of its last compaction.
const (
	compactedByHand   = "manual"
	compactedByItself = "auto"
)

func (r *recording) sessionBegan() {
	state := wake.StateIdle
	if r.Cause == spool.Compacted && r.memory.Compaction != compactedByHand {
		state = "" // the turn that filled the context goes on
	}
	r.announce(wake.TriggerSessionStart, state)
	r.event.Wake.Message, r.event.Cause = r.Message, r.Cause
	if r.isFirst(fleeting, r.Message, strconv.Itoa(r.client.Process.PID)) && r.Cause != spool.Compacted {
		r.closePrompts(spool.Overtaken, anyPrompt)
	}
}

// sessionEnded leaves no memory behind, so it is the relay that drops a twin of this event.
func (r *recording) sessionEnded() {
	r.announce(wake.TriggerSessionEnd, wake.StateTerminated)
	totals := r.memory.Totals
	totals.DurationMS = max(r.began.UnixMilli()-r.memory.Started, 0)
	r.event.Wake.Message, r.event.Wake.Activity, r.event.Cause = r.Message, &totals, r.Cause
	if r.Cause == spool.Cleared || r.Cause == spool.Resumed {
		r.event.Noise = "the agent goes on in a new session"
	}
	if r.memory.LastID == "" {
		time.Sleep(time.Millisecond) // This may be that twin, whose id must sort after that of the end which has the totals.
	}
	if r.isFirst(unique) {
		r.closePrompts(spool.Overtaken, anyPrompt)
	}
}

func (r *recording) turnBegan() {
	r.event.Signal, r.event.Wake.State = spool.SignalPrompted, wake.StateWorking
	if r.Automatic {
		r.event.Signal = spool.SignalResumed
	}
	// The same words after an answer are a new prompt, however soon they come.
	if !r.isFirst(fleeting, r.Submitted, strconv.FormatInt(r.memory.End.At, 10), strconv.Itoa(r.memory.PromptCount)) {
		return
	}
	r.event.Offset, r.memory.Compaction = transcript.Size(r.Transcript), ""
	r.memory.Turn = session.Turn{
		Number: r.memory.Turn.Number + 1, ID: r.TurnID, PromptSum: session.Sum(strings.TrimSpace(r.Submitted)),
		Offset: r.event.Offset, Began: r.began.UnixMilli(), Queued: r.memory.Turn.Began > r.memory.End.At && !r.Joins,
	}
	if !r.Automatic {
		// The relay masks the task and then cuts it much shorter, so it needs any secret near the start whole.
		const longestTask = 8 << 10
		r.event.Wake.Task = plain.Clip(cmp.Or(r.Task, r.Submitted), longestTask)
		r.closePrompts(spool.Overtaken, r.ownPrompt)
	}
}

func (r *recording) callEnded() {
	w := &r.event.Wake
	switch {
	case r.Outcome == wake.ToolFailed || r.Outcome == wake.ToolInterrupted:
		r.toolFailed()
	case r.Outcome == wake.ToolSucceeded && r.Call.Kind == program.CallAsk:
		r.announce(wake.TriggerQuestionAnswered, wake.StateAnswerSubmitted)
		w.Answers = boundedAnswers(r.Details.Answers(), r.Details.Prompt().Questions)
	default:
		r.announce(wake.TriggerToolUsed, r.working())
		w.Tool, w.Message = r.Details.Summary(r.Outcome), r.Message
	}
	if !r.isFirstOfCall() {
		return
	}
	r.Call.Kind.Count(&r.memory.Totals, r.Details.Created(), r.Outcome != wake.ToolSucceeded)
	if r.Subagent == nil {
		r.memory.Turn.Steps++
		r.memory.Turn.IdleTold, r.memory.Turn.Queued = false, false
	}
	r.closeOwnCall()
}

func (r *recording) toolFailed() {
	const kept = 1000
	w := &r.event.Wake
	r.announce(wake.TriggerToolFailure, r.working())
	w.Tool, w.Message = r.Details.Summary(r.Outcome), plain.Text(r.Message)
	if text := w.Message; len(text) > 2*kept {
		// The cause is at one end or the other. Colour codes are gone by now, so the cut cannot leave half of one.
		w.Message = plain.Clip(text, kept) + strings.ToValidUTF8(text[len(text)-kept:], "")
	}
	lower := strings.ToLower(r.Message)
	blocks := func(phrase string) bool { return phrase != "" && strings.Contains(lower, strings.ToLower(phrase)) }
	switch {
	case r.Outcome == wake.ToolInterrupted:
		w.State, r.event.Noise = "", "an interrupted tool"
		return
	case !slices.ContainsFunc(r.userConfig().Relay.BlockingErrors, blocks):
		r.event.Noise = "not a blocking error"
	}
	// A command's description is left out, because the model words it anew for each call.
	r.event.FailedCall = session.Sum(r.Call.Tool, cmp.Or(r.Details.Effect().Command, r.Call.Input))
}

func (r *recording) wentIdle() {
	r.event.Wake.Message = r.Message
	if r.memory.Turn.IdleTold || r.anyOpen() {
		return
	}
	r.announce(wake.TriggerIdle, wake.StateIdle)
	r.addPressure(r.adapter.Events.Turn(r.Transcript))
	r.memory.Turn.IdleTold = true
	r.isFirst(unique, r.memory.LastID)
}

func (r *recording) subagentEnded() {
	r.announce(wake.TriggerSubagentComplete, "")
	r.event.Wake.Response = r.Response
	if r.isFirst(fleeting, r.subagentID(), r.Response) && r.Subagent != nil {
		r.closePrompts(spool.Passed, r.ownPrompt)
	}
}

func (r *recording) compacting() {
	r.announce(wake.TriggerPreCompact, r.working())
	r.event.Wake.Message, r.event.Offset = r.Message, transcript.Size(r.Transcript)
	r.addPressure(r.adapter.Events.Turn(r.Transcript))
	if r.isFirst(fleeting, r.Message, r.subagentID()) {
		r.memory.Compaction, r.memory.Turn.IdleTold = compactedByHand, false
		if r.Automatic {
			r.memory.Compaction = compactedByItself
		}
	}
}

// compacted makes a wake only if no turn goes on, and only for the first of the events that tell of the end.
func (r *recording) compacted() {
	if r.memory.Compaction != compactedByHand || r.Subagent != nil {
		return
	}
	r.announce(wake.TriggerPostCompact, wake.StateIdle)
	if r.isFirst(unique, r.memory.LastID) {
		r.memory.Compaction = ""
	}
}

func (r *recording) subagentID() string {
	if r.Subagent == nil {
		return ""
	}
	return r.Subagent.ID
}
