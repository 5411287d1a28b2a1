package hooks

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// This file follows an agent's pane and names while its conversation, its process or its tmux session changes.

// findPlace settles which pane is the agent's.
func (r *recording) findPlace() {
	if r.Kind == program.SessionBegan {
		r.inheritPlace()
	}
	switch m := &r.memory; {
	case m.Viewer.PID != 0:
		r.name, r.client.OwnsPane = m.Name, false
		r.look = r.newLook()
		if m.Pane != nil && !m.Viewer.Gone() {
			shown := spool.Origin{Process: r.client.Process, Viewer: m.Viewer, Pane: m.Pane, Transcript: r.Transcript}
			r.look.ref, r.look.inPane = *m.Pane, true
			r.look.hidden = r.adapter.Observer().Hidden(program.Observed{SessionID: r.SessionID, Origin: &shown}) != nil
		}
	case r.client.Detached:
		r.name = "" // The environment is that of whichever agent started the daemon.
	case !r.client.Headless:
		m.Interactive, m.Name = r.client.Process, r.name
	case r.client.LostTerminal && r.client.Process == m.Interactive:
		// Its pane has been killed. It is still that pane's agent, to every filter.
		r.client.Headless, r.client.OwnsPane = false, true
		r.look = r.newLook()
	}
	// A new session's name must come from the multiplexer; later the remembered one will do, until the next capture.
	switch m := &r.memory; {
	case !r.look.inPane:
		m.Pane = nil
	case m.Pane == nil || !m.Pane.Same(r.look.ref):
		r.look.start()
		r.look.finish()
		m.Pane, m.Home = &r.look.ref, r.look.ref.Session
	default:
		m.Home = cmp.Or(m.Home, m.Pane.Session)
	}
}

// betweenSessions is the name under which a client's place is kept from the end of one session to the start of its next.
func betweenSessions(client proc.ID) string { return fmt.Sprint("between the sessions of ", client) }

// leavePlace keeps the place for the session that follows.
func (r *recording) leavePlace() {
	if r.client.Process.PID == 0 || r.memory.Pane == nil {
		return
	}
	r.withMemory(betweenSessions(r.client.Process), r.client.Process, func(next *session.State) bool {
		next.Pane, next.Home = r.memory.Pane, r.memory.Home
		return true
	})
}

func (r *recording) inheritPlace() {
	m := &r.memory
	if from := r.client.MovedFrom; from.SessionID != "" {
		r.withMemory(from.SessionID, from.Process, func(former *session.State) bool {
			m.Viewer, m.Pane, m.Home, m.Name, m.Folder = from.Process, former.Pane, former.Home, former.Name, former.Folder
			former.Moved = true
			return true
		})
	}
	if m.Started == 0 && r.Cause != spool.Started && r.look.inPane {
		r.withMemory(betweenSessions(r.client.Process), r.client.Process, func(former *session.State) bool {
			m.Pane, m.Home = former.Pane, former.Home
			return false
		})
	}
}

// withMemory lets use read and change the memory of another session, which is removed unless use is true.
func (h *hook) withMemory(sessionID string, client proc.ID, use func(*session.State) (keep bool)) {
	var memory session.State
	store, err := session.Open(h.dirs, sessionID, client, &memory)
	if use(&memory) {
		err = errors.Join(err, store.Save(&memory, ""))
		store.Close()
	} else {
		store.Remove()
	}
	if err != nil {
		h.log.Printf("%v", err)
	}
}
