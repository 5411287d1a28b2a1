package register

import (
	"slices"
	"testing"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

func TestALedgerOfFormat1Opens(t *testing.T) {
	if files := readLedger(paths.Dirs{State: "testdata/v1"}).Files; !slices.Equal(files, []string{"/src/shop/.claude/settings.local.json"}) {
		t.Errorf("got %q", files)
	}
}
