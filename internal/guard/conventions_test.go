package guard_test

import (
	"strings"
	"testing"
)

func TestConventionsAreOffByDefault(t *testing.T) {
	newUser(t, "").expectAll("pass git checkout -b Odd_Name && git commit -m WIP && git push nowhere && gh pr merge --admin && echo `date`")
}

func TestConventions(t *testing.T) {
	long := strings.Repeat("word ", 15)
	for name, c := range map[string]struct{ settings, table string }{
		"COMMIT_SIGNOFF": {"", `
			$ git commit -m x
			pass git commit -sm x
			$ git commit -s --no-signoff -m x
			pass git commit -m x -m 'Signed-off-by: Test <test@localhost>'
			pass git commit -m x --trailer 'Signed-off-by: Test'
			pass git commit --amend --no-edit`},
		"COMMIT_SIGNING": {"", `
			$ git commit -sm x
			pass git commit -S -m x
			pass git -c commit.gpgsign commit -m x
			pass git config commit.gpgsign yes && git commit -m x
			pass git -C ../staged commit -m x
			$ git -C ../staged commit --no-gpg-sign -m x`},
		"COMMIT_EMPTY": {"", `
			$ git commit -m x
			$ git status && git commit -m "$(cat <<'E'⏎x⏎E⏎)"
			pass git add a && git commit -m x
			pass git commit -am x
			pass git commit --allow-empty -m x
			pass cd ../staged && git commit -m x
			pass GIT_DIR=../staged/.git git --work-tree ../staged commit -m x`},
		"COMMIT_TITLE": {"", `
			$ git commit -m 'Fix it'
			$ git commit -m 'fix:it'
			$ git commit -m 'fix(): it'
			$ git commit -m 'fixed: it'
			$ git commit -F bad.txt
			$ echo nope | git commit -F -
			pass echo 'fix: it' > bad.txt; echo >> bad.txt; git commit -F bad.txt
			pass git commit -m 'feat(api/v2)!: drop it' -m 'Any body.'
			pass git commit -m "$(cat <<-'E'⏎	fix: it⏎	E⏎)"
			pass git commit -m "$message"
			pass git commit -m 'Revert "fix: it"'
			pass git commit --fixup HEAD`},
		"COMMIT_LENGTH": {"[guard.commit]\ntitle_max = 10", `
			$ git commit -m 'eleven long'
			pass git commit -m '한글 열 글자입니다'
			$ git commit -m 'a⏎b'
			$ git commit -m a -m '` + long + `'
			pass git commit -m a -m '` + long + ` https://a.test'`},
		"COMMIT_FORBIDDEN": {"[guard.commit]\nforbidden = ['(?i)^wip', 'tmp/']", `
			$ git commit -m 'WIP: it'
			$ git commit -m it -m 'see tmp/notes'
			pass git commit -m 'no longer wip'`},
		"REMOTE_UNKNOWN": {"", `
			$ git push orign main
			$ git fetch --multiple origin nowhere
			$ git push --repo=nowhere
			pass git pull --depth 1 origin main
			pass git remote add new ../staged && git fetch new
			pass git remote rename fork new && git fetch new
			pass git fetch ../staged
			pass git push`},
		"REMOTE_NOT_ALLOWED": {"", `
			$ git push fork main
			$ git push git@git.test:a/b.git
			$ git fetch --all
			$ git -c remote.pushDefault=fork push
			~UNCHECKED git push "$remote" x
			pass git push
			pass git fetch upstream`},
		"BRANCH_NAME": {"", `
			$ git checkout -b Fix_It
			$ git switch --create=wip
			$ git branch wip main
			$ git branch -m feat/a wip
			$ git worktree add -b wip ../w
			pass git checkout -b fix/empty-input origin/Odd
			pass git checkout Odd_Name
			pass git branch -M main
			pass git branch --contains HEAD
			pass git branch -d Odd_Name`},
		"MERGE_METHOD": {"", `
			$ gh pr merge 4 -m
			$ gh pr merge 4
			pass gh pr merge 4 -sd
			pass gh pr create -t merge`},
		"MERGE_ADMIN": {"", `
			$ gh pr merge --admin -s
			pass gh pr merge --auto -b --admin`},
		"MERGE_MESSAGE": {"", `
			$ gh pr merge -s --subject 'Some things'
			$ gh pr merge -s -b '` + long + `'
			$ git merge -m things topic
			pass gh pr merge -s -t 'fix: it' -b 'Why.'
			pass git merge -m "Merge branch 'topic'" topic
			pass gh pr merge -s`},
		"PR_TITLE": {"", `
			$ gh pr create --title 'Some things'
			$ gh pr edit 4 -t 'fix: ` + long + `'
			pass gh pr create -t 'fix: it'
			pass gh pr create --fill
			pass gh issue create -t 'Some things'`},
		"PR_BODY": {"[guard.pull_request]\nsections = ['Why', '## Test plan']", `
			$ gh pr create -t x
			$ gh pr create -t x -b '## Why⏎Test plan'
			$ gh pr edit 4 --body-file bad.txt
			pass gh pr create -t x -b '# why⏎⏎### Test plan:⏎'
			pass gh pr create -t x -b "$(./describe)"
			pass gh pr create --fill
			pass gh pr create --help
			pass gh pr edit 4 -t x`},
		"BACKTICKS_ANY": {"", "$ echo \"today is `date`\"\npass echo '`date`' $(date)"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "codes."+name+" = 'deny'\n"+c.settings)
			u.sh(`git init -q; git remote add origin ../staged; git remote add fork ../staged; echo Bad > bad.txt
				git init -q ../staged; cd ../staged; touch a; git add a; git config commit.gpgsign true`)
			u.expectAll(strings.ReplaceAll(c.table, "$ ", name+" "))
		})
	}
}

func TestAGitThatHangsNeverBlocks(t *testing.T) {
	u := newUser(t, "")
	u.Config("[guard]\ntimeout = '50ms'\ncodes = {COMMIT_EMPTY = 'deny', COMMIT_SIGNING = 'deny', 'REMOTE_*' = 'deny'}")
	u.Script("git", "sleep 600")
	u.Write(u.Project+"/.env", "")
	verdict := u.check(u.bash("git commit -m x; git add .; git fetch origin; git push -f"))
	if verdict.Deny {
		t.Error(verdict.Reason)
	}
	mentions(t, verdict.Notice, "COMMIT_EMPTY", "COMMIT_SIGNING", "BLOCKED_FILE", "REMOTE_UNKNOWN", "REMOTE_NOT_ALLOWED", "did not answer in time")
	mentions(t, verdict.Context, "[UNCHECKED]")
}
