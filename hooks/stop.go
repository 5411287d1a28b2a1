package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// answerLimit is how long a Stop without the answer in its payload waits for the transcript, which is written every 100 ms.
const answerLimit = 800 * time.Millisecond

func (r *recording) stopped() {
	w := &r.event.Wake
	turn, written := r.finishedTurn()
	w.State, w.Response, w.BackgroundTasks = wake.StateIdle, r.Response, r.BackgroundTasks
	r.addPressure(turn)
	own := turn
	if !r.owns(turn) || !written && place(turn.Last) == r.memory.Stop.Final {
		own = transcript.Turn{}
	}
	if !written {
		own.APIError = ""
	} else if !r.HasResponse {
		w.Response = own.Text
	}
	r.addActivity(own)
	claude.Conclude(w, own)
	if r.SubagentsRun() && w.State == wake.StateIdle {
		w.State, r.event.Held, r.event.Noise = wake.StateWorking, true, "subagents still run"
	}
	if w.State == wake.StateIdle && r.queuedPromptFollows() {
		w.State = wake.StateWorking
	}
	if !written {
		r.event.Lag = r.lag(turn)
	}
	if !r.isFirstStop(turn) {
		return
	}
	r.turnEnded(spool.Passed)
	r.memory.Stop.Missed = !written
	if written {
		r.memory.Stop.Final = place(turn.Last)
	}
	settings := r.event.Origin.Settings
	// The Stop that follows a block is never blocked, so that an orchestrator cannot loop the agent.
	if settings.HookMode == registry.HookBidirectional && !r.StopHookActive && w.State == wake.StateIdle && mailbox.Of(r.dirs, w.ID).Open() == nil {
		r.event.Mailbox, r.wait = true, &waiting{id: w.ID, limit: settings.DecisionTimeout.Duration, event: &r.event}
	}
}

// queuedPromptFollows is true when the client will start on a queued prompt, which has no event of its own then.
// A person can take one back out of the queue, and only the screen shows that.
func (r *recording) queuedPromptFollows() bool {
	if !r.memory.Turn.Queued {
		return false
	}
	r.look.finish()
	return screen.Read(r.look.styled).Queued
}

// lag is nil unless the relay will be able to tell this turn from its neighbours.
func (r *recording) lag(turn transcript.Turn) *spool.Lag {
	submitted := r.memory.Turn
	switch {
	case r.Transcript == "":
	case r.PromptID != "" && (submitted.PromptID == r.PromptID || slices.Contains(turn.PromptIDs, r.PromptID)):
		return &spool.Lag{PromptID: r.PromptID, WindowSize: r.windowSize()}
	case r.PromptID == "" && submitted.Number > 0:
		return &spool.Lag{Since: time.UnixMilli(max(submitted.Began, r.memory.Stop.At)), WindowSize: r.windowSize()}
	}
	return nil
}

func (r *recording) isFirstStop(turn transcript.Turn) bool {
	// What the transcript shows can change between twins, so it counts only where the payload cannot tell two turns apart.
	position, isUnique := "", r.PromptID != ""
	switch {
	case !r.HasResponse && r.PromptID == "":
		position, isUnique = place(turn.Last), turn.Final
	case r.PromptID == "" && r.memory.Turn.Number == 0:
		position = place(turn.Prompt)
	}
	return r.isFirst(isUnique && !r.StopHookActive, r.Response, position, strconv.FormatBool(r.StopHookActive), strconv.Itoa(r.memory.Turn.Steps),
		fmt.Sprint(r.SubagentsRun()))
}

func place(mark transcript.Mark) string {
	if mark == (transcript.Mark{}) {
		return ""
	}
	return mark.ID + "@" + strconv.FormatInt(mark.Offset, 10)
}

// finishedTurn reads the transcript, and says whether it ends with this Stop's answer. Only without one in the payload does it wait.
func (r *recording) finishedTurn() (turn transcript.Turn, written bool) {
	twin := r.memory.Stop.At >= r.began.UnixMilli()
	// A dialog that was seen to close only looks unanswered in a transcript that is behind.
	answered := r.memory.PromptedAt > r.memory.Stop.At && !r.anyOpen()
	for deadline := time.Now().Add(answerLimit); ; time.Sleep(10 * time.Millisecond) {
		turn = transcript.Read(r.Transcript)
		if answered {
			turn.Unanswered = ""
		}
		ends := claude.Written(turn, r.Response) || turn.Unanswered == claude.ToolAsk || turn.Unanswered == claude.ToolPlan
		written = ends && r.owns(turn) && (twin || r.HasResponse || place(turn.Last) != r.memory.Stop.Final)
		if written || twin || r.HasResponse || r.Transcript == "" || time.Now().After(deadline) {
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
	case r.PromptID != "" && len(turn.PromptIDs) > 0:
		return slices.Contains(turn.PromptIDs, r.PromptID)
	case submitted.Number == 0:
		return true
	case r.memory.Stop.Missed:
		// The last turn's answer came late, perhaps after this turn began.
		return turn.Prompt.Offset >= submitted.Offset && (turn.Last.At.IsZero() || turn.Last.At.UnixMilli() >= submitted.Began)
	}
	return turn.Last.Offset >= submitted.Offset || sum(strings.TrimSpace(turn.PromptText)) == submitted.PromptSum
}

func (r *recording) failed() {
	w := &r.event.Wake
	r.announce(wake.TriggerAPIError, claude.ErrorStatus(r.Error, r.Response+" "+r.ErrorDetails), wake.StateError)
	w.Message = cmp.Or(r.Response, r.ErrorDetails, r.Error)
	r.addTurnSoFar()
	if r.Subagent != nil {
		w.State, r.event.Noise = "", "a subagent's error, which goes to its parent"
	}
	if r.isFirst(r.PromptID != "", r.Error, w.Message, r.subagentID(), strconv.Itoa(r.memory.Turn.Steps)) {
		r.turnEnded(spool.Passed)
	}
}

func (r *recording) interrupted() {
	r.announce(wake.TriggerInterrupted, wake.StatusInterrupted, wake.StateIdle)
	r.event.Wake.Message = r.Interruption()
	r.addTurnSoFar()
	if r.Subagent != nil {
		r.event.Wake.State, r.event.Noise = "", "a subagent's interruption"
	} else if r.memory.Turn.Queued {
		// The client starts on it at once, so the screen shows the queue or that turn.
		r.look.finish()
		if shown := screen.Read(r.look.styled); shown.Queued || shown.Busy {
			r.event.Wake.State = wake.StateWorking
		}
	}
	if r.isFirst(fleeting, r.Cause, r.subagentID(), strconv.Itoa(r.memory.PromptCount)) {
		r.turnEnded(spool.Dismissed)
	}
}

func (r *recording) turnEnded(how spool.How) {
	r.closePrompts(how, r.ownPrompt)
	if r.Subagent == nil {
		r.memory.Stop.At, r.memory.Stop.Missed = time.Now().UnixMilli(), true
		r.memory.Turn.IdleTold, r.memory.Turn.Queued, r.memory.Turn.Denials = false, false, 0
		if r.event.Wake.State == wake.StateWorking && !r.event.Held {
			r.memory.Turn.Began = r.memory.Stop.At + 1 // the queued prompt's turn
		}
	}
}

func (r *recording) addTurnSoFar() {
	turn := transcript.Read(r.Transcript)
	r.addPressure(turn)
	if !r.owns(turn) {
		turn = transcript.Turn{}
	}
	r.addActivity(turn)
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
	r.event.Wake.ContextPressure = claude.PressureOf(turn.ContextTokens, r.windowSize(), r.event.Origin.Settings.ContextPressureThreshold)
	if r.WindowSize > 0 {
		r.memory.WindowSize = r.WindowSize
	}
}
