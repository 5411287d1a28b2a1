package hooks

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// concernsUs spares the events that say nothing even the session's lock.
func (h *hook) concernsUs() bool {
	switch h.Event {
	case claude.PreToolUse:
		return h.Call.IsDialog() || h.guardSpoke()
	case claude.SubagentStop:
		return !h.Housekeeping
	case claude.Notification:
		return h.Notice() != claude.NoticeOther
	case claude.SessionStart, claude.SessionEnd, claude.UserPromptSubmit, claude.PermissionRequest, claude.PermissionDenied,
		claude.PostToolUse, claude.PostToolUseFailure, claude.Stop, claude.StopFailure, claude.Interrupt, claude.PreCompact:
		return true
	}
	return false
}

// interpret fills in the event, and changes the memory unless the event is a repeat.
func (r *recording) interpret() {
	switch r.Event {
	case claude.SessionStart:
		r.sessionStarted()
	case claude.SessionEnd:
		r.sessionEnded()
	case claude.UserPromptSubmit:
		r.promptSubmitted()
	case claude.PreToolUse, claude.PermissionRequest:
		if r.guardSpoke() {
			r.guarded()
		} else {
			r.asked()
		}
	case claude.PostToolUse, claude.PostToolUseFailure, claude.PermissionDenied:
		r.toolEnded()
	case claude.Notification:
		r.notified()
	case claude.Stop:
		r.stopped()
	case claude.StopFailure:
		r.failed()
	case claude.Interrupt:
		r.interrupted()
	case claude.SubagentStop:
		r.subagentStopped()
	case claude.PreCompact:
		r.compacting()
	}
}

func (r *recording) sessionStarted() {
	state := wake.StateIdle
	if r.Cause == "compact" && r.memory.Compaction != "manual" {
		state = "" // the turn that filled the context goes on
	}
	r.announce(wake.TriggerSessionStart, wake.StatusSessionStart, state)
	r.event.Wake.Message, r.event.Noise = r.Cause, "a session's start"
	if r.isFirst(fleeting, r.Cause, strconv.Itoa(r.client.Process.PID)) && r.Cause != "compact" {
		r.closePrompts(spool.Overtaken, anyPrompt)
	}
}

// sessionEnded leaves no memory, so the relay is the one to drop its twin.
func (r *recording) sessionEnded() {
	r.announce(wake.TriggerSessionEnd, wake.StatusSessionEnd, wake.StateTerminated)
	totals := r.memory.Totals
	totals.DurationMS = max(r.began.UnixMilli()-r.memory.Started, 0)
	r.event.Wake.Message, r.event.Wake.Activity = r.Cause, &totals
	if r.Cause == "clear" || r.Cause == "resume" {
		r.event.Noise = "the agent goes on in a new session"
	}
	if r.isFirst(unique) {
		r.closePrompts(spool.Overtaken, anyPrompt)
	}
}

func (r *recording) promptSubmitted() {
	r.event.Signal, r.event.Wake.State = spool.SignalPrompted, wake.StateWorking
	if r.FromTask() {
		r.event.Signal = spool.SignalResumed
	}
	// The same words after an answer are a new prompt, however soon they come.
	if !r.isFirst(fleeting, r.Prompt, strconv.FormatInt(r.memory.Stop.At, 10), strconv.Itoa(r.memory.PromptCount)) {
		return
	}
	r.event.Offset = transcript.Size(r.Transcript)
	r.memory.Turn = turnMemory{
		Number: r.memory.Turn.Number + 1, PromptID: r.PromptID, PromptSum: sum(strings.TrimSpace(r.Prompt)),
		Offset: r.event.Offset, Began: r.began.UnixMilli(), Queued: r.memory.Turn.Began > r.memory.Stop.At,
	}
	if !r.FromTask() {
		r.closePrompts(spool.Overtaken, r.ownPrompt)
	}
}

func (r *recording) toolEnded() {
	w := &r.event.Wake
	switch {
	case r.Event == claude.PermissionDenied:
		r.announce(wake.TriggerToolUsed, wake.StatusToolUsed, r.working())
		w.Tool, w.Message, r.event.Noise = r.Call.Summary(wake.ToolDenied), r.Cause, "tool use"
	case r.Event == claude.PostToolUseFailure:
		r.toolFailed()
	case r.Call.Tool == claude.ToolAsk:
		r.announce(wake.TriggerQuestionAnswered, wake.StatusAnswered, wake.StateAnswerSubmitted)
		w.Answers = r.Call.Answers()
	default:
		r.announce(wake.TriggerToolUsed, wake.StatusToolUsed, r.working())
		w.Tool, r.event.Noise = r.Call.Summary(wake.ToolSucceeded), "tool use"
	}
	if !r.isFirstOfCall() {
		return
	}
	transcript.Count(&r.memory.Totals, r.Call.Tool, r.Call.Created(), r.Event != claude.PostToolUse)
	if r.Subagent == nil {
		r.memory.Turn.Steps++
		r.memory.Turn.IdleTold, r.memory.Turn.Queued = false, false
	}
	r.closeOwnCall()
}

func (r *recording) toolFailed() {
	const kept = 1000
	w := &r.event.Wake
	r.announce(wake.TriggerToolFailure, wake.StatusToolFailure, r.working())
	w.Tool, w.Message = r.Call.Summary(wake.ToolFailed), r.Error
	if len(r.Error) > 2*kept {
		// The cause is at one end or the other.
		w.Message = plain.Clip(r.Error, kept) + strings.ToValidUTF8(r.Error[len(r.Error)-kept:], "")
	}
	lower := strings.ToLower(r.Error)
	blocks := func(phrase string) bool { return phrase != "" && strings.Contains(lower, strings.ToLower(phrase)) }
	switch {
	case r.IsInterrupt:
		w.Tool.Outcome, w.State, r.event.Noise = wake.ToolInterrupted, "", "an interrupted tool"
	case !slices.ContainsFunc(r.config.Relay.BlockingErrors, blocks):
		r.event.Noise = "not a blocking error"
	}
}

func (r *recording) notified() {
	w := &r.event.Wake
	w.Message = r.Message
	if r.Notice() != claude.NoticeIdle {
		r.announcedDialog()
		return
	}
	if r.memory.Turn.IdleTold || r.anyOpen() {
		return
	}
	r.announce(wake.TriggerIdle, wake.StatusAttention, wake.StateIdle)
	r.addPressure(transcript.Read(r.Transcript))
	r.memory.Turn.IdleTold = true
	r.isFirst(unique, r.memory.LastID)
}

func (r *recording) subagentStopped() {
	r.announce(wake.TriggerSubagentComplete, wake.StatusSubagentComplete, "")
	r.event.Wake.Response, r.event.Noise = r.Response, "a subagent's stop"
	if r.isFirst(fleeting, r.subagentID(), r.Response) && r.Subagent != nil {
		r.closePrompts(spool.Passed, r.ownPrompt)
	}
}

func (r *recording) compacting() {
	r.announce(wake.TriggerPreCompact, wake.StatusCompacting, r.working())
	r.event.Wake.Message, r.event.Offset = r.Cause, transcript.Size(r.Transcript)
	r.addPressure(transcript.Read(r.Transcript))
	if r.isFirst(fleeting, r.Cause, r.subagentID()) {
		r.memory.Compaction, r.memory.Turn.IdleTold = r.Cause, false
	}
}

func (r *recording) subagentID() string {
	if r.Subagent == nil {
		return ""
	}
	return r.Subagent.ID
}
