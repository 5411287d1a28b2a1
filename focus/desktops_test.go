package focus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
)

// standIn is a program that logs its arguments to the file that it returns, then runs body.
func standIn(h *testrig.Home, program, body string) string {
	h.Script(program, fmt.Sprintf(`echo "%s $*" >>%s/calls`+"\n%s", program, h.Root, body))
	return h.Root + "/calls"
}

func TestWaylandDesktopsAndEmulators(t *testing.T) {
	const swayTree = `{"id":1,"nodes":[{"id":4,"pid":1,"focused":true,"floating_nodes":[{"id":7,"pid":PID,"name":"sh"}]}]}`
	const hyprClients = `[ "$1" = -j ] && echo '[{"address":"0xa","pid":1},{"address":"0xb","pid":PID,"focusHistoryID":1}]' && exit; `
	for name, test := range map[string]struct {
		env                       Env
		program, body, last, fail string
	}{
		"sway":     {Env{"SWAYSOCK": "s"}, "swaymsg", "echo '" + swayTree + "'", "swaymsg [con_id=7] focus", ""},
		"Hyprland": {Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"}, "hyprctl", hyprClients + "echo ok", "hyprctl dispatch focuswindow address:0xb", ""},
		"Hyprland with Lua": {
			Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"},
			"hyprctl", hyprClients + `case $2 in hl.*) echo ok;; *) echo error;; esac`,
			`hyprctl dispatch hl.dsp.focus({ window = "address:0xb" })`, "",
		},
		"Hyprland refuses": {Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"}, "hyprctl", hyprClients + "echo No such window", "", "No such window"},
		"KDE": {
			Env{"WAYLAND_DISPLAY": "w", "XDG_CURRENT_DESKTOP": "KDE"},
			"kdotool", `[ "$*" != "search --pid PID" ] || echo '{uuid}'`, "kdotool windowactivate {uuid}", "",
		},
		"KDE without kdotool": {Env{"WAYLAND_DISPLAY": "w", "XDG_CURRENT_DESKTOP": "KDE"}, "other", "", "", "kdotool"},
		"wlroots":             {Env{"WAYLAND_DISPLAY": "w"}, "wlrctl", "", "wlrctl toplevel focus title:[a1] bold-otter", ""},
		"wlroots, no match":   {Env{"WAYLAND_DISPLAY": "w"}, "wlrctl", "exit 1", "", "no window shows the title"},
		"WezTerm":             {Env{"WEZTERM_PANE": "3"}, "wezterm", "", "wezterm cli --no-auto-start activate-pane --pane-id 3", ""},
		"kitty":               {Env{"KITTY_WINDOW_ID": "2", "KITTY_LISTEN_ON": "unix:k"}, "kitty", "", "kitty @ --to unix:k focus-window --match id:2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := testrig.NewBareHome(t)
			agent := h.StartTerminal("cat")
			calls := standIn(h, test.program, strings.ReplaceAll(test.body, "PID", fmt.Sprint(agent.PID)))
			t.Setenv("PATH", h.Path)
			err := focusOn(t, spool.Origin{Process: processOf(agent.PID), Env: test.env})
			if test.fail != "" {
				wantError(t, err, test.fail)
			} else if err != nil || !strings.HasSuffix(h.Read(calls), test.last+"\n") {
				t.Errorf("%v after:\n%s", err, h.Read(calls))
			}
		})
	}
}

func TestGNOMEFindsTheWindowByAPassingTitle(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.StartBus()
	agent := h.StartTerminal("cat")
	env := Env(h.DisplayEnv())
	env["WAYLAND_DISPLAY"], env["XDG_CURRENT_DESKTOP"] = "w", "ubuntu:GNOME"
	origin := spool.Origin{Process: processOf(agent.PID), Env: env}
	wantError(t, focusOn(t, origin), "Activate Window By Title")

	shell, err := env.SessionBus(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer shell.Close()
	_ = shell.ExportMethodTable(map[string]any{"activateBySubstring": func(title string) (bool, *dbus.Error) {
		return strings.HasSuffix(agent.Received(), "\x1b]2;"+title+"\a"), nil
	}}, "/de/lucaswerkmeister/ActivateWindowByTitle", "de.lucaswerkmeister.ActivateWindowByTitle")
	_, _ = shell.RequestName("org.gnome.Shell", 0)
	testrig.Eventually(t, "the window to be found", func() bool { return focusOn(t, origin) == nil })
	testrig.Eventually(t, "the old title", func() bool { return strings.HasSuffix(agent.Received(), "\x1b[23;2t") })
}

func TestMacOS(t *testing.T) {
	h := testrig.NewBareHome(t)
	tty := h.StartTerminal("cat").TTY
	calls := standIn(h, "open", "")
	standIn(h, "osascript", "echo found")
	h.Script("lsappinfo", `echo '"CFBundleIdentifier"="com.apple.Terminal"'`)
	h.Adopt()
	for _, test := range []struct {
		env            Env
		override, want string
		attention      attention
	}{
		{Env{"TERM_PROGRAM": "Apple_Terminal"}, "", "end run " + tty + "\nopen -b com.apple.Terminal", unknown},
		{Env{"TERM_PROGRAM": "tmux", "ITERM_SESSION_ID": "w0"}, "", "end run " + tty + "\nopen -b com.googlecode.iterm2", elsewhere},
		{Env{"TERM_PROGRAM": "ghostty"}, "", "end run title\nopen -b com.mitchellh.ghostty", elsewhere},
		{Env{"TERM_PROGRAM": "vscode", "__CFBundleIdentifier": "com.vscodium"}, "", "open -b com.vscodium /src/shop", elsewhere},
		{Env{}, "org.alacritty", "open -b org.alacritty", unknown},
	} {
		config, in := registry.Defaults(), terminal{tty: tty, env: test.env}
		config.Focus.BundleID = test.override
		if err := in.raiseApplication(t.Context(), config, "/src/shop", "title"); err != nil || !strings.HasSuffix(h.Read(calls), test.want+"\n") {
			t.Errorf("%v: %v after:\n%s", test.env, err, h.Read(calls))
		}
		if got := in.applicationFocus(t.Context()); got != test.attention {
			t.Errorf("%v: attention %d", test.env, got)
		}
	}
	wantError(t, terminal{}.raiseApplication(t.Context(), registry.Defaults(), "", ""), "bundle_id")
}
