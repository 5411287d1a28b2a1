package hooks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/hooks"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// The hook turns the payload of a finished turn into one wake in the spool, however often it fires.
func ExampleRun() {
	dirs, leave := scratchUser()
	defer leave()

	const payload = `{"hook_event_name":"Stop","session_id":"one","prompt_id":"first","last_assistant_message":"The tests pass."}`
	for range 2 {
		hooks.Run(program.List{claude.Adapter()}, nil, strings.NewReader(payload), os.Stdout)
	}
	for _, path := range spool.List(dirs) {
		if event, err := spool.Load(path); err == nil {
			fmt.Println(event.Wake.Trigger, event.Wake.State, event.Wake.Response)
		}
	}
	// Output: response_complete idle The tests pass.
}

// scratchUser empties the environment, so that no real config or pane is used. It holds the relay's lock, so that none starts.
func scratchUser() (dirs paths.Dirs, leave func()) {
	home, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	before := os.Environ()
	os.Clearenv()
	_ = os.Setenv("HOME", home)
	dirs, _ = paths.FromEnv()
	lock := flock.New(dirs.RelayLock())
	if err := errors.Join(os.MkdirAll(filepath.Dir(lock.Path()), 0o700), lock.Lock()); err != nil {
		panic(err)
	}
	return dirs, func() {
		_ = errors.Join(lock.Close(), os.RemoveAll(home), os.Unsetenv("HOME"))
		for _, entry := range before {
			name, value, _ := strings.Cut(entry, "=")
			_ = os.Setenv(name, value)
		}
	}
}
