package mailbox

import (
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

func TestFormatOneOpens(t *testing.T) {
	got, err := Of(paths.Dirs{State: "testdata/v1"}, "ID").Read()
	if want := (&Answer{Format: 1, Deny: true, Always: true, Reason: "not now", Replies: []string{"Yes", "A, B"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestABoxTakesAnAnswerOnlyWhileOpen(t *testing.T) {
	dirs := paths.Dirs{State: t.TempDir()}
	box := Of(dirs, "ID")
	if err := errors.Join(box.Open(), box.Post(Answer{Reason: "go on"})); err != nil {
		t.Fatal(err)
	}
	if got, err := box.Read(); err != nil || got.Reason != "go on" {
		t.Errorf("%+v, %v", got, err)
	}
	// An answer that was not understood must not pass for the empty one, which allows.
	for _, content := range []string{"", "{}", `{"format":2}`} {
		_ = os.WriteFile(box.letter(), []byte(content), 0o600)
		if got, err := box.Read(); got != nil || err == nil {
			t.Errorf("%q: %+v", content, got)
		}
	}
	box.Close()
	if err := box.Post(Answer{}); !errors.Is(err, ErrClosed) || List(dirs) != nil {
		t.Errorf("%v; left: %q", err, List(dirs))
	}
}
