package logfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLogIsBoundedAndHasOneLineAnEntry(t *testing.T) {
	log := Log{Path: filepath.Join(t.TempDir(), "new", "log"), Source: "hook"}
	for range 3 * maxSize / maxEntry {
		log.Printf("%s", strings.Repeat("x", 2*maxEntry))
	}
	log.Printf("two\nlines \x1b[31m%d", 7)
	if last := log.Last(); !strings.Contains(last, " hook[") || !strings.HasSuffix(last, "] two lines 7") {
		t.Errorf("last entry: %q", last)
	}
	for _, path := range []string{log.Path, log.Path + ".1"} {
		if info, err := os.Stat(path); err != nil || info.Size() > maxSize+2*maxEntry {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
