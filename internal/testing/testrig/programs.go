// Package testrig runs the built programs, tmux and the real Claude Code for tests:
// in a scratch HOME, with an empty environment, a private tmux server and a scripted model on loopback.
package testrig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Root is the checkout.
func Root() string { return root }

// root is found at start-up, in the folder of the package under test, before any test can leave that.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// coverDir is set by `make cover`, which counts the built programs too.
func coverDir() string { return os.Getenv("WAKERELAY_TEST_COVER") }

// racing is set by `make race`, which builds wakerelay with the race detector.
func racing() bool { return os.Getenv("WAKERELAY_TEST_RACE") != "" }

var build = sync.OnceValues(func() (string, error) {
	dir, flags := filepath.Join(Root(), "bin", "test"), []string{"build", "-trimpath", "-buildvcs=false"}
	if coverDir() != "" {
		dir, flags = dir+"-cover", append(flags, "-cover", "-coverpkg=./...")
	}
	if racing() {
		dir += "-race"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run at once, and share one build.
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	builds := [][]string{{"./cmd/..."}}
	if racing() {
		builds = [][]string{{"-race", "./cmd/wakerelay"}, {"./cmd/wakerelay-hook", "./cmd/wakerelay-hub"}}
	}
	for _, what := range builds {
		cmd := exec.Command("go", slices.Concat(flags, []string{"-ldflags=-s -w", "-o", dir + "/"}, what)...)
		cmd.Dir = Root()
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("go build: %w\n%s", err, output)
		}
	}
	return dir, nil
})

// Bin is the folder of the freshly built programs.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// tools is where .ci/install puts what Debian does not have. It is found at start-up, before a test changes HOME.
var tools = func() string {
	if dir := os.Getenv("WAKERELAY_TEST_TOOLS"); dir != "" {
		return dir
	}
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "wakerelay-test-tools")
}()

// Need finds a program. Without it the test is skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(tools, "conda", "bin", program), program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, program)
	return ""
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed; .ci/install installs it", what)
}

// Patience bounds every wait. It is long because tests share few cores, and never measures speed.
const Patience = 60 * time.Second

// Eventually polls until holds is true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, 150*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
