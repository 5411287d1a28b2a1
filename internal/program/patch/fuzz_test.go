package patch

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
)

func FuzzNothingBeforeAFileHidesItFromTheGuard(f *testing.F) {
	f.Add("cd 'a b' && ", "*** Update File: a\n*** Move to: b\n@@ func\n x\n-y\n+z\n\n*** End of File", "KEY=1")
	f.Add("", "*** Add File: a\r\n+b\r\n  *** Delete File: c", "*** Delete File: d")
	f.Add("cd "+strings.Repeat("a", 20_000)+" && ", strings.Repeat("*** Add File: a\n", 2000), "")
	f.Fuzz(func(t *testing.T, shell, earlier, line string) {
		if strings.ContainsAny(line, "\r\n") {
			return
		}
		command := shell + "apply_patch <<E\n*** Begin Patch\n" + earlier + "\n*** Add File: /.env\n+" + line + "\n*** End Patch\nE"
		files := InCommand(command)
		if !slices.ContainsFunc(files, func(f program.File) bool { return strings.HasSuffix(f.Path, ".env") && f.Content == line+"\n" }) {
			t.Errorf("the files are %+v", files)
		}
		size := 0
		for _, file := range files {
			size += len(file.Path) + len(file.Content)
		}
		if size > 300*len(command) {
			t.Errorf("a command of %d bytes became %d", len(command), size)
		}
	})
}
