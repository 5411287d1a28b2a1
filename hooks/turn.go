package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// answerLimit is how long the end of a turn waits for the transcript, if its event lacks the answer.
const answerLimit = 800 * time.Millisecond

func (r *recording) turnFinished() {
	w := &r.event.Wake
	turn, written := r.finishedTurn()
	w.State, w.Response, w.BackgroundTasks = wake.StateIdle, r.Response, boundedTasks(r.BackgroundTasks)
	r.addPressure(turn)
	own := turn
	if !r.owns(turn) || !written && place(turn.Last) == r.memory.End.Final {
		own = transcript.Turn{}
	}
	if !written {
		own.Failure = ""
	} else if !r.hasResponse() {
		w.Response = own.Text
	}
	r.addActivity(own)
	program.Conclude(w, own)
	if r.AwaitsTasks && w.State == wake.StateIdle {
		w.State, r.event.Held, r.event.Noise = wake.StateWorking, true, "subagents still run"
	}
	if w.State == wake.StateIdle && r.queuedPromptFollows() {
		w.State = wake.StateWorking
	}
	if !written {
		r.event.Lag = r.lag(turn)
	}
	if !r.isFirstEnd(turn) {
		return
	}
	r.closeTurn(spool.Passed)
	r.memory.End.Missed = !written
	if written {
		r.memory.End.Final = place(turn.Last)
	}
	settings := r.event.Origin.Settings
	// A turn that was continued once is not held again, so that an orchestrator cannot loop the agent.
	mayContinue := settings.HookMode == registry.HookBidirectional && r.adapter.Can.ContinueTurn && !r.Continued
	if mayContinue && w.State == wake.StateIdle && mailbox.Of(r.dirs, w.ID).Open() == nil {
		r.event.Mailbox, r.wait = true, &waiting{id: w.ID, limit: settings.DecisionTimeout.Duration, event: &r.event}
	}
}

// queuedPromptFollows is true when the client will start on a queued prompt, which has no event of its own then.
// A person can take one back out of the queue, and only the screen shows that.
func (r *recording) queuedPromptFollows() bool {
	return r.memory.Turn.Queued && r.look.screen().Queued
}

func (r *recording) hasResponse() bool { return strings.TrimSpace(r.Response) != "" }

// lag is nil unless the relay will be able to tell this turn from its neighbours.
func (r *recording) lag(turn transcript.Turn) *spool.Lag {
	submitted := r.memory.Turn
	switch {
	case r.Transcript == "":
	case r.TurnID != "" && (submitted.ID == r.TurnID || slices.Contains(turn.IDs, r.TurnID)):
		return &spool.Lag{PromptID: r.TurnID, WindowSize: r.windowSize()}
	case r.TurnID == "" && submitted.Number > 0:
		return &spool.Lag{Since: time.UnixMilli(max(submitted.Began, r.memory.End.At)), WindowSize: r.windowSize()}
	}
	return nil
}

func (r *recording) isFirstEnd(turn transcript.Turn) bool {
	// What the transcript shows can change between twins, so it counts only where the payload cannot tell two turns apart.
	position, isUnique := "", r.TurnID != ""
	switch {
	case !r.hasResponse() && r.TurnID == "":
		position, isUnique = place(turn.Last), turn.Final
	case r.TurnID == "" && r.memory.Turn.Number == 0:
		position = place(turn.Prompt)
	}
	return r.isFirst(isUnique && !r.Continued, r.Response, position, strconv.FormatBool(r.Continued), strconv.Itoa(r.memory.Turn.Steps),
		fmt.Sprint(r.AwaitsTasks))
}

func place(mark transcript.Mark) string {
	if mark == (transcript.Mark{}) {
		return ""
	}
	return mark.ID + "@" + strconv.FormatInt(mark.Offset, 10)
}

// finishedTurn reads the transcript, and says whether it ends with this turn's answer. Only without one in the payload does it wait.
func (r *recording) finishedTurn() (turn transcript.Turn, written bool) {
	twin := r.memory.End.At >= r.began.UnixMilli()
	// A dialog that was seen to close only looks unanswered in a transcript that is behind.
	answered := r.memory.PromptedAt > r.memory.End.At && !r.anyOpen()
	for deadline := time.Now().Add(answerLimit); ; time.Sleep(10 * time.Millisecond) {
		turn = r.adapter.Events.Turn(r.Transcript)
		if answered {
			turn.Unanswered = ""
		}
		ends := program.Written(turn, r.Response) || turn.Unanswered != ""
		written = ends && r.owns(turn) && (twin || r.hasResponse() || place(turn.Last) != r.memory.End.Final)
		if written || twin || r.hasResponse() || r.Transcript == "" || time.Now().After(deadline) {
			return turn, written
		}
	}
}

// owns is false when the transcript still ends in an earlier turn.
func (r *recording) owns(turn transcript.Turn) bool {
	submitted := r.memory.Turn
	switch {
	case turn.Last == transcript.Mark{} && !turn.Final && turn.PromptText == "":
		return false
	case r.TurnID != "" && len(turn.IDs) > 0:
		return slices.Contains(turn.IDs, r.TurnID)
	case submitted.Number == 0:
		return true
	case r.memory.End.Missed:
		// The last turn's answer came late, perhaps after this turn began.
		return turn.Prompt.Offset >= submitted.Offset && (turn.Last.At.IsZero() || turn.Last.At.UnixMilli() >= submitted.Began)
	}
	return turn.Last.Offset >= submitted.Offset || session.Sum(strings.TrimSpace(turn.PromptText)) == submitted.PromptSum
}

func (r *recording) turnFailed() {
	w := &r.event.Wake
	r.announce(wake.TriggerAPIError, wake.StateError)
	w.Status, w.Message = cmp.Or(r.Failure, w.Status), r.Message
	turn := r.addTurnSoFar()
	if w.Status == wake.StatusLimitReached && r.Subagent == nil {
		if w.ResetsAt = cmp.Or(r.ResetsAt.UTC(), turn.ResetsAt); w.ResetsAt.IsZero() && turn.Failure == "" {
			r.event.Lag = r.lag(turn) // The transcript may yet say when the limit resets.
		}
	}
	if r.Subagent != nil {
		w.State, r.event.Noise = "", "a subagent's error, which goes to its parent"
	}
	if r.isFirst(r.TurnID != "", string(w.Status), w.Message, r.subagentID(), strconv.Itoa(r.memory.Turn.Steps)) {
		r.closeTurn(spool.Passed)
	}
}

func (r *recording) turnInterrupted() {
	r.announce(wake.TriggerInterrupted, wake.StateIdle)
	r.event.Wake.Message = r.Message
	r.addTurnSoFar()
	if r.Subagent != nil {
		r.event.Wake.State, r.event.Noise = "", "a subagent's interruption"
	} else if r.memory.Turn.Queued {
		// The client starts on it at once, so the screen shows the queue or that turn.
		if shown := r.look.screen(); shown.Queued || shown.Busy {
			r.event.Wake.State = wake.StateWorking
		}
	}
	if r.isFirst(fleeting, r.Message, r.subagentID(), strconv.Itoa(r.memory.PromptCount)) {
		r.closeTurn(spool.Dismissed)
	}
}

func (r *recording) closeTurn(how spool.How) {
	r.closePrompts(how, r.ownPrompt)
	if r.Subagent == nil {
		r.memory.End.At, r.memory.End.Missed = time.Now().UnixMilli(), true
		r.memory.Turn.IdleTold, r.memory.Turn.Queued, r.memory.Turn.Denials = false, false, 0
		if r.event.Wake.State == wake.StateWorking && !r.event.Held {
			r.memory.Turn.Began = r.memory.End.At + 1 // the queued prompt's turn
		}
	}
}

func (r *recording) addTurnSoFar() transcript.Turn {
	turn := r.adapter.Events.Turn(r.Transcript)
	r.addPressure(turn)
	if !r.owns(turn) {
		turn = transcript.Turn{}
	}
	r.addActivity(turn)
	return turn
}

// addActivity adds nothing when neither the transcript nor the hook saw the turn begin.
func (r *recording) addActivity(turn transcript.Turn) {
	activity, began := turn.Activity, r.memory.Turn.Began
	if activity.DurationMS == 0 && began > 0 {
		activity.DurationMS = max(r.began.UnixMilli()-began, 0)
	}
	if turn.Last != (transcript.Mark{}) || began > 0 && r.memory.Turn.Steps == 0 {
		r.event.Wake.Activity = &activity
	}
}

func (r *recording) windowSize() int {
	return cmp.Or(max(r.WindowSize, 0), r.memory.WindowSize, r.event.Origin.Settings.ContextWindowSize)
}

func (r *recording) addPressure(turn transcript.Turn) {
	r.event.Wake.ContextPressure = program.PressureOf(turn.ContextTokens, r.windowSize(), r.event.Origin.Settings.ContextPressureThreshold)
	if r.WindowSize > 0 {
		r.memory.WindowSize = r.WindowSize
	}
}
