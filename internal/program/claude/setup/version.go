package setup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// oldest is the first version in which a PreToolUse hook leaves the answers to a question alone.
var oldest = program.Version{2, 0, 76}

func (setup) Supported(v program.Version) error {
	if v.Known() && !v.AtLeast(oldest) {
		return fmt.Errorf("hooks can erase the answers to a question in Claude Code %s: upgrade it to %s or newer", v, oldest)
	}
	return nil
}

func (setup) Version(ctx context.Context) (program.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := proc.Command(ctx, "claude", "--version").Output()
	if err != nil {
		return program.Version{}, fmt.Errorf("`claude --version`: %w", err)
	}
	return parseVersion(string(output))
}

// parseVersion prefers the line that names the client: a version manager may print its own first.
func parseVersion(output string) (program.Version, error) {
	var found program.Version
	for line := range strings.Lines(output) {
		var v program.Version
		if _, err := fmt.Sscanf(line, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
			continue
		}
		if found = v; strings.Contains(line, "Claude Code") {
			break
		}
	}
	if !found.Known() {
		return found, fmt.Errorf("`claude --version` printed no version: %q", plain.Clip(plain.Line(output), 80))
	}
	return found, nil
}
