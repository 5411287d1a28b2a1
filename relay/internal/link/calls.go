package link

import (
	"errors"
	"fmt"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
)

// This file has all that the link knows about each command's request and response.

// fields point at the parts of a request that mean something else on another host. Those that it lacks are nil.
type fields struct {
	// A request names either an agent or a wake. isNew is true for the name of an agent that is yet to start.
	agent, wake *string
	isNew       bool
	by          *string
	caller      *control.Caller
	from        *control.Surroundings
	// isRepeat is true for a request that the owner may have had before.
	isRepeat bool
}

func fieldsOf(request any) fields {
	switch r := request.(type) {
	case *control.AnswerRequest:
		return fields{wake: &r.ID, by: &r.By, caller: &r.Caller, isRepeat: r.Again}
	case *control.AckRequest:
		return fields{wake: &r.ID, by: &r.By}
	case *control.SendRequest:
		return fields{agent: &r.Agent, by: &r.By, caller: &r.Caller}
	case *control.MuteRequest:
		return fields{agent: &r.Agent}
	case *control.NameRequest:
		return fields{agent: &r.Agent}
	case *control.StartRequest:
		return fields{agent: &r.Name, isNew: true, by: &r.By, from: &r.From}
	case *control.RestartRequest:
		return fields{agent: &r.Agent, by: &r.By, from: &r.From}
	case *control.EndRequest:
		return fields{agent: &r.Agent, by: &r.By}
	}
	return fields{}
}

// detach removes what is true only on the caller's machine: its process, its pane, and its environment, which has secrets.
func (f fields) detach() {
	if f.caller != nil {
		*f.caller = control.Caller{}
	}
	if f.from != nil {
		*f.from = control.Surroundings{}
	}
}

// failure keeps the repeat of a request from being told that nothing was done.
func (f fields) failure(err error, host string) error {
	if f.isRepeat && errors.Is(err, hub.ErrNotRun) {
		return fmt.Errorf("%w: %s has been out of reach since the command went out; it may have been carried out, but cannot begin any more", fleet.ErrInterrupted, host)
	}
	return err
}

func withoutOrigin(response any) {
	if agent, is := response.(*fleet.Agent); is {
		agent.Origin = spool.Origin{}
	}
}

// vetResponse treats another host's response as its news is treated. It needs the lock.
func (l *Link) vetResponse(response any, host string) error {
	switch r := response.(type) {
	case *fleet.Agent:
		return l.vetAgent(r, host)
	case *control.SendResult:
		return l.vetOutcome(&r.Handle, r.ID, host)
	case *control.Launched:
		r.Name, r.Folder = oneLine(r.Name), oneLine(r.Folder)
		return l.vetOutcome(&r.Handle, r.SentID, host)
	case *string: // This is the handle of an agent that has ended.
		return l.vetOutcome(r, "", host)
	}
	return nil
}

func (l *Link) vetOutcome(handle *string, id, host string) (err error) {
	if *handle, err = vetHandle(*handle, host); err == nil && id != "" && l.isForeign(id, *handle) {
		err = errors.New("it names a wake of another agent")
	}
	return err
}
