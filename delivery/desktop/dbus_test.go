package desktop

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func deskWithServer(t *testing.T, keys string, capabilities ...string) (*desk, *server) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	h.StartBus()
	return newDesk(h, keys), startServer(h, capabilities...)
}

func TestNoDesktopIsSkipped(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.Script("dbus-launch", "touch "+h.Root+"/launched")
	h.Setenv("DBUS_SESSION_BUS_ADDRESS", "autolaunch:")
	h.Adopt()
	d := newDesk(h, "")
	m := d.message(notice("w", "a", wake.StatusTaskComplete, ""))
	if detail := d.expect(m, delivery.Skipped); detail != "no desktop: no D-Bus session" {
		t.Error(detail)
	}
	if _, err := diagnose(t.Context(), nil); err == nil {
		t.Error("diagnose found a desktop")
	}
	h.StartBus()
	if detail := d.expect(d.message(m.Wake), delivery.Skipped); detail != "no desktop: no notification server runs" {
		t.Error(detail)
	}
	if _, err := os.Stat(h.Root + "/launched"); err == nil || h.Read(h.Dirs.Log()) != "" {
		t.Errorf("launched a bus, or logged %q", h.Read(h.Dirs.Log()))
	}
}

func TestWhatTheServerCanDo(t *testing.T) {
	const title, command = "Permission needed · a", "sort <a >b && ls"
	for name, test := range map[string]struct {
		keys         string
		capabilities []string
		want         note
	}{
		"markup":     {"", []string{"body", "body-markup", "actions"}, note{title, "Bash: sort &lt;a &gt;b &amp;&amp; ls", []string{"default", "Open", "1", "Allow", "2", "Deny"}, 0}},
		"plain":      {"", []string{"body"}, note{title, "Bash: " + command, []string{}, 0}},
		"no buttons": {"buttons = false", []string{"body", "actions"}, note{title, "Bash: " + command, []string{}, 0}},
		"no body":    {"", []string{"actions"}, note{title + ": Bash: " + command, "Bash: " + command, []string{"default", "Open", "2", "Deny"}, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			d, s := deskWithServer(t, test.keys, test.capabilities...)
			d.deliver(permission("w", "a", command))
			if got := s.await(1); !reflect.DeepEqual(got, test.want) {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestOneAlertForEachAgent(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	d.deliver(notice("done", "a", wake.StatusTaskComplete, ""))
	d.deliver(notice("other", "b", wake.StatusTaskComplete, ""))
	d.deliver(permission("first", "a", "ls"))
	d.deliver(permission("second", "a", "rm x"))
	d.expect(d.message(notice("tool", "a", wake.StatusToolUsed, "")), delivery.Skipped)
	s.await(2, 4)

	s.press(3, "1") // the covered prompt's old button
	s.press(4, "default")
	s.press(4, "9")
	s.press(4, "2")
	d.awaitAnswers("second deny desk")
	d.settle("second")
	if back := s.await(2, 5); back.body != "Bash: ls" {
		t.Errorf("in place of the prompt that is still open: %+v", back)
	}

	d.deliver(notice("error", "a", wake.StatusAPIError, ""))
	s.await(2, 6)
	_ = s.CloseNotification(6)
	s.await(2, 7)
	d.settle("first")
	d.settle("other")
	s.await()
	d.expect(d.message(permission("first", "a", "ls")), delivery.Skipped)
}

func TestDigestStaysUntilAllItsPromptsAreSettled(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	digest := d.message(permission("second", "b", "ls"))
	digest.Earlier = []wake.Wake{permission("first", "a", "ls")}
	d.expect(digest, delivery.Done)
	d.settle("second")
	d.deliver(notice("done", "b", wake.StatusTaskComplete, ""))
	s.await(1, 2)
	d.settle("first")
	s.await(2)
}

func TestOnlyTheServerPressesButtons(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	d.deliver(permission("w", "a", "ls"))
	other, err := display.Env(d.h.DisplayEnv()).SessionBus(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	_ = other.Emit(servicePath, service+".ActionInvoked", uint32(1), "1")
	_ = other.Emit(servicePath, service+".ActionInvoked", "malformed")
	other.BusObject().Call("org.freedesktop.DBus.GetId", 0) // the bus has passed both on
	s.press(1, "2")
	d.awaitAnswers("w deny desk")
}

func TestFailedAnswerIsShown(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	d.refusal = errors.New("the pane is gone")
	d.deliver(permission("w", "a", "ls"))
	s.press(1, "1")
	if got := s.await(2); got.summary != "Your answer may not have arrived · a" || got.body != "the pane is gone" {
		t.Errorf("%+v", got)
	}
}

func TestCloseLeavesNoDeadButton(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	d.deliver(permission("w", "a", "ls"))
	_ = d.Close()
	if got := s.await(1); len(got.actions) > 0 || got.body != "Bash: ls" || got.expires != -1 {
		t.Errorf("%+v", got)
	}
}

func TestStuckServerIsGivenUp(t *testing.T) {
	d, s := deskWithServer(t, "", "body")
	d.deliver(notice("first", "a", wake.StatusTaskComplete, ""))
	s.stuck.Lock()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if result := d.Deliver(ctx, d.message(permission("w", "b", "ls"))); result.Outcome != delivery.Again {
		t.Errorf("%+v", result)
	}
	s.stuck.Unlock()
	d.deliver(permission("w", "b", "ls"))
	s.await(1, 2)
}

func TestRestartedServerReusesNumbers(t *testing.T) {
	d, s := deskWithServer(t, "", "body", "actions")
	d.deliver(permission("old", "a", "ls"))
	_ = s.conn.Close()
	next := d.message(permission("new", "b", "rm x"))
	testrig.Eventually(t, "the alert to wait", func() bool { return strings.Contains(d.Deliver(t.Context(), next).Detail, "no notification server") })
	d.expect(next, delivery.Again)
	next.Attempt = restartAttempts
	d.expect(next, delivery.Skipped)

	s = startServer(d.h, "body", "actions")
	d.expect(next, delivery.Done)
	d.settle("old")
	s.press(1, "1")
	d.awaitAnswers("new allow desk")
	s.await(1)
}

func TestDunstThroughARestartOfTheBus(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	h.StartX()
	d := newDesk(h, "")
	var answers []string
	for _, id := range []string{"before", "after"} {
		bus, dunst := h.StartBus(), h.StartDunst()
		if name, err := diagnose(t.Context(), h.DisplayEnv()); err != nil || !strings.HasPrefix(name, "dunst ") {
			t.Errorf("diagnose: %q, %v", name, err)
		}
		d.deliver(permission(id, "a", "echo '<b>' && ls"))
		h.AwaitNotifications(1)
		h.PressButton("Allow")
		answers = append(answers, id+" allow desk")
		d.awaitAnswers(answers...)
		d.settle(id)
		h.AwaitNotifications(0)
		dunst.Stop()
		bus.Stop()
	}
}
