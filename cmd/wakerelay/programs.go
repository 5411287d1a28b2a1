package main

import (
	"github.com/wakerelay/wakerelay/internal/program"
	claude "github.com/wakerelay/wakerelay/internal/program/claude/setup"
	codex "github.com/wakerelay/wakerelay/internal/program/codex/setup"
	gemini "github.com/wakerelay/wakerelay/internal/program/gemini/setup"
	opencode "github.com/wakerelay/wakerelay/internal/program/opencode/setup"
)

// programs lists the agent programs, the default first. The hook has the same list, without their set-up.
func programs() program.List {
	return program.List{
		claude.Adapter(),
		codex.Adapter(),
		gemini.Adapter(),
		opencode.Adapter(),
	}
}
