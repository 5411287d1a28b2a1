// Package packaging tests the ways in: a package, a clone and the plugin, each as a new user would take it.
package packaging

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func run(h *testrig.Home, argv ...string) string {
	h.T.Helper()
	result := h.Exec(h.Command(argv[0], argv[1:]...))
	if result.Code != 0 {
		h.T.Fatalf("%q: %+v", argv, result)
	}
	return result.Stdout
}

// clone commits the working tree to a scratch repository, and clones that by its URL.
// The user gets Go, with this machine's caches so that nothing is downloaded or compiled twice.
func clone(h *testrig.Home) string {
	h.T.Helper()
	for _, program := range []string{"git", "make"} {
		testrig.Need(h.T, program)
	}
	output, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		h.T.Fatal(err)
	}
	values := strings.Split(string(output), "\n")
	run(h, "ln", "-s", values[0]+"/bin/go", h.Path)
	h.Env = append(h.Env, "GOCACHE="+values[1], "GOMODCACHE="+values[2], "GOPROXY=off")

	origin, checkout := h.Root+"/origin.git", h.Root+"/checkout"
	git := []string{"git", "-C", testrig.Root(), "--git-dir", origin, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.invalid"}
	run(h, "git", "init", "--bare", origin)
	run(h, append(git, "add", "-A")...)
	run(h, append(git, "commit", "-m", "Snapshot")...)
	run(h, "git", "clone", "file://"+origin, checkout)
	return checkout
}

func onPath(h *testrig.Home, prefix string) {
	h.Setenv("PATH", h.Path+":"+prefix+"/bin:/usr/bin:/bin")
}

func firstWake(h *testrig.Home, session string) testrig.Pane {
	h.T.Helper()
	h.Must("register-hooks")
	pane := h.StartClaude(session)
	say(h, pane, "hello from "+session)
	return pane
}

func say(h *testrig.Home, pane testrig.Pane, text string) {
	h.T.Helper()
	pane.Say(text)
	if got := h.Next(wake.TriggerResponseComplete); got.Response != "Heard: "+text {
		h.T.Fatalf("%+v", got)
	}
}

func filesUnder(dir string) (found []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return found
}

func TestFromACloneThroughAnUpgradeToUninstall(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	h.InstallClaude(testrig.Current)
	checkout, prefix := clone(h), h.Dir+"/R&D tools"
	inbox := h.NewInbox("boss")
	h.Config(inbox.Table)
	run(h, "make", "-C", checkout, "install", "PREFIX="+prefix, "VERSION=v1.0.0")
	run(h, "mv", checkout, checkout+".away")
	onPath(h, prefix)
	pane := firstWake(h, "warden")
	checkUnits(h, prefix)

	// Turns end all through the upgrade, and after it.
	upgraded := make(chan testrig.Result, 1)
	go func() {
		upgraded <- h.Exec(h.Command("make", "-C", checkout+".away", "install", "PREFIX="+prefix, "VERSION=v1.1.0"))
	}()
	for turn, after, done := 0, 0, false; after < 3; turn++ {
		select {
		case result := <-upgraded:
			if done = true; result.Code != 0 {
				t.Fatalf("%+v", result)
			}
		default:
		}
		if done {
			after++
		}
		text := fmt.Sprint("turn ", turn)
		h.Hook(h.Event("busy", "Stop", testrig.Payload{"prompt_id": text, "last_assistant_message": text}))
		awaitResponse(h, inbox, text)
	}
	testrig.Eventually(t, "the relay to run the new program", func() bool {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", h.Status().RelayPID))
		return program == prefix+"/bin/wakerelay" // the old one's name ends in "(deleted)"
	})
	run(h, "rm", "-rf", checkout+".away")
	pane.Say("still here")
	awaitResponse(h, inbox, "Heard: still here")
	if got := h.Must("--version"); !strings.Contains(got, "v1.1.0") {
		t.Error(got)
	}

	h.Must("register-hooks", "--scope", "local")
	run(h, "claude", "plugin", "marketplace", "add", prefix+"/share/wakerelay")
	run(h, "claude", "plugin", "install", "wakerelay@wakerelay")
	run(h, "git", "clone", "file://"+h.Root+"/origin.git", checkout)
	run(h, "make", "-C", checkout, "uninstall", "PREFIX="+prefix)
	settings := h.Read(h.Dir+"/.claude/settings.json") + h.Read(h.Project+"/.claude/settings.local.json")
	if left := filesUnder(prefix); len(left) > 0 || strings.Contains(settings, "wakerelay") {
		t.Errorf("left behind: %q\n%s", left, settings)
	}
	if _, err := os.Stat(h.Dirs.Socket()); err == nil {
		t.Error("the relay still listens")
	}
}

func awaitResponse(h *testrig.Home, inbox testrig.Inbox, response string) {
	h.T.Helper()
	testrig.Eventually(h.T, response+" to reach the orchestrator", func() bool {
		return slices.ContainsFunc(inbox.Wakes(), func(w wake.Wake) bool { return w.Response == response })
	})
}

func checkUnits(h *testrig.Home, prefix string) {
	h.T.Helper()
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	err := xml.Unmarshal([]byte(h.Read(prefix+"/share/wakerelay/wakerelay.plist")), &plist)
	if err != nil || !slices.Equal(plist.Arguments, []string{prefix + "/bin/wakerelay", "serve", "--stay"}) {
		h.T.Fatalf("%v, %q", err, plist.Arguments)
	}
	run(h, append(plist.Arguments, "--help")...)
	if unit := h.Read(prefix + "/share/systemd/user/wakerelay.service"); !strings.Contains(unit, `ExecStart="`+prefix+`/bin/wakerelay" serve --stay`) {
		h.T.Error(unit)
	}
	if unit := h.Read(prefix + "/share/systemd/user/wakerelay-hub.service"); !strings.Contains(unit, `ExecStart="`+prefix+`/bin/wakerelay" hub serve`) {
		h.T.Error(unit)
	}
	h.ServeHub().Kill()
}

func TestFromThePackages(t *testing.T) {
	t.Parallel()
	testrig.Need(t, "dpkg-deb")
	h := testrig.NewBareHome(t)
	h.InstallClaude(testrig.Current)
	checkout, dist := clone(h), h.Root+"/dist"
	run(h, "make", "-C", checkout, "dist", "VERSION=v1.0.0", "PLATFORMS=linux/"+runtime.GOARCH)
	run(h, "mv", checkout+"/dist", dist)
	run(h, "rm", "-rf", checkout)
	if got := run(h, "sh", "-c", `cd "$0" && sha256sum -c SHA256SUMS`, dist); strings.Count(got, ": OK") != 2 {
		t.Error(got)
	}

	name := "wakerelay-v1.0.0-linux-" + runtime.GOARCH
	run(h, "tar", "-C", dist, "-xzf", dist+"/"+name+".tar.gz")
	run(h, "sh", dist+"/"+name+"/install.sh")
	run(h, "dpkg-deb", "--extract", dist+"/wakerelay_1.0.0_"+runtime.GOARCH+".deb", h.Root+"/deb")
	run(h, "rm", "-rf", dist)

	onPath(h, h.Dir+"/.local")
	firstWake(h, "archive")
	run(h, "sh", h.Dir+"/.local/share/wakerelay/install.sh", "--uninstall")

	onPath(h, h.Root+"/deb/usr")
	firstWake(h, "deb")
	packed := filesUnder(h.Root + "/deb/usr")
	for _, file := range []string{
		"lib/systemd/user/wakerelay.service", "share/man/man1/wakerelay-register-hooks.1.gz", "share/man/man1/wakerelay-hook.1.gz",
		"share/bash-completion/completions/wakerelay", "share/zsh/vendor-completions/_wakerelay",
		"share/fish/vendor_completions.d/wakerelay.fish", "share/wakerelay/plugin/.mcp.json",
	} {
		if !slices.Contains(packed, file) {
			t.Errorf("the .deb lacks %s", file)
		}
	}
}
