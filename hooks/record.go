package hooks

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/githead"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// recording is a hook while it holds its session's lock.
type recording struct {
	*hook
	memory session.State
	store  *session.Store
	look   *look
	event  spool.Event
	// key is the event's md5, once isFirst has made it.
	key string
	// repeatOf is the wake that an earlier firing of this event made.
	repeatOf string
	// wait is set when the hook is to wait for an answer afterwards.
	wait *waiting
}

// record stores the event, unless it is a repeat.
func (h *hook) record() *waiting {
	r := &recording{hook: h, look: h.takeLook()}
	if h.wantsPane() {
		r.look.start() // runs beside all that follows
	}
	var err error
	if r.store, err = session.Open(h.dirs, h.SessionID, h.client.Process, &r.memory); err != nil {
		h.log.Printf("%v", err)
	}
	defer r.store.Close()
	if r.isNobody() {
		if h.Kind == program.SessionEnded {
			r.store.Remove()
		}
		r.look.finish()
		return nil
	}
	r.findPlace()
	defer r.look.finish()
	r.describe()
	r.interpret()
	r.spareTeammate()

	w := &r.event.Wake
	if r.repeatOf != "" && r.event.Origin.Settings.DedupMode == registry.DedupLightweight && w.Trigger != "" && r.event.Noise == "" {
		w.Repeat, w.ID, r.event.About = true, spool.NewID(time.Now(), r.memory.LastID), r.repeatOf
		r.event.Mailbox, r.event.Lag, r.repeatOf = false, nil, ""
	}
	if w.ID == "" || r.repeatOf != "" {
		r.saveMemory()
		return r.wait
	}
	if w.Trigger != wake.TriggerToolUsed {
		r.event.Origin.TranscriptEnd = transcript.Size(r.Transcript)
	}
	var draft *spool.Draft
	if r.event.Durable() && r.look.pending() {
		draft = spool.Begin(h.dirs, &r.event)
	}
	rememberPane := r.addPane()
	stored, ok := h.emit(&r.event, draft)
	if !ok {
		mailbox.Of(h.dirs, w.ID).Close()
		return nil
	}
	defer stored.Close()
	// Only now may a twin take itself for a repeat.
	r.memory.LastID = max(r.memory.LastID, w.ID)
	r.saveMemory()
	rememberPane()
	for _, closure := range r.event.Closes {
		mailbox.Of(h.dirs, closure.ID).Close()
	}
	if r.event.Durable() {
		if err := stored.Sync(); err != nil {
			h.log.Printf("syncing wake %s: %v", w.ID, err)
		}
	}
	return r.wait
}

// isNobody is true for a client that is no agent yet, and for one whose conversation has moved on to another process.
func (r *recording) isNobody() bool {
	return r.client.Standby && r.memory.Started == 0 || r.memory.Moved && (r.Kind == program.SessionEnded || r.Kind == program.WentIdle)
}

// spareTeammate makes noise of what a teammate's lead hears anyway. Its prompts and errors still need someone.
func (r *recording) spareTeammate() {
	switch r.event.Wake.Trigger {
	case wake.TriggerResponseComplete, wake.TriggerIdle, wake.TriggerSessionEnd:
		if r.client.Teammate != "" {
			r.event.Noise, r.event.Held = "a teammate, which reports to its lead", false
		}
	}
}

func (r *recording) saveMemory() {
	if r.Kind == program.SessionEnded {
		r.store.Remove()
		if r.Cause == spool.Cleared || r.Cause == spool.Resumed {
			r.leavePlace()
		}
	} else if err := r.store.Save(&r.memory, r.key); err != nil {
		r.log.Printf("saving the session's state: %v", err)
	}
}

// emit puts an event in the spool, by way of its draft if it has one.
func (h *hook) emit(event *spool.Event, draft *spool.Draft) (spool.Stored, bool) {
	stored, err := draft.Finish(h.dirs, event)
	if err != nil {
		h.log.Printf("LOST %s of session %s: %v", h.Name, h.SessionID, err)
		return stored, false
	}
	if stored.Trouble != nil {
		h.log.Printf("stored in %s instead: %v", h.dirs.Overflow(), stored.Trouble)
	}
	h.unannounced = true
	return stored, true
}

// poke comes last, because the relay that it wakes would take a core from the hook's remaining work.
func (h *hook) poke() {
	if !h.unannounced {
		return
	}
	h.unannounced = false
	if err := launch.Poke(h.dirs, h.programs); err != nil {
		h.log.Printf("starting the relay: %v", err)
	}
}

// describe fills in who the agent is, and its settings.
func (r *recording) describe() {
	if r.memory.Started == 0 {
		r.memory.Started, r.memory.Folder = r.began.UnixMilli(), cmp.Or(r.memory.Folder, r.client.ProjectDir, r.Cwd)
	}
	host, _ := os.Hostname()
	r.event.Wake = wake.Wake{
		Version: wake.Version, Timestamp: r.began.UTC().Truncate(time.Millisecond), Subagent: r.Subagent,
		Session: wake.Session{
			SessionID: r.SessionID, Program: r.adapter.Name, Host: host, Cwd: r.Cwd, Folder: r.memory.Folder,
			GitBranch: githead.Branch(r.Cwd), Headless: r.client.Headless,
		},
	}
	r.event.Origin = spool.Origin{Process: r.client.Process, Transcript: r.Transcript, Env: spool.DisplayEnv()}
	if origin := &r.event.Origin; r.client.Shared {
		origin.Shared, origin.Control, origin.Env = true, r.client.Control, spool.SharedDisplayEnv()
	}
	r.identify()
}

// announce makes the event a wake, with its trigger's default status and noise.
func (r *recording) announce(trigger wake.Trigger, state wake.State) {
	w, defaults := &r.event.Wake, trigger.Defaults()
	w.Trigger, w.Status, w.State, r.event.Noise = trigger, defaults.Status, state, defaults.Noise
}

// working is the state that a tool call shows. A subagent's says nothing about the main thread.
func (r *recording) working() wake.State {
	if r.Subagent != nil {
		return ""
	}
	return wake.StateWorking
}

// Whether content can be told from its own recurrence.
const (
	unique   = true
	fleeting = false
)

// twinWindow is how far apart two firings of one event can begin, where nothing in them tells them from two events.
const twinWindow = 2 * time.Second

func (r *recording) withinTwinWindow(earlier int64) bool {
	return r.began.Sub(time.UnixMilli(earlier)).Abs() < twinWindow
}

// isFirst decides by an md5 over session, event, turn and content whether this firing is new, and if so gives it its id.
func (r *recording) isFirst(isUnique bool, content ...string) bool {
	turn := r.TurnID
	if r.Kind != program.TurnBegan {
		turn += "/" + strconv.Itoa(r.memory.Turn.Number)
	}
	r.key = session.Sum(append([]string{r.SessionID, r.Name, turn}, content...)...)
	for _, earlier := range slices.Backward(r.memory.Seen) {
		if earlier.Key == r.key && (isUnique || r.withinTwinWindow(earlier.At)) {
			r.repeatOf = earlier.ID
			return false
		}
	}
	id := r.store.Intended(r.key)
	if id == "" {
		id = spool.NewID(time.Now(), r.memory.LastID)
		r.store.Intend(r.key, id)
	}
	const remembered = 16
	r.memory.Seen = append(r.memory.Seen[max(len(r.memory.Seen)-remembered+1, 0):], session.Seen{Key: r.key, ID: id, At: r.began.UnixMilli()})
	r.event.Wake.ID = id
	return true
}

func (r *recording) isFirstOfCall() bool {
	if r.Call.ID != "" {
		return r.isFirst(unique, r.Call.ID)
	}
	return r.isFirst(fleeting, r.Call.Tool, r.Call.Input, r.Message, strconv.Itoa(r.memory.PromptCount))
}
