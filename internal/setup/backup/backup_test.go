package backup

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func replace(t *testing.T, store Store, path, content string) string {
	t.Helper()
	id, err := store.Replace(path, []byte(content), "test")
	must(t, err)
	return id
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestARestoreCanBeUndone(t *testing.T) {
	store, path := In(paths.Dirs{State: t.TempDir()}), filepath.Join(t.TempDir(), "new", "file")
	if id := replace(t, store, path, "\xffone"); id != "" {
		t.Errorf("a new file has backup %s", id)
	}
	_, undo, err := store.Restore(replace(t, store, path, "two"))
	must(t, err)
	expect(t, path, "\xffone")
	_, _, err = store.Restore(undo)
	must(t, err)
	expect(t, path, "two")
}

func TestLinksAndModesStay(t *testing.T) {
	store, dir := In(paths.Dirs{State: t.TempDir()}), t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "dotfiles", "target")
	must(t, os.Symlink(filepath.Join(dir, "hop"), link))
	must(t, os.Symlink(filepath.Join("dotfiles", "target"), filepath.Join(dir, "hop")))
	replace(t, store, link, "through a dangling link")
	must(t, os.Chmod(target, 0o640))
	replace(t, store, link, "again")
	expect(t, target, "again")
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestWithoutABackupNothingChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("mine"), 0o600))
	if _, err := In(paths.Dirs{State: path}).Replace(path, nil, "test"); err == nil {
		t.Error("a file served as the state folder")
	}
	expect(t, path, "mine")
}

func TestTheFirstBackupOutlastsPruning(t *testing.T) {
	store, path := In(paths.Dirs{State: t.TempDir()}), filepath.Join(t.TempDir(), "file")
	for i := range keptPerFile + 4 {
		replace(t, store, path, strconv.Itoa(i))
	}
	backups, err := store.List()
	if err != nil || len(backups) != keptPerFile {
		t.Fatalf("%d backups, %v", len(backups), err)
	}
	_, _, err = store.Restore(backups[0].ID)
	must(t, err)
	expect(t, path, "0")
}

func TestFormat1Opens(t *testing.T) {
	one, err := In(paths.Dirs{State: "testdata"}).read("20261225-100000.000000")
	if err != nil || string(one.Content) != "{}\n" || one.Before != "register-hooks" || one.Time.IsZero() {
		t.Errorf("%+v, %v", one, err)
	}
}

func TestUnreadableBackupsAreNamedAndHideNoOther(t *testing.T) {
	store, path := In(paths.Dirs{State: t.TempDir()}), filepath.Join(t.TempDir(), "file")
	replace(t, store, path, "one")
	replace(t, store, path, "two")
	must(t, os.WriteFile(store.file("cut"), []byte(`{"vers`), 0o600))
	must(t, os.WriteFile(store.file("later"), []byte(`{"version":2,"path":"x"}`), 0o600))
	for id, want := range map[string]string{"cut": "damaged", "later": "newer wakerelay", "none": "there is no backup"} {
		if _, _, err := store.Restore(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", id, err)
		}
	}
	if backups, err := store.List(); len(backups) != 1 || err == nil {
		t.Errorf("%+v, %v", backups, err)
	}
}
