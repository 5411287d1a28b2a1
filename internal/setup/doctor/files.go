package doctor

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/setup/effective"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

func (v *visit) checkConfig(context.Context) {
	summary := v.Dirs.ConfigFile()
	if !exists(summary) {
		summary = "there is no file, so the defaults hold"
	}
	v.orOK(summary, func() {
		folder, _ := os.Getwd()
		view := effective.Read(v.Kinds, v.Dirs.ConfigFile(), folder, "")
		for _, warning := range view.Warnings {
			v.report(Warning, "mend it, unless it is meant", "%s", warning)
		}
		for _, mistake := range view.Mistakes {
			v.report(Problem, "mend it; `wakerelay config check` checks again", "%s", mistake)
		}
		for _, name := range []string{"WAKERELAY_OFF", v.Programs[0].Setup.Wording().OffVariable} {
			if on, _ := strconv.ParseBool(os.Getenv(name)); on {
				v.report(Warning, "unset "+name, "%s silences the agents that are started from this shell", name)
			}
		}
	})
}

func (v *visit) checkPermissions(context.Context) {
	v.orOK("state and secrets are private", func() {
		const others, othersWrite = 0o077, 0o002
		v.forbid(v.Dirs.State, others, "holds what agents said")
		for _, file := range []string{v.Dirs.Journal(), v.Dirs.Log(), v.Dirs.Socket()} {
			v.forbid(file, others, "gives access to your agents")
		}
		v.forbid(v.Dirs.Config, othersWrite, "holds the config")
		forbidden, why := fs.FileMode(othersWrite), "names commands to run"
		for _, name := range slices.Sorted(maps.Keys(v.config.Destinations)) {
			for _, secret := range effective.Secrets(v.config.Destinations[name]) {
				if file, ok := strings.CutPrefix(string(secret), "file:"); ok {
					v.warnIfShared(registry.ExpandHome(file))
				} else if !secret.Indirect() {
					forbidden, why = others, "holds a secret"
				}
			}
		}
		v.forbid(v.Dirs.ConfigFile(), forbidden, why)
		if err := probeWrite(v.Dirs.State); err != nil {
			v.report(Problem, "make it a folder that you own, on a disk with room", "the state folder cannot be written: %v", err)
		}
	})
}

// modeOf is 0 for a missing file, and on Windows, where modes do not say who has access.
func modeOf(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" {
		return info.Mode().Perm()
	}
	return 0
}

func (v *visit) forbid(path string, bits fs.FileMode, why string) {
	if mode := modeOf(path); mode&bits != 0 {
		v.report(Problem, "chmod go= "+plain.Quote(path), "%s %s, and is open to other users (%#o)", path, why, mode)
		v.mend(func() error { return os.Chmod(path, mode&0o700) })
	}
}

// warnIfShared mends nothing: the file is not wakerelay's, and another program may need it.
func (v *visit) warnIfShared(path string) {
	if modeOf(path)&0o004 != 0 {
		v.report(Warning, "chmod go= "+plain.Quote(path), "%s holds a secret, and everyone may read it", path)
	}
}

func probeWrite(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe := filepath.Join(dir, "doctor.tmp")
	defer os.Remove(probe)
	return os.WriteFile(probe, []byte("probe"), 0o600)
}
