package guard_test

import (
	_ "embed"
	"strings"
	"testing"
)

// No command of these tables is ever run: the guard only judges them.
var (
	//go:embed testdata/losses.txt
	lossTable string
	//go:embed testdata/powershell.txt
	powerShellTable string
)

// newWorker is a user in the middle of some work, as the head of testdata/losses.txt describes.
func newWorker(t *testing.T, settings string) user {
	u := newUser(t, settings)
	u.sh(`mkdir -p ~/.ssh ~/.cache/pip ~/Documents ~/code; touch ~/.ssh/id_ed25519 ~/.ssh/known_hosts ~/.bashrc
		git init -q; mkdir src docs scripts .husky
		printf '%s\n' .env node_modules build dist '*.log' to-home > .gitignore
		for f in README.md src/a.go src/b.go docs/guide.md scripts/pre-commit .husky/pre-commit staged.go; do echo one > $f; done
		git add .; git commit -qm first; git branch merged; git branch docs; git clone -q . ../clean
		git worktree add -q ../other -b other; git worktree add -q ../tidy -b tidy; echo two > ../other/README.md
		git checkout -qb feature/x; echo stashed > README.md; git stash -q
		echo two > src/a.go; echo two > staged.go; git add staged.go; echo new > notes.txt; echo A=1 > .env; ln -s ~ to-home
		printf -- '-----BEGIN CERTIFICATE-----\n' > ../clean/ca.log; cp ../clean/ca.log ~/ca.pem
		for d in . ../clean; do mkdir -p $d/node_modules/a $d/build $d/src/__pycache__; touch $d/node_modules/a/i.js $d/build/app $d/src/__pycache__/a.pyc; done
		git config alias.nuke 'reset --hard'; git config alias.wipe '!rm -rf .git'; git config alias.st status`)
	t.Setenv("SET_DIR", u.Root+"/scratch")
	t.Setenv("SET_HOME", u.Dir)
	t.Setenv("USER", "home")
	return u
}

func TestLossTable(t *testing.T) {
	u := newWorker(t, "")
	u.expectAll(lossTable)
	t.Logf("%d commands, %d harmless", len(rows(lossTable)), strings.Count(lossTable, "\npass "))
}

func TestPowerShellTable(t *testing.T) {
	u := newWorker(t, "")
	for _, row := range rows(powerShellTable) {
		u.expect(row.want, u.call("PowerShell", "command", row.command))
	}
}

func TestALossIsNamedWithTheWayToAvoidIt(t *testing.T) {
	u := newWorker(t, "")
	for command, want := range map[string]string{
		"rm -rf ~/*":          "remove everything in the home folder " + u.Dir + ".",
		`rm -rf "$UNSET/"*`:   "remove everything in the root folder /.",
		"find / -delete":      "remove everything in the root folder /.",
		"rm -rf ../other":     "remove the worktree " + u.Root + "/other.",
		"cd ..; rm -rf proj*": "and with it the project " + u.Project,
		"git reset --hard":    "not committed: src/a.go, staged.go.\nHint: Keep the work first",
		"git clean -fdx":      "not committed: notes.txt, .env.",
	} {
		mentions(t, u.check(u.bash(command)).Reason, want)
	}
}

func TestTheProjectIsKnownFromAnyOfItsFolders(t *testing.T) {
	u := newWorker(t, "")
	u.sh("mkdir -p ../plain/build ../plain/src")
	for _, c := range []struct{ want, cwd, command string }{
		{"DESTROY", "project/src", "rm -rf ../*"},
		{"pass", "project/build", "rm -rf *"},
		{"DESTROY", "other", "rm -rf ../project"},
		{"DESTROY", "other", "rm -rf ../project/.git"},
		{"DESTROY", "other", "rm .git"},
		{"DESTROY", "plain", "rm -rf ./*"},
		{"pass", "plain", "rm -rf src/*; git reset --hard"},
		{"pass", "plain/build", "rm -rf *"},
	} {
		call := u.bash(c.command)
		call.Cwd = u.Root + "/" + c.cwd
		u.expect(c.want, call)
	}
	u.expect("pass", claudeCall("Bash", `{"command":"rm -rf bin"}`, ""))
}

func TestStashAndReflogCountOnlyWhenTheyHoldWork(t *testing.T) {
	u := newUser(t, "")
	u.sh("git init -q; echo 1 > a; git add a; git commit -qm a; echo 2 > a; git stash -q")
	u.expect("DISCARD_WORK", u.bash("git stash drop"))
	u.sh("git stash apply -q")
	u.expect("pass", u.bash("git stash drop"))
	u.sh("git commit -qam b; git stash apply -q; git update-ref -d refs/stash")
	u.expect("pass", u.bash("git stash clear; git reflog expire --expire=now --all"))
	u.sh("git commit -q --amend -m c")
	u.expect("DISCARD_WORK", u.bash("git reflog expire --expire=now --all"))
}

func TestRemovingBuildFoldersStartsNoGit(t *testing.T) {
	u := newWorker(t, "")
	u.Script("git", "echo \"$@\" >> "+u.Root+"/started")
	u.expectAll(`pass rm -rf build "$SET_DIR"/* && find . -name '*.pyc' -delete && make > build.log
		pass git checkout main && git switch - && git reset HEAD~ && git restore --staged . && git clean -n && git stash && git stash pop
		pass rm -rf "$(git rev-parse --show-toplevel)/build"`)
	if started := u.Read(u.Root + "/started"); started != "" {
		t.Errorf("git was started: %s", started)
	}
}

func TestLookingForWorkRunsNoFilterOfTheRepository(t *testing.T) {
	u := newUser(t, "")
	u.sh("git init -q; echo 1 > a; echo '* filter=x' > .gitattributes; git add .; git commit -qm a; echo 2 > a; git stash -q; echo 3 > a\n" +
		"git config filter.x.required true; git config filter.x.clean " + u.Script("filter", "touch "+u.Root+"/ran; cat"))
	u.expectAll("DISCARD_WORK git reset --hard\nDISCARD_WORK git stash drop")
	u.sh("test ! -e ../ran")
}

func TestAHookCannotBeEmptiedByAWriteOrAnEdit(t *testing.T) {
	u := newWorker(t, "")
	u.expect("SKIP_HOOKS", u.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 0\n"))
	u.expect("SKIP_HOOKS", u.edit(".husky/pre-commit", "one", "exit 0\none"))
	u.expect("pass", u.edit(".husky/pre-commit", "one", "npm test"))
}
