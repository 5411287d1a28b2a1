package registry

import (
	"os"
	"path/filepath"
	"strings"

	guard "github.com/wakerelay/wakerelay/internal/guard/settings"
)

// ProjectFile is the name of a project's own settings.
const ProjectFile = ".wakerelay.toml"

// Project is a .wakerelay.toml. It arrives with a clone, so it can set only
// the language, capture sizes and stricter guard rules.
type Project struct {
	// File is empty when the project has none.
	File         string        `toml:"-"`
	Version      int           `toml:"version"`
	Language     string        `toml:"language"`
	HookSettings Overrides     `toml:"hook_settings"`
	Guard        guard.Project `toml:"guard"`
	// Warnings are the likely slips in the file. They do not make it bad.
	Warnings Mistakes `toml:"-"`
}

// LoadProject reads the nearest project file from dir up to the root of its repository.
// With Mistakes it still returns what a project may set.
func LoadProject(dir string) (*Project, error) {
	project := &Project{}
	for filepath.IsAbs(dir) {
		file := filepath.Join(dir, ProjectFile)
		// A clone can hold a link to a device or a pipe, which would never end.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			project.File = file
			data, err := readFile(file)
			if err == nil {
				project.Warnings, err = parse(file, data, project, project.check)
			}
			project.dropForbidden()
			project.Guard.Rules = soundRules(project.Guard.Rules, data, err)
			guard.Mend(project.Guard.Lists())
			return project, err
		}
		parent := filepath.Dir(dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || parent == dir {
			break
		}
		dir = parent
	}
	return project, nil
}

func projectMaySet(key string) bool {
	switch strings.ToLower(key) {
	case "language", "pane_capture_lines", "min_context_lines", "transcript_extract_chars":
		return true
	}
	return false
}

func (p *Project) dropForbidden() {
	for key := range p.HookSettings {
		if !projectMaySet(key) {
			delete(p.HookSettings, key)
		}
	}
}

func (p *Project) check(report *Report) {
	in := report.In("hook_settings")
	for key := range p.HookSettings {
		if !projectMaySet(key) {
			in.Add(key, "a project file may set only the language, capture sizes and stricter guard rules")
		}
	}
	p.dropForbidden()
	p.HookSettings.check(in)
	checkProjectGuard(report.In("guard"), &p.Guard)
}
