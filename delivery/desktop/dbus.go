package desktop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/esiqveland/notify"
	"github.com/godbus/dbus/v5"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	service     = "org.freedesktop.Notifications"
	servicePath = "/org/freedesktop/Notifications"
	clickAction = "default"
)

// buses holds one lasting connection to each session bus: servers report a click only to the connection that showed the notification.
type buses struct {
	mu   sync.Mutex
	open map[string]*bus
}

func (all *buses) screen(ctx context.Context, env display.Env) (screen, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := strings.Join(env.BusAddresses(), ";")
	b := all.open[key]
	if b == nil || !b.conn.Connected() {
		conn, err := env.SessionBus(ctx, dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
		if errors.Is(err, display.ErrNoBus) {
			return nil, absence{reason: err.Error()}
		}
		if err == nil {
			b, err = listen(ctx, conn)
		}
		if err != nil {
			return nil, fmt.Errorf("D-Bus: %w", err)
		}
		if all.open == nil {
			all.open = map[string]*bus{}
		}
		all.open[key] = b
	}
	return b, b.ensureServer(ctx, env)
}

func (all *buses) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, b := range all.open {
		b.close()
	}
	all.open = nil
}

type bus struct {
	conn *dbus.Conn

	mu         sync.Mutex
	posts      map[postID]post
	seenServer bool
}

// postID includes the server's unique name, because a restarted server gives the same numbers to other notifications.
type postID struct {
	server string
	number uint32
}

type post struct {
	card *card
	note notify.Notification
}

// listen reads the signals itself: notify.Notifier would take them from any sender.
func listen(ctx context.Context, conn *dbus.Conn) (*bus, error) {
	if err := conn.AddMatchSignalContext(ctx, dbus.WithMatchObjectPath(servicePath), dbus.WithMatchInterface(service)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	b := &bus{conn: conn, posts: map[postID]post{}}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	go func() {
		for signal := range signals {
			b.handle(signal)
		}
	}()
	return b, nil
}

func (b *bus) handle(signal *dbus.Signal) {
	if len(signal.Body) != 2 {
		return
	}
	number, _ := signal.Body[0].(uint32)
	id := postID{signal.Sender, number}
	b.mu.Lock()
	defer b.mu.Unlock()
	p, ours := b.posts[id]
	key, _ := signal.Body[1].(string)
	switch {
	case !ours:
	case signal.Name == service+".NotificationClosed":
		delete(b.posts, id)
		go p.card.gone()
	case signal.Name != service+".ActionInvoked" || !slices.ContainsFunc(p.note.Actions, func(a notify.Action) bool { return a.Key == key }):
	case key == clickAction:
		if p.card.open != nil {
			go p.card.open()
		}
	default:
		index, _ := strconv.Atoi(key)
		go p.card.choose(p.card.Choices[index-1].Reply)
	}
}

func (b *bus) server(ctx context.Context) (name string, err error) {
	err = b.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, service).Store(&name)
	return name, err
}

// ensureServer has the bus start its notification server only for an agent with a display, where one could work.
func (b *bus) ensureServer(ctx context.Context, env display.Env) error {
	_, err := b.server(ctx)
	if err != nil && env.Graphical() {
		err = b.conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.StartServiceByName", 0, service, uint32(0)).Err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, refused := errors.AsType[dbus.Error](err); refused {
		return absence{"no notification server runs", b.seenServer}
	}
	b.seenServer = b.seenServer || err == nil
	return err
}

func (b *bus) name(ctx context.Context) (string, error) {
	info, err := await(ctx, func() (notify.ServerInformation, error) { return notify.GetServerInformation(b.conn) })
	return strings.TrimSpace(info.Name + " " + info.Version), err
}

func (b *bus) show(ctx context.Context, c *card) (func(context.Context), error) {
	// Asked each time, as another server may have taken over. A stuck one is also found out here, before it holds a copy.
	capabilities, err := await(ctx, func() ([]string, error) { return notify.GetCapabilities(b.conn) })
	if err != nil {
		return nil, err
	}
	server, err := b.server(ctx)
	if err != nil {
		return nil, err
	}
	note := compose(c, capabilities)
	// Held through the call, so that a signal about the new notification finds it.
	b.mu.Lock()
	defer b.mu.Unlock()
	number, err := await(ctx, func() (uint32, error) { return notify.SendNotification(b.conn, note) })
	if err != nil {
		return nil, err
	}
	id := postID{server, number}
	maps.DeleteFunc(b.posts, func(old postID, _ post) bool { return old.server != server })
	b.posts[id] = post{c, note}
	return func(ctx context.Context) {
		b.mu.Lock()
		_, up := b.posts[id]
		delete(b.posts, id)
		b.mu.Unlock()
		if up {
			b.conn.Object(server, servicePath).CallWithContext(ctx, service+".CloseNotification", dbus.FlagNoReplyExpected, number)
		}
	}, nil
}

func compose(c *card, capabilities []string) notify.Notification {
	can := func(capability string) bool { return slices.Contains(capabilities, capability) }
	note := notify.Notification{
		AppName: appName, AppIcon: icon(c), Summary: c.Heading(), Body: c.Body(),
		ExpireTimeout: notify.ExpireTimeoutSetByNotificationServer,
	}
	note.SetUrgency(notify.UrgencyNormal)
	note.AddHint(notify.Hint{ID: "suppress-sound", Variant: dbus.MakeVariant(true)})
	if c.wake.Status == wake.StatusToolUsed {
		note.SetUrgency(notify.UrgencyLow)
	}
	if len(c.prompts) > 0 {
		note.ExpireTimeout = notify.ExpireTimeoutNever
	}
	if can("body-markup") {
		note.Body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(note.Body)
	}
	if !can("body") {
		note.Summary += ": " + strings.ReplaceAll(c.Summary, "\n", "; ")
	}
	if !can("actions") {
		return note
	}
	// Without a default, some servers take a plain click for a button.
	if c.open != nil || len(c.Choices) > 0 {
		note.Actions = append(note.Actions, notify.NewDefaultAction(c.openLabel))
	}
	for i, choice := range c.Choices {
		// A title is cut to the width of the screen.
		if can("body") || choice.Reply.Decision != fleet.Allow {
			note.Actions = append(note.Actions, notify.Action{Key: strconv.Itoa(i + 1), Label: choice.Label})
		}
	}
	return note
}

func icon(c *card) string {
	switch {
	case len(c.prompts) > 0:
		return "dialog-question"
	case c.Kind == alert.Error:
		return "dialog-error"
	case c.Kind == alert.Warning:
		return "dialog-warning"
	}
	return "dialog-information"
}

// close takes the buttons off what is still up, and lets it expire: nobody will close it later.
func (b *bus) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	server, _ := b.server(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, p := range b.posts {
		if id.server == server && len(p.card.prompts) > 0 {
			p.note.ReplacesID, p.note.Actions, p.note.ExpireTimeout = id.number, nil, notify.ExpireTimeoutSetByNotificationServer
			_, _ = await(ctx, func() (uint32, error) { return notify.SendNotification(b.conn, p.note) })
		}
	}
	clear(b.posts)
	_ = b.conn.Close()
}

// await gives up on a library call that takes no context.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, fmt.Errorf("the notification server does not answer: %w", ctx.Err())
	}
}
