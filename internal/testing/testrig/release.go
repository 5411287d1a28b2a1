package testrig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

const releasedCommit = "107af25de033134534f82c274a4a2be6c38cc7c2"

var errNoHistory = errors.New("this checkout's history lacks the released commit; `git fetch --unshallow` brings it")

// Release builds the first release from git history, and gives its source tree and the folder of its programs.
func Release(t testing.TB) (source, bin string) {
	t.Helper()
	dir, err := buildRelease()
	if errors.Is(err, errNoHistory) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir + "/source", dir + "/bin"
}

var buildRelease = sync.OnceValues(func() (string, error) {
	// The dot hides the folder from tools that walk the checkout.
	dir := filepath.Join(Root(), "bin", ".released", releasedCommit)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + "/lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir + "/bin"); err == nil {
		return dir, nil
	}
	if runIn(Root(), "git", "cat-file", "-e", releasedCommit) != nil {
		return "", errNoHistory
	}
	for _, step := range []struct {
		dir  string
		argv []string
	}{
		{Root(), []string{"git", "archive", "--prefix=source/", "-o", dir + "/source.tar", releasedCommit}},
		{dir, []string{"tar", "-xf", "source.tar"}},
		// These are the flags of today's build, so the two share their compiled dependencies.
		{dir + "/source", []string{"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir + "/bin.new/", "./cmd/..."}},
	} {
		if err := runIn(step.dir, step.argv...); err != nil {
			return "", err
		}
	}
	return dir, os.Rename(dir+"/bin.new", dir+"/bin")
})

func runIn(dir string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", argv, err, output)
	}
	return nil
}
