//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

const module = "github.com/wakerelay/wakerelay/"

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = testrig.Root()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// The program is built with one more entry in kinds.go, for the folder testdata/notebook, and with no other change.
func TestANewKindIsOneFolderAndOneLine(t *testing.T) {
	h := testrig.NewHome(t)
	list := testrig.Root() + "/cmd/wakerelay/kinds.go"
	longer := strings.NewReplacer(
		"import (", fmt.Sprintf("import (\n%q", module+"cmd/wakerelay/testdata/notebook"),
		"delivery.Kinds{", "delivery.Kinds{\nnotebook.Kind(),",
	).Replace(h.Read(list))
	overlay := h.Write(h.Root+"/overlay.json", fmt.Sprintf(`{"Replace":{%q:%q}}`, list, h.Write(h.Root+"/kinds.go", longer)))
	goTool(t, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlay, "-o", h.Path+"/", "./cmd/wakerelay", "./cmd/wakerelay-hook")

	const table = "[destinations.desktop]\ntype = 'desktop'\nenabled = false\n[destinations.book]\ntype = 'notebook'\n"
	expect := func(got string, wanted ...string) {
		t.Helper()
		for _, want := range wanted {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
	h.Config(table + "fiel = 'a'")
	expect(h.Run("config", "check").Stderr, ":4: destinations.book.file: name the notebook", `:6: destinations.book.fiel: unknown key; did you mean "file"?`)
	h.Config(table + "lock = 'private'\nfile = '" + h.Dir + "/book'")
	expect(h.Must("config", "show"), `destinations.book.lock = "<hidden>"`, h.Dir+"/book")
	expect(h.Run("doctor").Stdout, "book: the notebook is empty")
	h.Hook(h.Event("a", "Stop", testrig.Payload{"last_assistant_message": "The tests pass."}))
	testrig.Eventually(t, "the wake", func() bool { return strings.Contains(h.Read(h.Dir+"/book"), "The tests pass.") })
}

func TestOnlyThisProgramImportsAKind(t *testing.T) {
	for line := range strings.Lines(goTool(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		importer, imports, _ := strings.Cut(strings.ReplaceAll(line, module, ""), " ")
		for imported := range strings.FieldsSeq(imports) {
			if strings.HasPrefix(imported, "delivery/") && !strings.Contains(imported, "/internal/") && importer != "cmd/wakerelay" {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}
