package pane

import (
	"strings"
	"testing"
)

func TestEveryZellijClientMustBeOnThePane(t *testing.T) {
	const header = "CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n"
	for rows, want := range map[string]bool{
		"1 terminal_3 claude --resume\n2 terminal_3 N/A\n": true,
		"1 terminal_3 claude\n2 terminal_4 vim\n":          false,
		"1 terminal_31 claude\n":                           false,
		"1 plugin_3 zellij:about\n":                        false,
		"":                                                 false,
	} {
		if err := (Ref{ID: "terminal_3"}).parseFocus(header + rows); (err == nil) != want {
			t.Errorf("%q: got %v", rows, err)
		}
	}
}

func FuzzMultiplexerOutput(f *testing.F) {
	f.Add("12 34 2 1 0 0 /dev/pts/1 my session\na\nb\nc\n")
	f.Add("CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n1         terminal_3     claude --resume\n")
	f.Fuzz(func(t *testing.T, output string) {
		ref := Ref{ServerPID: 12, ID: "terminal_3"}
		if _, err := ref.parseTmux(output); err == nil && !strings.HasPrefix(output, "12 ") {
			t.Error("another server passed")
		}
		if ref.parseFocus(output) == nil && !strings.Contains(output, ref.ID) {
			t.Error("another pane passed")
		}
	})
}
