package register

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// inFormat is a made-up program whose file has the given format.
type inFormat struct {
	program.Setup
	format program.Format
}

func (f inFormat) Format() program.Format { return f.format }

// user edits one file of a made-up program.
type user struct {
	*testing.T
	dirs    paths.Dirs
	adapter program.Adapter
	path    string
}

func newUser(t *testing.T, format program.Format, text string) user {
	u := user{t, paths.Dirs{State: t.TempDir()}, program.Adapter{Name: "quill", Setup: inFormat{claude, format}}, filepath.Join(t.TempDir(), "file")}
	u.write(text)
	return u
}

func (u user) write(text string) {
	if err := os.WriteFile(u.path, []byte(text), 0o600); err != nil {
		u.Fatal(err)
	}
}

// edit registers the target, or without one removes the hook, and returns the saved text.
func (u user) edit(target *Target) string {
	u.Helper()
	edit, err := Open(u.dirs, u.adapter, u.path)
	if err == nil && target != nil {
		_, err = edit.Register(*target)
	} else if err == nil {
		edit.Remove()
	}
	if err == nil {
		_, err = edit.Save()
	}
	if err != nil {
		u.Fatal(err)
	}
	text, _ := os.ReadFile(u.path)
	return string(text)
}

var quill = Target{hook, program.Hooks{
	Flags: []string{"--program", "quill"}, Entries: []program.HookEntry{{Event: "Stop", Timeout: 30000}}, Script: "export default hook;\n",
}}

func TestCommentsOutlastRegisteringAndRemoving(t *testing.T) {
	for _, text := range []string{
		"// mine\n{\n  \"url\": \"http://a/*b\" // why\n}\n",
		"{\n  // nothing yet\n}\n",
		"{\r\n  /* first */ \"hooks\": {\r\n    // none\r\n  }\r\n}\r\n",
		"{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [/* c */ {\"command\": \"x\"}]} // lint\n    ]\n  }\n}\n",
		"{\"a\":1 // why\n}",
	} {
		u := newUser(t, program.CommentedSettings, text)
		once := u.edit(&quill)
		if !strings.Contains(once, `wakerelay-hook' --program quill"`) || u.edit(&quill) != once || !Registered(u.dirs, u.adapter) {
			t.Errorf("registered as\n%s", once)
		}
		if back := u.edit(nil); strings.Join(strings.Fields(back), " ") != strings.Join(strings.Fields(text), " ") {
			t.Errorf("%s\ncame back as\n%s", text, back)
		}
	}
	if _, err := parse([]byte("{\n/* a\nb */ \"a\": 1,\n}"), program.CommentedSettings); err == nil || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("a trailing comma: %v", err)
	}
}

func TestAnUpdatedEntryKeepsItsPosition(t *testing.T) {
	u := newUser(t, program.JSONSettings, `{"hooks":{"Stop":[{"hooks":[{"command":"/old/wakerelay-hook"}]},{"hooks":[{"command":"lint"}]}]}}`)
	if text := u.edit(&quill); strings.Index(text, "quill") > strings.Index(text, "lint") || strings.Contains(text, "/old/") {
		t.Error(text)
	}
}

func TestAScriptIsWrittenUpdatedAndRemoved(t *testing.T) {
	u := newUser(t, program.ScriptFile, "")
	text := u.edit(&quill)
	if !strings.HasSuffix(text, "const hook = [\""+hook+"\",\"--program\",\"quill\"];\n\n"+quill.Script) {
		t.Fatal(text)
	}
	flagged := strings.Replace(text, `"quill"`, `"quill","--dedup-mode","off"`, 1)
	if u.write(flagged + "stale"); u.edit(&quill) != flagged {
		t.Error("an update lost the user's flag, or kept the stale text")
	}
	if !slices.Contains(KnownFiles(u.dirs, u.adapter), u.path) || len(readLedger(u.dirs).Files) > 0 {
		t.Errorf("the ledger is %+v", readLedger(u.dirs))
	}
	u.edit(nil)
	if _, err := os.Stat(u.path); err == nil {
		t.Error("the script is still there")
	}
	u.write("export const mine = 1")
	if _, err := Open(u.dirs, u.adapter, u.path); err == nil {
		t.Error("someone else's script would be overwritten")
	}
}
