package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func printCursors(table io.Writer, cursors []fleet.Cursor) {
	if len(cursors) > 0 {
		fmt.Fprintln(table, "\nCURSOR\tBEHIND\tLAST READ\t")
	}
	for _, c := range cursors {
		fmt.Fprintf(table, "%s\t%d\t%s ago\t%s\n", plain.Line(c.Name), c.Behind, fleet.Age(time.Since(c.LastRead)), plain.Line(c.Problem))
	}
}
