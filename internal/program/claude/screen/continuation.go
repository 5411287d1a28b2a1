package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

// continuation reads what the client means to do when a usage limit resets, from the rows above and below its input.
func continuation(above, footer []row) program.Continuation {
	if containsAny(join(footer), "Continuing automatically", "Continuing shortly") {
		return program.WillContinue
	}
	// The client also cancels for reasons of its own, and then names those instead.
	if last := lastIndex(above, row.flush); last >= 0 && strings.HasPrefix(above[last].text, "∷ Automatic continue cancelled") &&
		containsAny(above[last].text, "cancelled · /rate-limit", "cancelled. Your session") {
		return program.ToldToWait
	}
	return 0
}

// limitMenu knows the menu that the client opens at a usage limit, unless it is set to go on by itself.
func limitMenu(s program.Screen) program.Continuation {
	if s.Menu && slices.ContainsFunc(s.Options, func(o program.Option) bool { return strings.HasPrefix(o.Label, "Stop and wait for limit to reset") }) {
		return program.AsksWhatToDo
	}
	return 0
}
