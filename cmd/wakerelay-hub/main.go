// Command wakerelay-hub is what `wakerelay hub serve` runs. It is a program of its own, because a NATS server
// would slow the start of every other command.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/hub/server"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

func main() {
	var options hub.ServeOptions
	options.Bind(pflag.CommandLine)
	pflag.Parse()
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, release) // A second signal ends the program at once.
	dirs, err := paths.FromEnv()
	if err == nil {
		err = server.Serve(ctx, dirs, options, log.Default())
	}
	if err != nil {
		log.SetFlags(0)
		log.Fatal("wakerelay: ", err)
	}
}
