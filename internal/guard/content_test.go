package guard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestSecretsInWrittenContent(t *testing.T) {
	u := newUser(t, "secrets = { allow = ['^ghp_TEST'], allow_paths = ['fixtures/**'] }")
	u.Write(u.Project+"/old.txt", "a "+token)
	u.expect("SECRET", u.edit("a.txt", "a", token))
	u.expect("SECRET", u.call("NotebookEdit", "notebook_path", "a.ipynb", "new_source", token))
	u.expect("SECRET", claudeCall("MultiEdit", `{"file_path":"a","edits":[{"new_string":"a"},{"new_string":"`+token+`"}]}`, ""))
	u.expect("pass", u.edit("old.txt", token, "removed"))
	u.expect("pass", u.edit("old.txt", "a "+token, "b "+token))
	u.expect("pass", u.write("a.txt", "ghp_TEST"+token[4:]))
	u.expect("pass", u.write("test/fixtures/a.txt", token))
	u.expectAll(`
		pass echo {token} > fixtures/a
		SECRET echo {token} | tee fixtures/a b
		SECRET echo {token} > fixtures/a; login {token}`)

	verdict := u.check(u.write("a.txt", "one\ntwo "+token))
	mentions(t, verdict.Reason, "Line 2", "GitHub token")
	verdict = u.check(u.bash("git add " + token + "/.env"))
	if all := fmt.Sprint(verdict); len(verdict.Codes) != 2 || strings.Contains(all, token[4:12]) {
		t.Error(all)
	}
}

// withReal puts an installed tool on the user's PATH.
func (u user) withReal(program string) {
	if err := os.Symlink(testrig.Need(u.t, program), filepath.Join(u.Path, program)); err != nil {
		u.t.Fatal(err)
	}
}

func TestRealShellcheck(t *testing.T) {
	u := newUser(t, "codes.FILE_SHELLCHECK = 'deny'")
	u.withReal("shellcheck")
	const good, bad = "#!/bin/sh\n. ./lib.sh\nrm \"$1\"\n", "#!/usr/bin/env bash\nrm $1\n"
	u.expect("pass", u.write("new/folder/a.sh", good))
	u.expect("pass", u.write("a.bash", "echo \"${1}\"\n"))
	u.expect("pass", u.write("a.txt", "rm $1"))
	u.expect("pass", u.write("a.sh", "#!/bin/zsh\nrm $1"))
	mentions(t, u.check(u.write("bin/tool", bad)).Reason, "[FILE_SHELLCHECK]", "2:4", "SC2086")
	u.expect("FILE_SHELLCHECK", u.bash("cat > a.sh <<'E'\n"+bad+"E"))
	u.expect("pass", u.bash("echo 'rm $1' >> a.sh"))

	u.Write(u.Project+"/a.sh", good)
	u.expect("FILE_SHELLCHECK", u.edit("a.sh", `"$1"`, "$1"))
	u.expect("pass", u.edit("a.sh", "not in the file", "$1"))
	if u.Read(u.Project+"/a.sh") != good {
		t.Error("the check changed the file")
	}
	u.Write(u.Project+"/.shellcheckrc", "disable=SC2086\n")
	u.expect("pass", u.write("bin/tool", bad))
}

func TestRealActionlint(t *testing.T) {
	u := newUser(t, "codes.FILE_ACTIONLINT = 'deny'")
	u.withReal("actionlint")
	const good = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n"
	u.expect("pass", u.write(".github/workflows/ci.yml", good))
	u.expect("pass", u.write("other.yml", "on: nothing"))
	u.Write(u.Project+"/.github/workflows/ci.yaml", strings.ReplaceAll(good, "\n", "\r\n"))
	mentions(t, u.check(u.edit(".github/workflows/ci.yaml", "on: push\njobs", "on: psuh\njobs")).Reason, "[FILE_ACTIONLINT]", "psuh")
}

func TestRealGofumpt(t *testing.T) {
	u := newUser(t, "codes.FILE_GOFUMPT = 'deny'")
	u.withReal("gofumpt")
	const good = "package a\n\nfunc a() {\n\tb()\n}\n\nfunc b() {\n\tb()\n}\n"
	u.expect("pass", u.write("a.go", good))
	u.expect("FILE_GOFUMPT", u.edit("new.go", "", "package  a\n"))
	mentions(t, u.check(u.write("a.go", strings.Replace(good, "{\n", "{\n\n", 1))).Reason, "from line 4 on, to:\n\tb()")
	mentions(t, u.check(u.write("a.go", good+"\n")).Reason, "end after line 9")
	mentions(t, u.check(u.write("a.go", "package a\nfunc (")).Reason, "expected ')'")

	u.Write(u.Project+"/a.go", strings.ReplaceAll(good, "\tb()", "b()"))
	edits := func(all bool) guard.Call {
		input := fmt.Sprintf(`{"file_path":"a.go","edits":[{"old_string":"\nb()","new_string":"\n\tb()","replace_all":%v}]}`, all)
		return claudeCall("MultiEdit", input, u.Project)
	}
	u.expect("FILE_GOFUMPT", edits(false))
	u.expect("pass", edits(true))
}

// The stand-ins take only the arguments, and give the output and status, of the real tools.
func TestOtherCheckers(t *testing.T) {
	for _, c := range []struct{ code, program, file, args, onBad string }{
		{"FILE_MARKDOWN", "markdownlint", "a.md", "--stdin", "echo 'stdin:1:1 error MD018 BAD' >&2; exit 1"},
		{"FILE_TERRAFORM", "tofu", "a.tf", "fmt -no-color -", "echo 'BAD = 1'"},
		{"FILE_TERRAFORM", "terraform", "a.tfvars", "fmt -no-color -", "echo 'Error: BAD on <stdin> line 2' >&2; exit 2"},
		{"FILE_RUFF", "ruff", "a.py", "check --no-fix --no-fix-only --no-cache --force-exclude --quiet --output-format=concise --stdin-filename=$PWD/a.py -", "echo 'a.py:1:8: F401 BAD'; exit 1"},
		{"FILE_OXLINT", "oxlint", "a.ts", "--format=unix --deny-warnings ./a.ts", "echo 'a.ts:1:1: BAD [Error]'; exit 1"},
		{"FILE_RUSTFMT", "rustfmt", "crate/src/a.rs", "--color=never --edition=2024 --config-path=${HOME%/*}/project/rustfmt.toml", "echo 'fn BAD() {}'"},
	} {
		t.Run(c.program, func(t *testing.T) {
			u := newUser(t, "codes.'FILE_*' = 'deny'")
			t.Setenv("PATH", u.Path)
			u.Write(u.Project+"/Cargo.toml", "[workspace.package]\nedition = \"2024\"\n")
			u.Write(u.Project+"/crate/Cargo.toml", "[package]\nedition.workspace = true\n")
			u.Write(u.Project+"/rustfmt.toml", "")
			missing := u.check(u.write(c.file, "bad\n"))
			if missing.Deny || !strings.Contains(missing.Notice, "not on the agent's PATH") {
				t.Errorf("%+v", missing)
			}
			script := `[ "$*" = "` + c.args + `" ] || exit 64
				[ -f "$3" ] && exec < "$3"
				read -r line; case $line in bad) ` + c.onBad + `;; crash) echo 'no licence' >&2; exit 1;; *) echo "$line";; esac`
			t.Setenv("PATH", "/usr/bin:/bin")
			u.Script(c.program, script)
			t.Setenv("PATH", u.Path)
			u.expect("pass", u.write(c.file, "good\n"))
			mentions(t, u.check(u.write(c.file, "bad\n")).Reason, "["+c.code+"]", "BAD")
			if crashed := u.check(u.write(c.file, "crash\n")); crashed.Deny || !strings.Contains(crashed.Notice, "no licence") {
				t.Errorf("%+v", crashed)
			}
		})
	}
}

func TestAToolNeverSeesASecretToQuote(t *testing.T) {
	u := newUser(t, "codes.FILE_MARKDOWN = 'deny'")
	u.Script("markdownlint", `echo "stdin:1 [Context: $(head -c 20)...]" >&2; exit 1`)
	if reason := u.check(u.write("a.md", token)).Reason; !strings.Contains(reason, "Context") || strings.Contains(reason, token[4:12]) {
		t.Error(reason)
	}
}

func TestAHangingToolNeverBlocksNorHidesOtherFindings(t *testing.T) {
	u := newUser(t, "")
	u.Config("[guard]\ntimeout = '100ms'\ncodes.FILE_GOFUMPT = 'deny'")
	u.Script("gofumpt", "sleep 600 & sleep 600")
	if verdict := u.check(u.write("a.go", "x")); verdict.Deny || !strings.Contains(verdict.Notice, "gofumpt did not answer in time") {
		t.Errorf("%+v", verdict)
	}
	mentions(t, u.check(u.write("a.go", token)).Reason, "[SECRET]")
	testrig.Eventually(t, "the tool's children to end", func() bool { return len(u.Processes()) == 0 })
}

func TestToolsRunConcurrently(t *testing.T) {
	u := newUser(t, "codes = { FILE_GOFUMPT = 'deny', FILE_MARKDOWN = 'deny' }")
	u.Script("gofumpt", "touch go; until [ -e md ]; do sleep 0.01; done; cat")
	u.Script("markdownlint", "touch md; until [ -e go ]; do sleep 0.01; done")
	u.expect("pass", u.bash("echo a > a.go; echo a > a.md"))
}

func TestGitleaks(t *testing.T) {
	u := newUser(t, "codes.GITLEAKS = 'deny'\nsecrets.allow = ['^cafe']")
	u.Script("gitleaks", `[ "$*" = "stdin --no-banner --exit-code=0 --report-format=json --report-path=-" ] || exit 126
		case $(cat) in
		*deadbeef*) echo '[{"RuleID":"sidekiq-secret","Secret":"deadbeef","StartLine":1}]';;
		*cafebabe*) echo '[{"RuleID":"sidekiq-secret","Secret":"cafebabe"}]';;
		old) echo 'unknown command "stdin"' >&2; exit 1;;
		*) echo '[]';; esac`)
	u.expectAll("pass ls\npass echo cafebabe")
	if reason := u.check(u.write("a", "deadbeef")).Reason; !strings.Contains(reason, "sidekiq-secret") || strings.Contains(reason, "deadbeef") {
		t.Error(reason)
	}
	mentions(t, u.check(u.bash("old")).Notice, "unknown command")
}
