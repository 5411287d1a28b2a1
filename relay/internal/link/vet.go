package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// What another host sends is untrusted. The functions in this file make sure that it speaks only of that host's own agents,
// and that whatever this machine treats as more than text has the shape which wakerelay gives it. They need the lock.

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

func consistsOf(text, alphabet string, longest int) bool {
	return text != "" && len(text) <= longest && strings.Trim(text, alphabet) == ""
}

func isID(text string) bool {
	const length = 26
	return len(text) == length && consistsOf(text, digits+"ABCDEFGHJKMNPQRSTVWXYZ", length)
}

// isWord is true for a trigger, a status or a state, also for one that a later release has added.
func isWord[T ~string](text T) bool { return consistsOf(string(text), letters+digits+"_", 64) }

func oneLine(text string) string { return plain.Clip(plain.Line(text), 1000) }

// vetHandle returns the handle that an agent of host has here.
func vetHandle(handle, host string) (string, error) {
	if !consistsOf(handle, letters+digits+"-", 80) || handle[0] == '-' {
		return "", fmt.Errorf("%.40q is no handle", handle)
	}
	return names.OnHost(handle, host), nil
}

func vetSession(s *wake.Session, host string) (err error) {
	for _, field := range []*string{&s.AgentID, &s.SessionID, &s.Label, &s.Program, &s.Cwd, &s.Folder, &s.GitBranch, &s.Multiplexer, &s.TmuxSessionName, &s.Window, &s.Pane} {
		*field = oneLine(*field)
	}
	s.Host = host
	s.Handle, err = vetHandle(s.Handle, host)
	return err
}

// belongs is true for a stored wake of the agent with this handle.
func (l *Link) belongs(id, handle string) bool {
	return isID(id) && l.state.Journal.HandleOf(id) == handle
}

// isForeign is false for a wake of the agent, and for one that has yet to come.
func (l *Link) isForeign(id, handle string) bool {
	return !isID(id) || !slices.Contains([]string{"", handle}, l.state.Journal.HandleOf(id))
}

func (l *Link) vetAgent(a *fleet.Agent, host string) error {
	if err := vetSession(&a.Session, host); err != nil {
		return err
	}
	if !isWord(a.State) || a.Status != "" && !isWord(a.Status) {
		return errors.New("an agent with a malformed state was dropped")
	}
	a.Origin, a.Unheard = spool.Origin{}, fleet.Unheard(oneLine(string(a.Unheard)))
	a.Recovery = vetRecovery(a.Recovery)
	a.OpenPrompts = slices.DeleteFunc(a.OpenPrompts, func(id string) bool { return l.isForeign(id, a.Handle) })
	if l.isForeign(a.LastWake, a.Handle) {
		a.LastWake = ""
	}
	// An ended agent is forgotten by this time, so it must not lie ahead.
	if now := time.Now().UTC(); a.Since.After(now) {
		a.Since = now
	}
	return nil
}

func (l *Link) vetWake(w *wake.Wake, handle, host string) error {
	if !isID(w.ID) || !isWord(w.Trigger) || !isWord(w.Status) || !isWord(w.State) || w.Trigger == wake.TriggerHostLost || w.Session.Handle != handle {
		return errors.New("a malformed wake was dropped")
	}
	if err := vetSession(&w.Session, host); err != nil {
		return err
	}
	w.Version, w.Recovery = wake.Version, vetRecovery(w.Recovery)
	w.ReplyTo = slices.DeleteFunc(w.ReplyTo, func(id string) bool { return l.isForeign(id, w.Session.Handle) })
	if w.PaneDelta == nil {
		w.PaneDelta = []string{}
	}
	const mostActions = 50
	offered := w.Actions[:min(len(w.Actions), mostActions)]
	w.Actions = []string{}
	for _, action := range offered {
		if action, safe := l.vetAction(action, w); safe {
			w.Actions = append(w.Actions, action)
		}
	}
	return nil
}

// vetAction rebuilds a command from known words. It is safe if it can reach nothing but the wake's own agent.
func (l *Link) vetAction(action string, w *wake.Wake) (_ string, safe bool) {
	words := strings.Fields(action)
	if len(words) < 3 || len(words) > 20 || words[0] != "wakerelay" {
		return "", false
	}
	isOwnWake := func(id string) bool { return id == w.ID || l.belongs(id, w.Session.Handle) }
	switch words[1] {
	case "answer", "ack":
		safe = isOwnWake(words[2])
	case "send", "restart", "end":
		words[2] = names.OnHost(words[2], w.Session.Host)
		safe = words[2] == w.Session.Handle
	}
	known := append(fleet.Verbs(), "--allow", "--always", "--deny", "--reply", "--prompt", "--fresh", "<text>", "<n>", "<numbers>", "<reason>", "<feedback>")
	for _, word := range words[3:] {
		safe = safe && (slices.Contains(known, word) || consistsOf(word, digits, 3) || isOwnWake(word))
	}
	return strings.Join(words, " "), safe
}

func vetRecovery(r *wake.Recovery) *wake.Recovery {
	if r == nil || !isWord(r.Next) {
		return nil
	}
	return r
}

func vetSettlement(s *fleet.Settlement) *fleet.Settlement {
	if s != nil {
		s.By, s.Failure, s.AnswerID = oneLine(s.By), oneLine(s.Failure), oneLine(s.AnswerID)
	}
	return s
}
