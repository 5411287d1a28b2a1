package register_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const mine = "{\n  \"model\": \"opus\"\n}\n"

func homeWithClient(t *testing.T, version string) (h *testrig.Home, settings string) {
	t.Parallel()
	h = testrig.NewHome(t)
	h.Script("claude", "echo '"+version+" (Claude Code)'")
	return h, h.Write(h.Dir+"/.claude/settings.json", mine)
}

func run(t *testing.T, h *testrig.Home, argv ...string) string {
	t.Helper()
	result := h.Exec(h.Command(argv[0], argv[1:]...))
	if result.Code != 0 {
		t.Fatalf("%q: %+v", argv, result)
	}
	return result.Stdout
}

func TestDryRunRegisterAndRemove(t *testing.T) {
	h, settings := homeWithClient(t, "2.1.358")
	diff := h.Must("register-hooks", "--dry-run")
	if _, err := os.Stat(h.Dirs.State); err == nil || h.Read(settings) != mine || !strings.Contains(diff, "\n+    \"Interrupt\": [") {
		t.Errorf("a dry run changed something, or printed\n%s", diff)
	}
	if got := h.Must("register-hooks"); !strings.Contains(got, "Restart agents") || !strings.Contains(got, "backup restore") {
		t.Error(got)
	}
	if got := h.Must("register-hooks"); !strings.Contains(got, "already") || strings.Contains(got, "Restart") {
		t.Error(got)
	}
	h.Config("[guard]\nenabled = true\n")
	if h.Must("register-hooks"); !strings.Contains(h.Read(settings), "ExitPlanMode|Bash") {
		t.Error(h.Read(settings))
	}
	if h.Must("register-hooks", "--remove"); h.Read(settings) != mine {
		t.Error(h.Read(settings))
	}
}

func TestWhatWasEmptyComesBackAsItWas(t *testing.T) {
	h, settings := homeWithClient(t, "2.1.358")
	// They share one file, so what is remembered of one must not change the next.
	for _, text := range []string{
		`{"hooks":{"Stop":[]}}`, `{"hooks":{}}`, "{ }", "{}", `{"a":1}`, "{\r\n\t\"hooks\": {\r\n\t}\r\n}\r\n",
		"{\n  \"hooks\": {\n    \"Interrupt\": [ ],\n    \"Stop\": [\n    ]\n  }\n}\n",
		`{"hooks":{"Stop":[{"matcher":"","hooks":[]}]}}`, mine,
	} {
		h.Write(settings, text)
		h.Must("register-hooks")
		if h.Must("register-hooks", "--remove"); h.Read(settings) != text {
			t.Errorf("%q came back as %q", text, h.Read(settings))
		}
	}
}

func TestEveryPlaceIsFoundAgain(t *testing.T) {
	h, user := homeWithClient(t, "2.1.358")
	h.Setenv("CLAUDE_CONFIG_DIR", h.Root+"/other")
	places := map[string]string{
		"--scope=user":        h.Root + "/other/settings.json",
		"--scope=project":     h.Project + "/.claude/settings.json",
		"--scope=Local":       h.Project + "/.claude/settings.local.json",
		"--settings=own.json": h.Project + "/own.json",
	}
	for flag, file := range places {
		if h.Must("register-hooks", flag); !strings.Contains(h.Read(file), "wakerelay-hook") || h.Read(user) != mine {
			t.Errorf("%s did not edit only %s", flag, file)
		}
	}
	h.Setenv("CLAUDE_CONFIG_DIR", "")
	h.Project = h.Dir
	h.Must("register-hooks", "--remove", "--all")
	for _, file := range places {
		if h.Read(file) != "{}\n" {
			t.Errorf("%s holds %s", file, h.Read(file))
		}
	}
}

func TestLedgerFormat1Opens(t *testing.T) {
	h, _ := homeWithClient(t, "2.1.358")
	file := h.Write(h.Root+"/far.json", `{"hooks":{"Stop":[{"hooks":[{"command":"/gone/wakerelay-hook"}]}]}}`)
	h.Write(h.Dirs.State+"/registered.json", `{"version":1,"files":["`+file+`"]}`)
	if h.Must("register-hooks", "--remove", "--all"); h.Read(file) != "{}" {
		t.Error(h.Read(file))
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	h, settings := homeWithClient(t, "2.0.75")
	if got := h.Run("register-hooks"); got.Code != 1 || !strings.Contains(got.Stderr, "2.0.76 or newer") || h.Read(settings) != mine {
		t.Errorf("%+v", got)
	}
	for _, flags := range [][]string{{"--scope=all"}, {"--all"}, {"--scope=user", "--settings=x"}} {
		if got := h.Run(append([]string{"register-hooks"}, flags...)...); got.Code != 2 {
			t.Errorf("%q: %+v", flags, got)
		}
	}
	h.Script("claude", "exit 1")
	h.Write(settings, mine+",")
	for _, flag := range []string{"--remove", "--remove=false"} {
		if got := h.Run("register-hooks", flag); got.Code != 1 || !strings.Contains(got.Stderr, "line 4") || h.Read(settings) != mine+"," {
			t.Errorf("%+v", got)
		}
	}
}

func TestAnUnknownClientGetsTheOldSetAndWarningsAreShown(t *testing.T) {
	h, settings := homeWithClient(t, "unknown")
	h.Write(settings, `{"disableAllHooks":true,"hooks":{"Stop":[{"hooks":[{"command":"notify-send done"}]}]}}`)
	got := h.Run("register-hooks")
	if text := h.Read(settings); !strings.Contains(text, "PreCompact") || strings.Contains(text, "StopFailure") || strings.Contains(text, "args") {
		t.Error(text)
	}
	for _, want := range []string{"printed no version", "disableAllHooks", "notify-send (a Stop hook)"} {
		if !strings.Contains(got.Stderr, want) {
			t.Errorf("no %q in %+v", want, got)
		}
	}
}

func TestALinkOnPathIsRegisteredRatherThanTheFolderBehindIt(t *testing.T) {
	h, settings := homeWithClient(t, "2.1.358")
	run(t, h, "ln", "-s", testrig.Bin(t)+"/wakerelay", testrig.Bin(t)+"/wakerelay-hook", h.Path)
	if h.Must("register-hooks"); !strings.Contains(h.Read(settings), `"`+h.Path+`/wakerelay-hook"`) {
		t.Error(h.Read(settings))
	}
}

func TestRealClientsRunAHookWhosePathNeedsQuoting(t *testing.T) {
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			h := testrig.NewHome(t)
			h.InstallClaude(client)
			bin := filepath.Join(h.Root, "Ana's $tools & more")
			run(t, h, "cp", "-R", testrig.Bin(t), bin)
			run(t, h, bin+"/wakerelay", "register-hooks")
			h.StartClaude("warden").Say("hello")
			if got := h.Next(wake.TriggerResponseComplete); !strings.Contains(got.Response, "hello") {
				t.Errorf("%+v", got)
			}
		})
	}
}
