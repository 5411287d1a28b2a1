package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
)

var (
	docsFence       = regexp.MustCompile("(?ms)^[ \t]*```([^\n]*)\n(.*?)^[ \t]*```$")
	docsLink        = regexp.MustCompile(`\]\(([^)#:\s]*)#?([^):]*)\)`)
	docsHeading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	docsNotInAnchor = regexp.MustCompile(`[^\w -]`)
)

func TestDocsExamplesAndLinks(t *testing.T) {
	pages, _ := filepath.Glob(testrig.Root() + "/docs/*.md")
	readmes, _ := filepath.Glob(testrig.Root() + "/README.md")
	if len(pages) == 0 {
		t.Fatal("no docs were found")
	}
	for _, page := range append(pages, readmes...) {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		for _, at := range docsFence.FindAllStringSubmatchIndex(text, -1) {
			if err := checkDocsBlock(t, text[at[2]:at[3]], text[at[4]:at[5]]); err != nil {
				t.Errorf("%s, in the block at line %d: %v", filepath.Base(page), 1+strings.Count(text[:at[0]], "\n"), err)
			}
		}
		for _, link := range docsLink.FindAllStringSubmatch(docsFence.ReplaceAllString(text, ""), -1) {
			if !docsLinkLeadsSomewhere(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))), link[2]) {
				t.Errorf("%s has the link %s, whose target is missing", filepath.Base(page), link[0][1:])
			}
		}
	}
}

// docsLinkLeadsSomewhere makes anchors from headings as GitHub does.
func docsLinkLeadsSomewhere(path, anchor string) bool {
	if anchor == "" {
		_, err := os.Stat(path)
		return err == nil
	}
	page, _ := os.ReadFile(path)
	return slices.ContainsFunc(docsHeading.FindAllStringSubmatch(docsFence.ReplaceAllString(string(page), ""), -1), func(heading []string) bool {
		return anchor == strings.ReplaceAll(docsNotInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
	})
}

func TestDocsOfEveryCommandTeachByAWorkingExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if err := checkDocsScript(command.Example); err != nil {
			t.Errorf("%s --help: %v", command.CommandPath(), err)
		}
		if command.Example == "" && command.Parent() == command.Root() && !command.HasSubCommands() && !command.Hidden {
			t.Errorf("%s --help has no example", command.CommandPath())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(new(App).Root())
}

func TestDocsCheckCatchesMistakes(t *testing.T) {
	if docsLinkLeadsSomewhere(testrig.Root()+"/README.md", "no-such-heading") {
		t.Error("a link to a missing heading passed")
	}
	for _, block := range [][2]string{
		{"sh", "wakerelay regster-hooks"},
		{"sh", "wakerelay config chek"},
		{"sh", "wakerelay backup restore"},
		{"sh", `x=$(wakerelay config path --jsno | cat)`},
		{"sh", "wakerelay register-hooks --scope user --settings x"},
		{"toml", "languag = 'de'"},
		{"toml project", "[hook_settings]\nhook_mode = 'async'"},
	} {
		if checkDocsBlock(t, block[0], block[1]) == nil {
			t.Errorf("%q passed", block)
		}
	}
}

func checkDocsBlock(t *testing.T, language, text string) (err error) {
	switch language {
	case "toml":
		h := testrig.NewHome(t)
		h.Config(text)
		if result := h.Run("config", "check"); result.Code != 0 || result.Stderr != "" {
			err = errors.New(result.Stderr)
		}
	case "toml project":
		dir := t.TempDir()
		if err = os.WriteFile(filepath.Join(dir, registry.ProjectFile), []byte(text), 0o600); err == nil {
			_, err = registry.LoadProject(dir)
		}
	case "sh", "bash":
		err = checkDocsScript(text)
	}
	return err
}

// checkDocsScript runs nothing: it puts each wakerelay command in a script to the real flags and argument rules.
func checkDocsScript(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	const unknown = "1" // stands for a variable or a command's output
	words := &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return map[bool]string{true: unknown}[name != "IFS"] }),
		CmdSubst:  func(out io.Writer, _ *syntax.CmdSubst) error { _, err := io.WriteString(out, unknown); return err },
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "wakerelay" {
			continue
		}
		args, wrong := expand.Fields(words, call.Args[1:]...)
		if wrong == nil {
			wrong = checkDocsCommand(args)
		}
		if wrong != nil {
			err = errors.Join(err, fmt.Errorf("wakerelay %s: %w", strings.Join(args, " "), wrong))
		}
	}
	return err
}

func checkDocsCommand(args []string) error {
	root := new(App).Root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	prepare(root, new(bool))
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil || slices.Contains(rest, "--help") {
		return err
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}
