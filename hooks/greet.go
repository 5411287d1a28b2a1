package hooks

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// checkLimit is the longest that a starting agent waits to learn whether its wakes can be delivered.
const checkLimit = 2 * time.Second

// greet tells the person what is wrong at the start of a session. Nothing else may reach them: alerts need the relay too.
func (h *hook) greet() {
	var notices []string
	h.userConfig()
	if h.Cause != spool.Cleared && !h.client.Headless {
		notices = h.obstacles()
	}
	if h.Cause != spool.Cleared && h.configErr != nil && !slices.Contains(notices, install.ConfigNotice) {
		notices = append(notices, install.ConfigNotice)
	}
	if h.nameErr != nil {
		notices = append(notices, "wakerelay ignores WAKERELAY_AGENT: "+h.nameErr.Error()+".")
	}
	if len(notices) > 0 {
		h.reply(program.Reply{Notice: strings.Join(notices, "\n")})
	}
}

// obstacles asks the other program, because the hook can read neither the destinations' keys nor the journal.
func (h *hook) obstacles() []string {
	cli, err := install.Beside(install.CLI)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkLimit)
	defer cancel()
	output, err := proc.Command(ctx, cli, install.ObstaclesCommand).Output()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, exec.ErrNotFound) {
		return []string{"wakerelay cannot deliver wakes, because " + cli + " is missing or cannot be run. Install it beside " + install.Hook + "; events are kept until then."}
	}
	if err != nil {
		h.log.Printf("asking %s for obstacles: %v", cli, err)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}
