package program

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// AskVersion runs a program with --version. It takes the last version in the output, because a version manager may print its own first.
func AskVersion(ctx context.Context, command string) (Version, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := proc.Command(ctx, command, "--version").Output()
	if err != nil {
		return Version{}, fmt.Errorf("`%s --version`: %w", command, err)
	}
	var found Version
	for word := range strings.FieldsSeq(string(output)) {
		var v Version
		if _, err := fmt.Sscanf(word, "%d.%d.%d", &v[0], &v[1], &v[2]); err == nil {
			found = v
		}
	}
	if !found.Known() {
		return found, fmt.Errorf("`%s --version` printed no version: %q", command, plain.Clip(plain.Line(string(output)), 80))
	}
	return found, nil
}
