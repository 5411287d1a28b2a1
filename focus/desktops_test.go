package focus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/pane"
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
		env                       display.Env
		program, body, last, fail string
	}{
		"sway":     {display.Env{"SWAYSOCK": "s"}, "swaymsg", "echo '" + swayTree + "'", "swaymsg [con_id=7] focus", ""},
		"Hyprland": {display.Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"}, "hyprctl", hyprClients + "echo ok", "hyprctl dispatch focuswindow address:0xb", ""},
		"Hyprland with Lua": {
			display.Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"},
			"hyprctl", hyprClients + `case $2 in hl.*) echo ok;; *) echo error;; esac`,
			`hyprctl dispatch hl.dsp.focus({ window = "address:0xb" })`, "",
		},
		"Hyprland refuses": {display.Env{"HYPRLAND_INSTANCE_SIGNATURE": "h"}, "hyprctl", hyprClients + "echo No such window", "", "No such window"},
		"KDE": {
			display.Env{"WAYLAND_DISPLAY": "w", "XDG_CURRENT_DESKTOP": "KDE"},
			"kdotool", `case $* in "search --all --pid PID") echo '{uuid}';; "search --pid"*) echo '{other}' '{uuid}';; esac`, "kdotool windowactivate {uuid}", "",
		},
		"KDE without kdotool": {display.Env{"WAYLAND_DISPLAY": "w", "XDG_CURRENT_DESKTOP": "KDE"}, "other", "", "", "kdotool"},
		"wlroots":             {display.Env{"WAYLAND_DISPLAY": "w"}, "wlrctl", "", "wlrctl toplevel focus title:[a1] bold-otter", ""},
		"wlroots, no match":   {display.Env{"WAYLAND_DISPLAY": "w"}, "wlrctl", "exit 1", "", "no window shows the title"},
		"WezTerm":             {display.Env{"WEZTERM_PANE": "3"}, "wezterm", "", "wezterm cli --no-auto-start activate-pane --pane-id 3", ""},
		"kitty":               {display.Env{"KITTY_WINDOW_ID": "2", "KITTY_LISTEN_ON": "unix:k"}, "kitty", "", "kitty @ --to unix:k focus-window --match id:2", ""},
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
	env := display.Env(h.DisplayEnv())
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
	agent := h.StartTerminal("cat")
	tty := agent.TTY
	calls := standIn(h, "open", "")
	// Where TERM_PROGRAM names it, this Ghostty is an older one, whose terminals have no tty.
	standIn(h, "osascript", `case $2 in *"tty of t"*) [ "$TERM_PROGRAM" != ghostty ] || exit 1;; esac; echo found`)
	h.Script("lsappinfo", `echo '"CFBundleIdentifier"="com.apple.Terminal"'`)
	h.Adopt()
	for _, test := range []struct {
		env            display.Env
		override, want string
		attention      attention
	}{
		{display.Env{"TERM_PROGRAM": "Apple_Terminal"}, "", "end run " + tty + "\nopen -b com.apple.Terminal", unknown},
		{display.Env{"TERM_PROGRAM": "tmux", "ITERM_SESSION_ID": "w0"}, "", "end run " + tty + "\nopen -b com.googlecode.iterm2", elsewhere},
		{display.Env{"TERM_PROGRAM": "ghostty"}, "", "end run title\nopen -b com.mitchellh.ghostty", elsewhere},
		{display.Env{"TERM_PROGRAM": "vscode", "__CFBundleIdentifier": "com.vscodium"}, "", "open -b com.vscodium /src/shop", elsewhere},
		{display.Env{"__CFBundleIdentifier": display.Ghostty}, "", "end run " + tty + "\nopen -b com.mitchellh.ghostty", elsewhere},
		{display.Env{}, "org.alacritty", "open -b org.alacritty", elsewhere},
		{display.Env{"TERM_PROGRAM": "zed"}, "com.apple.terminal", "open -b com.apple.terminal", unknown},
	} {
		config, in := registry.Defaults(), terminal{tty: tty, env: test.env}
		config.Focus.BundleID = test.override
		if err := in.raiseApplication(t.Context(), config, "/src/shop", "title"); err != nil || !strings.HasSuffix(h.Read(calls), test.want+"\n") {
			t.Errorf("%v: %v after:\n%s", test.env, err, h.Read(calls))
		}
		if got := in.applicationFocus(t.Context(), config); got != test.attention {
			t.Errorf("%v: attention %d", test.env, got)
		}
	}
	wantError(t, terminal{}.raiseApplication(t.Context(), registry.Defaults(), "", ""), "bundle_id")
	testrig.Eventually(t, "the title to be reset without a stack", func() bool { return strings.HasSuffix(agent.Received(), "\x1b]2;\a\x1b[23;2t") })

	for _, silent := range []string{"", `echo '"CFBundleIdentifier"=[ NULL ]'`} {
		h.Script("lsappinfo", silent)
		if got := (terminal{env: display.Env{"TERM_PROGRAM": "ghostty"}}).applicationFocus(t.Context(), registry.Defaults()); got != unknown {
			t.Errorf("%q gives attention %d", silent, got)
		}
	}
}

func TestOneOfSeveralWindowsIsNoEvidence(t *testing.T) {
	h := testrig.NewBareHome(t)
	agent := h.StartTerminal("cat")
	standIn(h, "xdotool", "case $1 in search) echo 11 12;; getactivewindow) echo 12;; esac")
	h.Adopt()
	for id, want := range map[string]attention{"": elsewhere, "11": elsewhere, "12": focused} {
		in := terminal{pid: agent.PID, env: display.Env{"DISPLAY": "stand-in", "WINDOWID": id}}
		if got := in.focus(t.Context(), registry.Defaults()); got != want {
			t.Errorf("WINDOWID %q gives attention %d", id, got)
		}
	}
}

func TestNewZellijRefusalsStartNoSearch(t *testing.T) {
	for said, want := range map[string]string{"Pane Terminal(3) is already focused": "", "Pane with id Terminal(3) not found": "is gone", "Timed out": "Timed out"} {
		h := testrig.NewBareHome(t)
		calls := standIn(h, "zellij", `case $3 in list-clients) echo 1 terminal_0 sh;; *) echo "`+said+`" >&2; exit 2;; esac`)
		err := Pane(t.Context(), pane.Ref{Kind: pane.Zellij, Program: h.Path + "/zellij", Socket: h.Root, Session: "work", ID: "terminal_3"})
		if want != "" {
			wantError(t, err, want)
		} else if err != nil {
			t.Errorf("%s: %v", said, err)
		}
		if !strings.HasSuffix(h.Read(calls), "focus-pane-id terminal_3\n") {
			t.Errorf("%s:\n%s", said, h.Read(calls))
		}
	}
}
