// Command manuals writes wakerelay's man pages and shell completions under a share folder.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/wakerelay/wakerelay/internal/frontend/cli"
	"github.com/wakerelay/wakerelay/internal/system/install"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manuals FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(share string) error {
	root := new(cli.App).Root()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: install.CLI + " " + install.Version, Manual: "wakerelay manual"}
	for dir, fill := range map[string]func(dir string) error{
		"man/man1": func(dir string) error {
			return errors.Join(doc.GenManTree(root, header, dir), writeHookPage(*header, dir), plainSwitches(dir))
		},
		"bash-completion/completions": func(dir string) error {
			return root.GenBashCompletionFileV2(filepath.Join(dir, "wakerelay"), true)
		},
		"zsh/site-functions": func(dir string) error {
			return root.GenZshCompletionFile(filepath.Join(dir, "_wakerelay"))
		},
		"fish/vendor_completions.d": func(dir string) error {
			return root.GenFishCompletionFile(filepath.Join(dir, "wakerelay.fish"), true)
		},
		"wakerelay": func(dir string) error {
			return root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "completion.ps1"))
		},
	} {
		dir = filepath.Join(share, dir)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
	}
	return nil
}

// plainSwitches makes a boolean flag read --json, where cobra writes --json[=false].
func plainSwitches(dir string) error {
	pages, err := filepath.Glob(filepath.Join(dir, install.CLI+"*.1"))
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err == nil {
			err = os.WriteFile(page, bytes.ReplaceAll(text, []byte("[=false]"), nil), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func writeHookPage(header doc.GenManHeader, dir string) error {
	return doc.GenManTree(&cobra.Command{
		Use:   install.Hook,
		Short: "Turn one event of a coding agent into a wake",
		Long: `An agent's program runs this for each hook event, with the event on stdin. It stores a wake,
starts the relay if none runs, and always exits 0. Add it with wakerelay-register-hooks(1).
WAKERELAY_OFF=1 makes it emit no wake.`,
		DisableAutoGenTag: true,
	}, &header, dir)
}
