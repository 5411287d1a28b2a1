// Command wakerelay-hook is what Claude Code runs for each event. It always exits 0.
//
// The settings below spare each start some system calls that only a long-lived program needs.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
package main

import (
	"os"

	"github.com/wakerelay/wakerelay/hooks"
)

func main() { hooks.Run(os.Args[1:], os.Stdin, os.Stdout) }
