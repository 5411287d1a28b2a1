// Command wakerelay-hook is what Claude Code runs for each event. It always exits 0.
package main

import (
	"os"

	"github.com/wakerelay/wakerelay/internal/hooks"
)

func main() { hooks.Run(os.Args[1:], os.Stdin, os.Stdout) }
