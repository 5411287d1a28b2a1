package setup

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Obstacles asks Codex itself, because trust is a hash that only it works out.
func (setup) Obstacles(ctx context.Context) []program.Obstacle {
	const trustIt = "start codex, and trust wakerelay's hooks at \"Hooks need review\" or in /hooks"
	listing, err := listHooks(ctx)
	if err != nil {
		return []program.Obstacle{{Summary: "Codex did not say whether the hook is trusted: " + err.Error(), Remedy: "look in Codex's /hooks"}}
	}
	own := slices.DeleteFunc(listing.Get("hooks").Array(), func(hook gjson.Result) bool { return !strings.Contains(hook.Get("command").Str, install.Hook) })
	if len(own) == 0 {
		return []program.Obstacle{{
			Summary:    "Codex does not load the hook here: " + cmp.Or(listing.Get("warnings.0").Str, listing.Get("errors.0.message").Str, "hooks are off, or this folder is not trusted"),
			Remedy:     "look in Codex's /hooks",
			CostsWakes: true,
		}}
	}
	var idle []string
	for _, hook := range own {
		if status := hook.Get("trustStatus").Str; status != "trusted" && status != "managed" || !hook.Get("enabled").Bool() {
			idle = append(idle, hook.Get("eventName").Str)
		}
	}
	if idle == nil {
		return nil
	}
	return []program.Obstacle{{Summary: "Codex skips the hook until you trust and enable it, for: " + strings.Join(idle, ", "), Remedy: trustIt, CostsWakes: true}}
}

// listHooks starts a server of its own, which changes nothing, and asks it about the working folder.
func listHooks(ctx context.Context) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := proc.Command(ctx, codex.Name, "app-server")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	folder, folderErr := os.Getwd()
	if err := cmp.Or(inErr, outErr, folderErr); err != nil {
		return gjson.Result{}, err
	}
	if err := cmd.Start(); err != nil {
		return gjson.Result{}, err
	}
	defer func() { cancel(); _ = cmd.Wait() }()
	quoted, _ := json.Marshal(folder)
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"wakerelay","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, quoted)
	for messages := json.NewDecoder(bufio.NewReader(out)); ; {
		var message json.RawMessage
		if err := messages.Decode(&message); err != nil {
			return gjson.Result{}, fmt.Errorf("`codex app-server`: %w", err)
		}
		if reply := gjson.ParseBytes(message); reply.Get("id").Int() == 2 && reply.Get("error").Exists() {
			return gjson.Result{}, errors.New(reply.Get("error.message").Str)
		} else if reply.Get("id").Int() == 2 {
			return reply.Get("result.data.0"), nil
		}
	}
}
