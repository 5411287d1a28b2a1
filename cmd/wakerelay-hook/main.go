// Command wakerelay-hook is what an agent's program runs for each event. It always exits 0.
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
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/program/gemini"
	"github.com/wakerelay/wakerelay/internal/program/opencode"
)

func main() {
	hooks.Run(program.List{
		claude.Adapter(),
		codex.Adapter(),
		gemini.Adapter(),
		opencode.Adapter(),
	}, os.Args[1:], os.Stdin, os.Stdout)
}
