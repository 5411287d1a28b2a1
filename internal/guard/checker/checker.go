// Package checker gives a file's future content to the real linters and formatters. It never touches the file.
package checker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
)

// tool is one run of a program that reads the content on stdin.
type tool struct {
	argv []string
	dir  string
	// calls is the tool's name for the content in its reports. A failure without it is the tool's own.
	calls string
	// formats is true for one that prints the content as it should be.
	formats bool
}

// Check returns what the tool behind a FILE_ code objects to, or an error when the tool gave no answer.
func Check(ctx context.Context, name, path, content string) (string, error) {
	base := filepath.Base(path)
	content = withoutSecrets(content)
	t := tool{dir: nearestFolder(path)}
	switch name {
	case code.FileMarkdown:
		// It reads its settings from the folder in which it runs, and from no parent.
		t.dir = filepath.Dir(cmp.Or(findUp(t.dir, ".markdownlint.json", ".markdownlint.jsonc", ".markdownlint.yaml", ".markdownlint.yml"), t.dir+"/."))
		t.argv, t.calls = []string{"markdownlint", "--stdin"}, "stdin:"
	case code.FileShellcheck:
		// SC1091 is a sourced file that was not given.
		t.argv, t.calls = []string{"shellcheck", "--format=gcc", "--exclude=SC1091", "-"}, "-:"
		if strings.HasSuffix(base, ".bash") {
			t.argv = append(t.argv, "--shell=bash")
		}
	case code.FileActionlint:
		t.argv, t.calls = []string{"actionlint", "-oneline", "-no-color", "-stdin-filename=" + path, "-"}, base+":"
	case code.FileRuff:
		t.argv = []string{"ruff", "check", "--no-fix", "--no-fix-only", "--no-cache", "--force-exclude", "--quiet", "--output-format=concise", "--stdin-filename=" + path, "-"}
		t.calls = base + ":"
	case code.FileGofumpt:
		t.argv, t.calls, t.formats = []string{"gofumpt"}, "<standard input>:", true
	case code.FileTerraform:
		t.argv, t.calls, t.formats = []string{"tofu", "fmt", "-no-color", "-"}, "<stdin>", true
		if _, err := exec.LookPath("tofu"); err != nil {
			t.argv[0] = "terraform"
		}
	case code.FileRustfmt:
		// It runs outside the project, whose rust-toolchain.toml could name any program.
		t = tool{[]string{"rustfmt", "--color=never", "--edition=" + rustEdition(t.dir)}, filepath.VolumeName(path) + "/", "<stdin>", true}
		if settings := findUp(nearestFolder(path), "rustfmt.toml", ".rustfmt.toml"); settings != "" {
			t.argv = append(t.argv, "--config-path="+settings)
		}
	case code.FileOxlint:
		return oxlint(ctx, base, content)
	}
	return t.check(ctx, base, content)
}

// oxlint reads only files. It runs outside the project, whose settings could load plugins.
func oxlint(ctx context.Context, base, content string) (string, error) {
	dir, err := os.MkdirTemp("", "wakerelay-guard")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, base), []byte(content), 0o600); err != nil {
		return "", err
	}
	return tool{argv: []string{"oxlint", "--format=unix", "--deny-warnings", "./" + base}, dir: dir, calls: base + ":"}.check(ctx, base, "")
}

func (t tool) check(ctx context.Context, base, content string) (string, error) {
	stdout, stderr, status, err := t.run(ctx, content)
	report := strings.TrimSpace(stdout + stderr)
	switch {
	case err != nil:
		return "", err
	case status == 0 && t.formats && stdout != content && stdout != "":
		return fmt.Sprintf("%s would change %s%s", t.argv[0], base, firstDifference(content, stdout)), nil
	case status == 0:
		return "", nil
	case status > 0 && status <= 2 && strings.Contains(report, t.calls):
		return fmt.Sprintf("%s reports in %s:\n%s", t.argv[0], base, report), nil
	}
	return "", t.failure(status, report)
}

func (t tool) failure(status int, output string) error {
	line, _, _ := strings.Cut(output, "\n")
	return fmt.Errorf("%s failed with status %d: %s", t.argv[0], status, line)
}

func (t tool) run(ctx context.Context, stdin string) (stdout, stderr string, status int, err error) {
	var out, errOut bytes.Buffer
	cmd := proc.Command(ctx, t.argv[0], t.argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.dir, strings.NewReader(stdin), &out, &errOut
	cmd.Env = append(cmd.Environ(), "NO_COLOR=1", "GOTOOLCHAIN=local", "CHECKPOINT_DISABLE=1")
	err = cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", "", 0, fmt.Errorf("%s is not on the agent's PATH", t.argv[0])
	case err != nil && ctx.Err() != nil:
		return "", "", 0, fmt.Errorf("%s did not answer in time", t.argv[0])
	case err != nil && !exited:
		return "", "", 0, err
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode(), nil
}

// firstDifference shows a few lines of the formatted text, from the first that differs.
func firstDifference(written, formatted string) string {
	before, after := strings.SplitAfter(written, "\n"), strings.SplitAfter(formatted, "\n")
	at := 0
	for at < len(before)-1 && at < len(after)-1 && before[at] == after[at] {
		at++
	}
	wanted := strings.Join(after[at:min(at+8, len(after))], "")
	if wanted == "" {
		return fmt.Sprintf(": it should end after line %d.", at)
	}
	return fmt.Sprintf(" from line %d on, to:\n%s", at+1, strings.TrimSuffix(wanted, "\n"))
}

// withoutSecrets overwrites each secret's letters and digits, since a tool may quote a piece too short to be masked.
func withoutSecrets(content string) string {
	text := []byte(content)
	for _, match := range secrets.Find(content) {
		for i := match.Start; i < match.End && !match.Doubtful; i++ {
			if c := text[i]; c == '\\' {
				i++
			} else if '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
				text[i] = 'x'
			}
		}
	}
	return string(text)
}

// nearestFolder is the closest folder above path that exists already.
func nearestFolder(path string) string {
	for {
		dir := filepath.Dir(path)
		if info, err := os.Stat(dir); err == nil && info.IsDir() || dir == path {
			return dir
		}
		path = dir
	}
}

func findUp(dir string, names ...string) string {
	for {
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				return filepath.Join(dir, name)
			}
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// rustEdition is that of the crate, else of its workspace.
func rustEdition(dir string) string {
	for manifest := findUp(dir, "Cargo.toml"); manifest != ""; manifest = findUp(dir, "Cargo.toml") {
		data, _ := os.ReadFile(manifest)
		for line := range strings.Lines(strings.ReplaceAll(string(data), " ", "")) {
			if rest, ok := strings.CutPrefix(line, `edition="`); ok && len(rest) > 4 {
				return rest[:4]
			}
		}
		if dir = filepath.Dir(filepath.Dir(manifest)); dir == filepath.Dir(manifest) {
			break
		}
	}
	return "2021"
}

// Leak is one finding of gitleaks.
type Leak struct{ RuleID, Secret string }

// Leaks has gitleaks scan text, with the settings that it finds in dir.
func Leaks(ctx context.Context, dir, text string) ([]Leak, error) {
	t := tool{argv: []string{"gitleaks", "stdin", "--no-banner", "--exit-code=0", "--report-format=json", "--report-path=-"}, dir: dir}
	stdout, stderr, status, err := t.run(ctx, text)
	if err != nil {
		return nil, err
	}
	var leaks []Leak
	if status != 0 || json.Unmarshal([]byte(stdout), &leaks) != nil {
		return nil, t.failure(status, stderr)
	}
	return leaks, nil
}
