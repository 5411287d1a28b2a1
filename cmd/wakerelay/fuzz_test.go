package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/wakerelay/wakerelay/registry"
)

func FuzzEachMistakeInAConfigIsOneShortLine(f *testing.F) {
	released, err := os.ReadFile("../../registry/testdata/v1/config.toml")
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{
		string(released),
		"[[agents]]\nagent_id = 'a'\nfolder = \"C:\\new\"\nrecovery = { restart = yes }",
		"[destinations.it]\ntype = 'webhook'\npreset = 'ntfy'\nurl = 'env:URL'\nheaders = { a = 'b' }\nagents = ['[']\nrepeat_every = '2m'",
		"language = 'ko'\n[hook_settings]\npane_capture_lines = 5\ndedup_mode = 'off'\n[[guard.rules]]\nname = 'a'\ncommand = 'rm -rf'",
		"\"\\u001b[2J\\n\" = 1",
		"[" + strings.Repeat("a.", 3000) + "a]",
	} {
		f.Add(text)
	}
	project := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(project, registry.ProjectFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, configErr := kinds().Parse("config.toml", []byte(text))
		cloned, projectErr := registry.LoadProject(project)
		inConfig, _ := errors.AsType[registry.Mistakes](configErr)
		inProject, _ := errors.AsType[registry.Mistakes](projectErr)
		for _, mistake := range slices.Concat(inConfig, inProject, config.Warnings, cloned.Warnings) {
			if said := mistake.String(); len(said) > 4096 || strings.ContainsFunc(strings.ReplaceAll(said, "\t", " "), unicode.IsControl) || mistake.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%.300q", said)
			}
		}
		// The hook carries on with what could be read, and a project's file may change only some of that.
		plain, _ := registry.Resolve(config.Layers(registry.Agent{}, &registry.Project{})...)
		if with, _ := registry.Resolve(config.Layers(registry.Agent{}, cloned)...); with.DedupMode != plain.DedupMode {
			t.Errorf("the project made %+v of %+v", with, plain)
		}
	})
}
