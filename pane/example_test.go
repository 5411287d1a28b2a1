package pane_test

import (
	"fmt"

	"github.com/wakerelay/wakerelay/pane"
)

// The delta is what is new since the last capture, even though the screen has scrolled.
func ExampleDelta() {
	previous := []string{"$ make", "built", "$ make test"}
	current := []string{"built", "$ make test", "12 passed", "$"}
	fmt.Printf("%q\n", pane.Delta(previous, current, 0))
	fmt.Printf("%q\n", pane.Delta(previous, current, 3))
	// Output:
	// ["12 passed" "$"]
	// ["$ make test" "12 passed" "$"]
}
