// Command wakerelay is the command line and, as `wakerelay serve`, the relay.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/wakerelay/wakerelay/internal/frontend/cli"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

func main() {
	dirs, err := paths.FromEnv()
	if err != nil {
		fmt.Fprintln(os.Stderr, "wakerelay:", err)
		os.Exit(1)
	}
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, release) // a second signal ends the program at once
	app := cli.App{Dirs: dirs, Kinds: kinds(), Programs: programs(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(app.Run(ctx, os.Args[1:]))
}
