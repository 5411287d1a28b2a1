// Package register puts wakerelay-hook into a program's settings, and takes it out again.
// The program's adapter says which file that is, and what belongs in it.
package register

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/registry"
)

// Target is what a registration is made for.
type Target struct {
	// Hook is the path of wakerelay-hook.
	Hook string
	program.Hooks
}

// NewTarget is the registration of this installation's hook, for one version of a program.
func NewTarget(setup program.Setup, version program.Version, config *registry.Config) (Target, error) {
	hook, err := hookPath()
	return Target{hook, setup.Hooks(version, program.Guarding{On: config.Guard.Enabled, RuleTools: guard.RuleTools(config.Guard)})}, err
}

// Installed is true for a program that is on PATH.
func Installed(adapter program.Adapter) bool {
	_, err := exec.LookPath(adapter.Setup.Wording().Command)
	return err == nil
}

// hookPath is the hook that belongs to this program, by the name most likely to outlast an upgrade:
// package managers keep a link on PATH, and delete the versioned folder behind it.
func hookPath() (string, error) {
	beside, err := install.Beside(install.Hook)
	if err != nil {
		return "", err
	}
	hook, err := os.Stat(beside)
	if err != nil {
		return "", fmt.Errorf("%s must be installed beside %s: %w", install.Hook, install.CLI, err)
	}
	invoked, _ := exec.LookPath(os.Args[0])
	for _, dir := range append([]string{filepath.Dir(invoked)}, filepath.SplitList(os.Getenv("PATH"))...) {
		link := filepath.Join(dir, filepath.Base(beside))
		if info, err := os.Stat(link); err == nil && filepath.IsAbs(link) && os.SameFile(info, hook) {
			return link, nil
		}
	}
	return beside, nil
}
