// Command wakerelay-hook is what an agent's program runs for each event. It always exits 0.
package main

import (
	"os"

	_ "github.com/wakerelay/wakerelay/cmd/wakerelay-hook/internal/stack" // for its effect alone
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
