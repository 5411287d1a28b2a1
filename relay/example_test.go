package relay_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/relay"
)

// A relay that has nothing to deliver and no agent to watch leaves by itself.
func ExampleServe() {
	dir, _ := os.MkdirTemp("", "relay")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "config.toml"), []byte("[relay]\nidle_exit = \"250ms\"\n"), 0o600)

	err := relay.Serve(context.Background(), relay.Options{Dirs: paths.Dirs{Config: dir, State: dir}})
	fmt.Println("left with error:", err)
	// Output: left with error: <nil>
}
