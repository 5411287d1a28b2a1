package main

import (
	"os"
	"strings"
	"testing"
)

func TestABooleanFlagHasNoValueInAManPage(t *testing.T) {
	share := t.TempDir()
	if err := write(share); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(share + "/man/man1/wakerelay-wait.1")
	if err != nil || !strings.Contains(string(page), "--json") || strings.Contains(string(page), "false") {
		t.Errorf("%v:\n%s", err, page)
	}
}
