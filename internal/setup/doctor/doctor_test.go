package doctor_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/setup/doctor"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

const noDesktop = "[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n"

// healthy is a user with whom the doctor finds no fault.
func healthy(t *testing.T) *testrig.Home {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Script("claude", "echo '2.1.358 (Claude Code)'")
	h.Script("tmux", "echo tmux 3.4")
	h.Config(noDesktop)
	h.Must("register-hooks")
	return h
}

// troubles runs the doctor, and gives "level check: summary" for all that is not ok.
func troubles(h *testrig.Home, flags ...string) (found []string) {
	h.T.Helper()
	result, code := h.Run(append([]string{"doctor", "--json"}, flags...)...), 0
	for _, finding := range testrig.Decode[[]doctor.Finding](h, result.Stdout) {
		if finding.Level == doctor.OK {
			continue
		}
		found = append(found, string(finding.Level)+" "+finding.Check+": "+finding.Summary)
		if finding.Level == doctor.Problem {
			code = 1
		}
		if finding.Remedy == "" && finding.Level != doctor.Fixed {
			h.T.Errorf("no remedy: %+v", finding)
		}
	}
	if result.Code != code {
		h.T.Errorf("%+v", result)
	}
	return found
}

// expect takes each finding as its start, "…", and a part of the rest.
func expect(h *testrig.Home, got []string, want ...string) {
	h.T.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		start, part, _ := strings.Cut(want, "…")
		return strings.HasPrefix(got, start) && strings.Contains(got, part)
	}) {
		h.T.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func chmod(h *testrig.Home, path string, mode os.FileMode) {
	if err := os.Chmod(path, mode); err != nil {
		h.T.Fatal(err)
	}
}

func settingsOf(h *testrig.Home) string { return h.Dir + "/.claude/settings.json" }

func TestTheSampleEventReachesNobody(t *testing.T) {
	h := healthy(t)
	inbox := h.NewInbox("boss")
	h.Config(noDesktop + inbox.Table)
	if got := h.Must("doctor"); !strings.Contains(got, "made a wake of a sample event") || !strings.Contains(got, "boss (command)") {
		t.Error(got)
	}
	expect(h, troubles(h))
	if len(h.Wakes())+len(inbox.Wakes()) > 0 {
		t.Error("the sample was journalled or delivered")
	}
}

func TestWhatFixMends(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*testrig.Home)
		want  string
	}{
		"not registered": {func(h *testrig.Home) { h.Must("register-hooks", "--remove") }, "registration…not registered"},
		"a newer client": {func(h *testrig.Home) {
			h.Script("claude", "echo 2.1.200")
			h.Must("register-hooks")
			h.Script("claude", "echo 2.1.358")
		}, "registration…2.1.358 also offers Interrupt"},
		"an older client":  {func(h *testrig.Home) { h.Script("claude", "echo 2.1.45") }, "registration…does not know PermissionDenied"},
		"the guard now on": {func(h *testrig.Home) { h.Config(noDesktop + "[guard]\nenabled = true") }, "registration…PreToolUse"},
		"the guard with only the plugin": {func(h *testrig.Home) {
			h.Write(settingsOf(h), `{"enabledPlugins":{"wakerelay@wakerelay":true}}`)
			expect(h, troubles(h))
			h.Config(noDesktop + "[guard]\nenabled = true")
		}, "registration…the plugin alone"},
		"a moved hook": {func(h *testrig.Home) {
			h.Write(settingsOf(h), strings.ReplaceAll(h.Read(settingsOf(h)), testrig.Bin(h.T), "/gone"))
		}, "registration…/gone/wakerelay-hook, which cannot be run"},
		"open state": {func(h *testrig.Home) { chmod(h, h.Dirs.State, 0o755) }, "permissions…0755"},
		"an open secret": {func(h *testrig.Home) {
			chmod(h, h.Dirs.ConfigFile(), 0o644)
			expect(h, troubles(h))
			h.Config(noDesktop + "[destinations.team]\ntype = \"webhook\"\nurl = \"http://127.0.0.1:9/x\"")
			chmod(h, h.Dirs.ConfigFile(), 0o644)
		}, "permissions…holds a secret"},
	} {
		t.Run(name, func(t *testing.T) {
			h := healthy(t)
			c.spoil(h)
			expect(h, troubles(h), "problem "+c.want)
			if got := h.Run("doctor").Stdout; !strings.Contains(got, "doctor --fix") {
				t.Error(got)
			}
			expect(h, troubles(h, "--fix"), "fixed "+c.want)
			expect(h, troubles(h))
		})
	}
}

func TestWhatIsLeftToTheUser(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*testrig.Home)
		want  []string
	}{
		"no client": {func(h *testrig.Home) { h.Script("claude", "exit 127") }, []string{"warning client"}},
		"too old a client": {
			func(h *testrig.Home) { h.Script("claude", "echo 2.0.1") },
			[]string{"problem client…2.0.76", "problem registration"},
		},
		"broken settings": {func(h *testrig.Home) { h.Write(settingsOf(h), "{,}") }, []string{"problem registration…line 1"}},
		"a project's settings": {func(h *testrig.Home) {
			h.Write(h.Project+"/.claude/settings.json", `{"disableAllHooks":true,"hooks":{"Stop":[{"hooks":[{"command":"notify-send x"}]}]}}`)
		}, []string{"problem registration…every hook off", "warning registration…notify-send"}},
		"config": {func(h *testrig.Home) {
			h.Config("languag = 'de'\n" + noDesktop)
			h.Setenv("WAKERELAY_OFF", "1")
		}, []string{`problem config…did you mean "language"`, "warning config…WAKERELAY_OFF"}},
		"a broken second installation": {func(h *testrig.Home) {
			h.Exec(h.Command("cp", testrig.Bin(h.T)+"/wakerelay", h.Path))
			h.Script("wakerelay-hook", "exit 0")
		}, []string{"problem hook…stored no wake", "warning registration…another installation"}},
		"a hook of another version": {func(h *testrig.Home) {
			h.Exec(h.Command("cp", testrig.Bin(h.T)+"/wakerelay", h.Path))
			h.Script("wakerelay-hook", `[ -z "$1" ] && exec `+testrig.Bin(h.T)+"/wakerelay-hook; echo wakerelay-hook version v0.1")
			h.Must("register-hooks")
		}, []string{"warning hook…v0.1"}},
		"no hook": {
			func(h *testrig.Home) { h.Exec(h.Command("cp", testrig.Bin(h.T)+"/wakerelay", h.Path)) },
			[]string{"problem hook…must be installed beside"},
		},
		"a relay that cannot start": {func(h *testrig.Home) {
			h.Write(h.Dirs.Socket()+"/in-the-way", "")
			chmod(h, h.Dirs.Socket(), 0o700)
			h.Hook(h.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}))
		}, []string{"problem relay…does not start"}},
		"no multiplexer": {func(h *testrig.Home) {
			h.Script("tmux", "exit 127")
			h.Script("zellij", "exit 127")
		}, []string{"warning multiplexer"}},
		"no desktop": {
			func(h *testrig.Home) { h.Config("[destinations.desktop]\ntype = \"desktop\"\nsound = false") },
			[]string{"warning desktop…no pop-ups"},
		},
		"destinations": {func(h *testrig.Home) {
			chmod(h, h.Write(h.Dir+"/key", "k"), 0o644)
			h.Config(noDesktop + `[destinations]
a = { type = "command", command = ["no-such-orchestrator"] }
b = { type = "pane", target = "boss" }
c = { type = "webhook", url = "env:TEAM_URL", token = "file:~/absent", headers = { X-Key = "file:~/key" } }`)
		}, []string{
			"warning permissions…/key", "problem destination: a…no-such-orchestrator", "warning destination: b…boss",
			"warning destination: c…TEAM_URL", "problem destination: c…absent",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := healthy(t)
			c.spoil(h)
			before := h.Read(settingsOf(h))
			if expect(h, troubles(h, "--fix"), c.want...); h.Read(settingsOf(h)) != before {
				t.Error("--fix changed the settings")
			}
		})
	}
}

func TestFailingDeliveriesAreReported(t *testing.T) {
	h := healthy(t)
	h.Config(noDesktop + "[destinations.boss]\ntype = \"command\"\ncommand = [\"false\"]\ngive_up_after = \"1ms\"")
	h.Hook(h.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}))
	testrig.Eventually(t, "the failure to be reported", func() bool {
		return slices.Contains(troubles(h), "warning destination: boss: 1 failed for good")
	})
}

func TestARegistrationThatMatchesTooMuchStillWorks(t *testing.T) {
	h := healthy(t)
	registered := h.Read(settingsOf(h))
	h.Write(settingsOf(h), strings.Replace(registered, claude.NoticeTypes, "", 1))
	expect(h, troubles(h), "warning …runs the hook for events that it ignores: some of Notification")
	h.Write(settingsOf(h), strings.Replace(registered, claude.NoticeTypes, "idle_prompt", 1))
	expect(h, troubles(h), "problem …out of date for this client and config: Notification")
}
