package pane

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestDelta(t *testing.T) {
	for _, c := range []struct {
		name, previous, current string
		context                 int
		want                    string
	}{
		{"first capture", "", "a b c", 1, "a b c"},
		{"scrolled", "a b c", "c d e", 0, "d e"},
		{"padded", "a b c", "a b c d", 3, "b c d"},
		{"unchanged", "a b c", "a b c", 2, "b c"},
		{"a change above the padding", "a b c d", "x b c d", 2, "x d"},
		{"the same answer again", "ask done", "ask done ask done", 0, "ask done"},
		{"less than the minimum", "a", "a", 10, "a"},
		{"blank", "a", "", 10, ""},
	} {
		got := Delta(strings.Fields(c.previous), strings.Fields(c.current), c.context)
		if got == nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %#v, want %q", c.name, got, c.want)
		}
	}
}

func TestDeltaKeepsEveryNewLineInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	screen := func(rows, kinds int) []string {
		lines := make([]string, rows)
		for i := range lines {
			lines[i] = strconv.Itoa(random.IntN(kinds))
		}
		return lines
	}
	for round := range 300 {
		rows, kinds := 40, 30
		if round == 0 {
			rows, kinds = 5000, 8000 // runs out of time
		}
		previous, current, context := screen(rows, kinds), screen(rows, kinds), random.IntN(50)
		delta := Delta(previous, current, context)
		rest := delta
		for _, line := range current {
			if len(rest) > 0 && rest[0] == line {
				rest = rest[1:]
			} else if !slices.Contains(previous, line) {
				t.Fatalf("round %d lost %q", round, line)
			}
		}
		if len(rest) > 0 || len(delta) < min(context, rows) {
			t.Fatalf("round %d: %q is not %d or more lines of %q", round, delta, context, current)
		}
	}
}
