package patch

import (
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
)

const sample = `*** Begin Patch
*** Add File: new.txt
+one
+*** Delete File: only text
*** Delete File: old.txt
  *** Update File: main.go
@@ func main
 a
-b
+c
@@
-d
*** End of File
*** Update File: from.sh
*** Move to: .env
@@
+e
*** Update File: log.txt
@@
+f
*** End Patch`

func TestFiles(t *testing.T) {
	want := []program.File{
		{Path: "new.txt", Content: "one\n*** Delete File: only text\n"},
		{Path: "old.txt", Removes: true},
		{Path: "main.go", Content: "c\n", Edits: []program.Edit{{Old: "a\nb\n", New: "a\nc\n"}, {Old: "d\n"}}},
		{Path: "from.sh", Removes: true},
		{Path: ".env", Content: "e\n", Partial: true},
		{Path: "log.txt", Content: "f\n", Partial: true},
	}
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		if got := Files(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v", got)
		}
	}
}

func TestInCommand(t *testing.T) {
	if got := InCommand("cd 'my app' && apply_patch <<'END'\n" + sample + "\nEND"); len(got) != 6 || got[0].Path != "my app/new.txt" {
		t.Errorf("%+v", got)
	}
	if got := InCommand("cat <<'END'\n" + sample + "\nEND"); got != nil {
		t.Errorf("a patch that is only printed: %+v", got)
	}
}
