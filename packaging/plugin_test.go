package packaging

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func installPlugin(h *testrig.Home, client testrig.Client) {
	h.InstallClaude(client)
	run(h, "claude", "plugin", "marketplace", "add", testrig.Root())
	run(h, "claude", "plugin", "install", "wakerelay@wakerelay")
}

func TestThePluginListensToWhatRegisterHooksDoes(t *testing.T) {
	t.Parallel()
	type hooks struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct{ Timeout int }
		}
	}
	h := testrig.NewHome(t)
	plugin := hooks{Hooks: testrig.Decode[hooks](h, `{"hooks":{}}`).Hooks}
	for _, each := range [][2]string{{"hooks.json", "2.0.76"}, {"newer.json", "99.0.0"}} {
		maps.Copy(plugin.Hooks, testrig.Decode[hooks](h, h.Read(testrig.Root()+"/plugin/hooks/"+each[0])).Hooks)
		h.Script("claude", "echo "+each[1])
		h.Must("register-hooks")
		if want := testrig.Decode[hooks](h, h.Read(h.Dir+"/.claude/settings.json")); !reflect.DeepEqual(plugin, want) {
			t.Errorf("with %s:\n%+v, want\n%+v", each[0], plugin, want)
		}
	}
}

func TestThePluginIsValidAndHarmlessWithoutThePrograms(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	h.Setenv("WAKERELAY_PLUGIN_PATH", h.Path)
	installPlugin(h, testrig.Current)
	run(h, "claude", "plugin", "validate", testrig.Root())
	run(h, "claude", "plugin", "validate", testrig.Root()+"/plugin")
	pane := h.StartClaude("warden")
	pane.Await("wakerelay is not installed")
	pane.Say("/wakerelay:status")
	pane.Await("Heard:")
	if !h.Model().Heard("wakerelay is not installed") || strings.Contains(pane.Screen(), "hook error") {
		t.Error("the slash command did not say why, or a hook failed")
	}
}

func TestThePluginsMCPServerConnects(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	installPlugin(h, testrig.Current)
	if got := run(h, "claude", "mcp", "list"); !strings.Contains(got, "wakerelay") || !strings.Contains(got, "Connected") {
		t.Error(got)
	}
}

func TestThePluginAloneWakesAndRunsItsCommands(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	installPlugin(h, testrig.Current)
	pane := h.StartClaude("warden")
	say(h, pane, "hello")
	pane.Say("/wakerelay:mute --for 1h")
	h.Next(wake.TriggerResponseComplete)
	if !slices.ContainsFunc(h.Status().Agents, func(a fleet.Agent) bool { return a.Mute != nil }) {
		t.Errorf("not muted: %+v", h.Status())
	}
	for command, output := range map[string]string{"/wakerelay:status": "HANDLE", "/wakerelay:sms status": "no SMS destination"} {
		pane.Say(command)
		if h.Next(wake.TriggerResponseComplete); !h.Model().Heard(output) {
			t.Errorf("%s did not show %q", command, output)
		}
	}
	pane.Say("play:overloaded")
	h.Next(wake.TriggerAPIError)
}

func TestThePluginBesideRegisterHooksDoublesNoWake(t *testing.T) {
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			h := testrig.NewHome(t)
			installPlugin(h, client)
			h.Must("register-hooks")
			// The plugin finds this on PATH, which shows that both ways in really ran.
			h.Script("wakerelay-hook", "echo >>"+h.Root+"/plugin-ran; exec "+testrig.Bin(t)+"/wakerelay-hook")
			pane := h.StartClaude("warden")
			say(h, pane, "hello")
			pane.Say("play:ask")
			h.Must("answer", h.Next(wake.TriggerQuestion).ID, "--reply", "SQLite")
			h.Next(wake.TriggerResponseComplete)
			pane.Say("play:permission")
			h.Must("answer", h.Next(wake.TriggerPermission).ID, "--allow")
			h.Next(wake.TriggerResponseComplete)
			pane.Say("/exit")
			h.Next(wake.TriggerSessionEnd)
			testrig.Eventually(t, "the client to end", func() bool { return pane.Screen() == "" })

			var got []wake.Trigger
			for _, w := range h.Wakes() {
				if w.Trigger != wake.TriggerSubagentComplete { // the old client makes them up
					got = append(got, w.Trigger)
				}
			}
			want := []wake.Trigger{
				wake.TriggerSessionStart, wake.TriggerResponseComplete,
				wake.TriggerQuestion, wake.TriggerQuestionAnswered, wake.TriggerResponseComplete,
				wake.TriggerPermission, wake.TriggerToolUsed, wake.TriggerResponseComplete, wake.TriggerSessionEnd,
			}
			if !slices.Equal(got, want) || h.Read(h.Root+"/plugin-ran") == "" {
				t.Errorf("%q", got)
			}
		})
	}
}
