package guard_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program/claude/setup"
	"github.com/wakerelay/wakerelay/registry"
)

func TestVerdicts(t *testing.T) {
	u := newUser(t, "codes.commit_signoff = 'Warn'")
	if verdict := u.check(u.bash("git commit -sm x")); !reflect.DeepEqual(verdict, guard.Verdict{}) {
		t.Errorf("a pass says %+v", verdict)
	}
	warned := u.check(u.bash("git commit -m x"))
	if warned.Deny || warned.Reason != "" || warned.Codes != nil {
		t.Errorf("a warning is %+v", warned)
	}
	mentions(t, warned.Context, "[COMMIT_SIGNOFF]", "Add -s")
	denied := u.check(u.bash("git commit -nm x && git push -f origin main master"))
	if !denied.Deny || !slices.Equal(denied.Codes, []string{"SKIP_HOOKS", "FORCE_PUSH"}) {
		t.Errorf("a denial is %+v", denied)
	}
	mentions(t, denied.Reason, "[SKIP_HOOKS]", "Hint: Run it with the hooks on", "branch main", "branch master", "[COMMIT_SIGNOFF] Warning")
}

func TestSettingsReplaceTheDefaults(t *testing.T) {
	newUser(t, `protected_branches = ["release/*"]
blocked_files = ["tmp/", "*.log", "!keep.log"]
[guard.codes]
"*" = "warn"
"COMMIT_*" = "off"
"FILE_*" = "off"
"REMOTE_*" = "off"
GITLEAKS = "off"
FORCE_PUSH = "deny"
`).expectAll(`
		FORCE_PUSH git push -f origin release/2
		~UNCHECKED git push -f origin release-2 "rel$x"
		pass git push -f origin main
		~SKIP_HOOKS git commit -nm x
		~BLOCKED_FILE git add a/tmp/b/c
		~BLOCKED_FILE git add a.log
		pass git add keep.log .env`)
}

const rules = `
[[guard.rules]]
code = "no_destroy"
message = "Not here."
hint = "Ask first."
when.or = [{ command = ["terraform destroy", "kubectl delete ns prod*"] }, { command = ["rm -rf"], not.command = ["rm -i"] }]

[[guard.rules]]
code = "GENERATED"
level = "warn"
message = "Generated."
when = { event = ["pretooluse"], and = [{ path = ["gen/**"] }, { extension = [".go", "ts"] }] }

[[guard.rules]]
code = "NO_RESET"
message = "No."
when.command = ["git reset --hard", "git push --force"]

[[guard.rules]]
code = "NO_KEYS"
message = "No."
when = { tool = ["Read"], path = ["~/.ssh/**"] }

[[guard.rules]]
code = "NO_DROP"
message = "No."
when.content = ['(?i)drop\s+table']
`

func TestUserRules(t *testing.T) {
	u := newUser(t, rules)
	u.expectAll(`
		NO_DESTROY sudo terraform -chdir=a destroy
		pass echo terraform destroy
		NO_DESTROY kubectl --context a delete ns production
		pass kubectl delete ns staging
		NO_DESTROY rm -v -f -r a
		pass rm -rfi a
		NO_DESTROY rm -i a; rm -fr b
		pass rm -f -- -r
		~GENERATED echo a > gen/x/a.go
		~GENERATED sed -i s/a/b/ gen/a.ts
		~GENERATED ls | tee -a out gen/A.GO
		pass cat gen/a.go > a.go; echo > gen/a.md
		NO_RESET git -C a reset --hard HEAD
		NO_RESET git push -uf origin topic
		pass git log reset --hard
		NO_DROP psql -c 'DROP  TABLE a'`)
	u.expect("~GENERATED", u.write("gen/a.ts", ""))
	u.expect("NO_DROP", u.edit("a.sql", "a", "drop table a"))
	u.expect("NO_KEYS", u.call("Read", "file_path", u.Dir+"/.ssh/config"))
	u.expect("pass", u.call("Read", "file_path", u.Project+"/gen/a.go"))
	mentions(t, u.check(u.bash("terraform destroy")).Reason, "[NO_DESTROY] Not here.\nHint: Ask first.")

	if got := setup.GuardedTools(guard.RuleTools(u.setup().Config.Guard)); !slices.Equal(got, []string{"Bash", "PowerShell", "Write", "Edit", "MultiEdit", "NotebookEdit", "Read"}) {
		t.Errorf("tools: %q", got)
	}
	u = newUser(t, `rules = [{code = "MCP", message = "No.", when = {tool = ["mcp__db__*"], content = ["delete"]}}]`)
	u.expect("MCP", u.call("mcp__db__query", "sql", "delete from a"))
	u.expect("pass", u.call("mcp__db__query", "sql", "select 1"))
	if got := setup.GuardedTools(guard.RuleTools(u.setup().Config.Guard)); !slices.Equal(got, []string{"*"}) {
		t.Errorf("tools: %q", got)
	}
}

func TestAProjectCanOnlyBeStricter(t *testing.T) {
	u := newUser(t, "")
	project := u.Project + "/" + registry.ProjectFile
	u.Write(project, `[guard]
protected_branches = ["dev"]
blocked_files = ["*.db", "!.env"]
codes = { SKIP_HOOKS = "warn", MERGE_ADMIN = "deny" }
`+rules)
	u.expectAll(`
		FORCE_PUSH git push origin +dev
		FORCE_PUSH git push origin +main
		BLOCKED_FILE git add a.db
		BLOCKED_FILE git add .env
		SKIP_HOOKS git commit -n
		MERGE_ADMIN gh pr merge --admin
		NO_DESTROY terraform destroy`)
	for _, loosening := range []string{
		"enabled = false", "codes.SKIP_HOOKS = 'off'", "exceptions.codes = ['*']", "timeout = '1ns'",
		"rules = [{code = 'SKIP_HOOKS', level = 'off', message = 'x', when.tool = ['Bash']}]",
	} {
		u.Write(project, "[guard]\n"+loosening)
		verdict := u.check(u.bash("git commit -n # EXC:SKIP_HOOKS:the project says so"))
		if !guard.Active(u.setup()) || !verdict.Deny || !strings.Contains(verdict.Notice, project+":2") {
			t.Errorf("%s: %+v", loosening, verdict)
		}
	}
}

func TestABrokenConfigKeepsTheGuardOnAndSaysSo(t *testing.T) {
	u := newUser(t, "")
	for config, active := range map[string]bool{
		"oops\n[guard]\nenabled = true":                             true,
		"\ufeffoops\r\n[ Guard ] # on\r\nEnabled=true\r\n":          true,
		"oops\nguard.enabled = true":                                true,
		"oops\nguard = { enabled = true }":                          true,
		"[guard\nenabled = true":                                    true,
		"[guadr]\nenabled = true":                                   true,
		"[guard]\nenable = true":                                    true,
		"[guard]\nenabled = yes":                                    true,
		"[guard]\nenabled = 'true'":                                 true,
		"[guard]\nenabled = true\ncodes.SKIP_HOOKS = 'of'":          true,
		"[guard]\nenabled = true\ncodes.SKIP_HOKS = 'off'":          true,
		"[guard]\nenabled = true\nsecrets.allow = ['(']":            true,
		"[guard]\nenabled = true\nblocked_files = ['[']":            true,
		"[guard]\nenabled = true\ncommit.title_max = 0":             true,
		"\xff\xfe" + utf16("oops\r\n[guard]\r\nenabled = true\r\n"): true,
		"oops":                                     false,
		"oops\n[guard]\nenabled = false":           false,
		"oops\n[guard]\n# enabled = true":          false,
		"oops\n[guard]\n[[agents]]\nenabled= true": false,
	} {
		u.Config(config)
		if guard.Active(u.setup()) != active {
			t.Errorf("%q: active should be %v", config, active)
		}
		if verdict := u.check(u.bash("git commit -n")); !verdict.Deny || !strings.Contains(verdict.Notice, u.Dirs.ConfigFile()) {
			t.Errorf("%q: %+v", config, verdict)
		}
	}
	mentions(t, u.Read(u.Dirs.Log()), "the configuration has mistakes")
	u.Config("language = 'en'")
	if guard.Active(u.setup()) {
		t.Error("the guard is on by default")
	}
}

func utf16(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func TestARuleWithAMistakeIsLeftOut(t *testing.T) {
	for _, when := range []string{
		"",
		"when = { tool = ['Bash'], comand = ['rm'] }",
		"[guard.rules.when]\ntool = ['Bash']\ncomand = ['rm']",
		"[guard.rules.when]\ntool = ['Bash']\ncommand = 'rm'",
		"[guard.rules.when]\ntool = ['Bash']\ncommand = ['rm",
		"when.or = [\n{ command = ['rm'] },\n{ tool = ['Bash'], comand = ['rm'] },\n]",
		"when.not.content = ['(']",
	} {
		u := newUser(t, rules+"[[guard.rules]]\ncode = 'BROKEN'\nmessage = 'x'\n"+when)
		if verdict := u.check(u.bash("ls; terraform destroy")); !slices.Equal(verdict.Codes, []string{"NO_DESTROY"}) || verdict.Notice == "" {
			t.Errorf("%s: %+v", when, verdict)
		}
	}
}

func TestASlipInAListProtectsWhatWasMeantAndIsNamed(t *testing.T) {
	rule := func(when string) string { return "rules = [{code = 'OWN', message = 'No.', when = {" + when + "}}]" }
	for _, c := range []struct{ setting, want, command string }{
		{`protected_branches = ["main, release/*"]`, "FORCE_PUSH", "git push -f origin release/1"},
		{`protected_branches = ["dev main"]`, "FORCE_PUSH", "git push -f origin main"},
		{`protected_branches = ["refs/heads/main"]`, "FORCE_PUSH", "git push -f origin main"},
		{`protected_branches = ["origin/main"]`, "DELETE_BRANCH", "git push origin :main"},
		{`protected_branches = [" Main"]`, "FORCE_PUSH", "git push -f origin main"},
		{`protected_branches = ["release/"]`, "FORCE_PUSH", "git push -f origin release/1/2"},
		{`protected_branches = ['^(main|release/.*)$']`, "FORCE_PUSH", "git push -f origin release/1"},
		{`protected_branches = ["!dev"]`, "pass", "git push -f origin main"},
		{`blocked_files = [".env,*.db"]`, "BLOCKED_FILE", "git add a.db"},
		{`blocked_files = [".env *.db"]`, "BLOCKED_FILE", "git add a.db"},
		{`blocked_files = ['\.db$']`, "BLOCKED_FILE", "git add a.db"},
		{`blocked_files = ['config\secrets.yml']`, "BLOCKED_FILE", "git add config/secrets.yml"},
		{`secrets.allow_paths = ["fixtures/, docs/"]`, "pass", "echo " + token + " > docs/a"},
		{"codes.REMOTE_NOT_ALLOWED = 'deny'\nallowed_remotes = ['origin, fork']", "pass", "git push fork"},
		{"codes.COMMIT_TITLE = 'deny'\ncommit.types = ['feat:, fix:']", "pass", "git commit -m 'fix: it'"},
		{rule(`tool = ["Write|Bash"]`), "OWN", "ls"},
		{rule(`tool = ["Bash(rm:*)"]`), "pass", "ls"},
		{rule(`command = ["make deploy, /usr/bin/helm"]`), "OWN", "helm list"},
		{rule(`or = [{extension = ["go, ts"]}]`), "OWN", "touch a.ts"},
		{rule(`path = ["$HOME/notes/"]`), "OWN", "touch ~/notes/a"},
	} {
		u := newUser(t, c.setting)
		u.expect(c.want, u.bash(c.command))
		if warnings := u.setup().Config.Warnings; len(warnings) != 1 || warnings[0].Line < 4 {
			t.Errorf("%s: %v", c.setting, warnings)
		}
	}
	u := newUser(t, `protected_branches = ["{main,dev}", "release/**", "Feature/X"]`+"\nblocked_files = ['*.{db,bak}', 'my notes.txt', '!/a/']\n"+rules)
	u.Write(u.Project+"/"+registry.ProjectFile, "[guard]\nprotected_branches = ['refs/heads/stable']")
	u.expect("FORCE_PUSH", u.bash("git push origin +stable"))
	if setup := u.setup(); len(setup.Config.Warnings) > 0 || len(setup.Project.Warnings) != 1 {
		t.Errorf("%v, %v", setup.Config.Warnings, setup.Project.Warnings)
	}
}
