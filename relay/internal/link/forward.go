package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/wake"
)

// Handler carries out one of the relay's calls.
type Handler[Request, Response any] = func(context.Context, Request) (Response, error)

// Forward returns a handler that sends a command to the host which owns its agent, and gives it to local if that is this one.
func Forward[Request, Response any](l *Link, call control.Call[Request, Response], local Handler[Request, Response]) Handler[Request, Response] {
	if !l.Joined() {
		return local
	}
	return func(ctx context.Context, request Request) (response Response, err error) {
		var owner *peer
		if l.state.View(func() { owner, err = l.route(fieldsOf(&request)) }); err != nil {
			return response, err
		} else if owner == nil {
			return local(ctx, request)
		}
		var conn *hub.Conn
		var host hub.Member
		// The command may have started this relay, which has then yet to try the hub.
		l.await(ctx, func() bool { conn, host = l.conn, owner.member(); return conn != nil || l.problem != "" })
		if conn == nil {
			return response, fieldsOf(&request).failure(hub.Away(host.Name, "this host has no link to the hub"), host.Name)
		}
		defer l.state.Busy()()
		fieldsOf(&request).detach()
		result, err := conn.Command(ctx, host, hub.Command{Call: string(call), Request: encode(request)})
		// The caller's next look at this journal should show what the command did.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_ = l.state.WaitFor(ctx, func() bool { return owner.Position >= result.Position })
		if err != nil {
			return response, fieldsOf(&request).failure(err, host.Name)
		}
		if err = json.Unmarshal(result.Response, &response); err == nil {
			l.state.View(func() { err = l.vetResponse(&response, host.Name) })
		}
		if err != nil {
			return *new(Response), fmt.Errorf("%w: the reply of %s cannot be read: %w", fleet.ErrUnconfirmed, host.Name, err)
		}
		return response, nil
	}
}

// route finds the host that a request is for, and makes the request name its agent as that host does.
// It is nil for this host, which also explains a name that fits no agent. It needs the lock.
func (l *Link) route(f fields) (*peer, error) {
	var host string
	switch {
	case f.wake != nil:
		// A wake about a silent host, and one of a host that has left, is this host's to settle.
		if entry, err := l.state.Journal.Entry(*f.wake); err == nil && entry.Wake.Trigger != wake.TriggerHostLost {
			_, host = names.SplitHost(entry.Wake.Session.Handle)
			*f.wake = entry.Wake.ID
		}
	case f.agent != nil:
		name := *f.agent
		if a, err := l.state.Agents.Find(name); err == nil && !f.isNew {
			name = a.Handle
		}
		bare, named := names.SplitHost(name)
		if named == "" {
			return nil, nil
		}
		if named != l.self.Name && l.peers[named] == nil {
			return nil, l.unknownHost(named)
		}
		*f.agent, host = bare, named
	}
	return l.peers[host], nil
}

func (l *Link) unknownHost(name string) error {
	if !l.self.Operator {
		return fmt.Errorf("%s is no operator, so it commands only its own agents", l.self.Name)
	}
	return fmt.Errorf("no host is called %q; `wakerelay hosts` lists them", name)
}

// acceptor carries out an operator's command on this host.
type acceptor func(ctx context.Context, operator string, request json.RawMessage) (json.RawMessage, error)

// Accept lets operators make a call. It must come before Run.
func Accept[Request, Response any](l *Link, call control.Call[Request, Response], local Handler[Request, Response]) {
	l.accepted[string(call)] = func(ctx context.Context, operator string, text json.RawMessage) (_ json.RawMessage, err error) {
		var request Request
		if err := json.Unmarshal(text, &request); err != nil {
			return nil, err
		}
		f := fieldsOf(&request)
		if f.by != nil {
			*f.by += " on " + operator
		}
		if f.detach(); f.isNew {
			f.from.Dir, _ = os.UserHomeDir() // Without one, the start says that it has no folder.
		}
		if l.state.View(func() { err = l.keepLocal(f) }); err != nil {
			return nil, err
		}
		response, err := local(ctx, request)
		withoutOrigin(&response)
		return encode(response), err
	}
}

// keepLocal stops a command from meaning a third host's agent, which this host knows too if it is an operator. It needs the lock.
func (l *Link) keepLocal(f fields) error {
	if f.agent != nil && !f.isNew {
		own := slices.DeleteFunc(l.state.Agents.Public(), func(a fleet.Agent) bool { return names.IsRemote(a.Handle) })
		found, err := fleet.Find(own, *f.agent)
		if err == nil {
			*f.agent = found.Handle
		} else if _, other := l.state.Agents.Find(*f.agent); other == nil {
			return err
		}
	}
	if f.wake != nil && names.IsRemote(l.state.Journal.HandleOf(*f.wake)) {
		return errors.New("the wake is another host's")
	}
	return nil
}

func (l *Link) carryOut(ctx context.Context, operator string, command hub.Command) (result hub.Result) {
	accept := l.accepted[command.Call]
	if accept == nil {
		return hub.Failure(fmt.Errorf("this host's wakerelay takes no command %.40q from other hosts", command.Call))
	}
	response, err := accept(ctx, operator, command.Request)
	if result.Response = response; err != nil {
		result = hub.Failure(err)
	}
	l.state.View(func() { result.Position = l.newest })
	return result
}
