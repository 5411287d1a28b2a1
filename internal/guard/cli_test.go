package guard_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
)

func TestGuardCheck(t *testing.T) {
	h := testrig.NewHome(t)
	for _, c := range []struct {
		args           []string
		stdin          string
		exit           int
		stdout, stderr string
	}{
		{[]string{"git status"}, "", 0, "pass\n", "the guard is off"},
		{[]string{"git commit -nm x"}, "", 1, "deny\n[SKIP_HOOKS]", "would deny"},
		{[]string{"git push -f origin $b"}, "", 0, "warn\n[UNCHECKED]", ""},
		{[]string{"--powershell", "Remove-Item -Recurse ~"}, "", 1, "[DESTROY]", ""},
		{[]string{"-"}, "\ufeffgit commit -n\n", 1, "SKIP_HOOKS", ""},
		{[]string{"--write", "a.txt"}, token, 1, "[SECRET]", ""},
		{[]string{"--write", "a.txt"}, strings.Repeat("a", 17<<20), 1, "[TOO_LARGE]", ""},
		{[]string{"--json", "ls"}, "", 0, `{"verdict":"pass","enabled":false,"findings":[],"notices":[]}`, ""},
		{[]string{"--json", "git add .env"}, "", 1, `{"code":"BLOCKED_FILE","level":"deny","message":`, ""},
		{[]string{"git", "status"}, "", 2, "", "in quotes"},
		{nil, "", 2, "", "in quotes"},
	} {
		cmd := h.Command("wakerelay", append([]string{"guard", "check"}, c.args...)...)
		cmd.Stdin = strings.NewReader(c.stdin)
		if got := h.Exec(cmd); got.Code != c.exit || !strings.Contains(got.Stdout, c.stdout) || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("%q: %+v", c.args, got)
		}
	}
	h.Config("[guard]\nrules = [{code = 'NO_SHELL', message = 'No.', when.tool = ['Bash']}]")
	mentions(t, h.Run("guard", "check", "ls").Stdout, "[NO_SHELL]")
	mentions(t, h.Run("guard", "check", "--write", "a.txt").Stdout, "pass")
	h.Config("[guard]\nenabled = true\noops")
	mentions(t, h.Run("guard", "check", "ls").Stderr, "config.toml:3")
	mentions(t, h.Run("guard", "explain").Stderr, "config.toml:3")
}

func TestGuardExplain(t *testing.T) {
	h := testrig.NewHome(t)
	h.Config("[guard]\ncodes.SKIP_HOOKS = 'warn'\n" + allowed + rules)
	mentions(t, h.Must("guard", "explain", "skip_hooks"), "warn (by default deny)", "Run it with the hooks on", "# EXC:SKIP_HOOKS:reason")
	mentions(t, h.Must("guard", "explain"), "FORCE_PUSH", "NO_DESTROY")
	var rule guard.Code
	if err := json.Unmarshal([]byte(h.Must("guard", "explain", "--json", "NO_DESTROY")), &rule); err != nil || rule.Level != code.Deny || rule.Hint != "Ask first." {
		t.Errorf("%+v, %v", rule, err)
	}
	if got := h.Run("guard", "explain", "FORCE_PSUH"); got.Code != 1 || !strings.Contains(got.Stderr, `did you mean "FORCE_PUSH"`) {
		t.Errorf("%+v", got)
	}
}

func TestTheDocsListEveryCodeAndKindOfSecret(t *testing.T) {
	docs := testrig.NewBareHome(t).Read(testrig.Root() + "/docs/guard.md")
	var listed, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z_]+)` \\| (\\w+) \\|").FindAllStringSubmatch(docs, -1) {
		listed = append(listed, row[1]+" "+row[2])
	}
	for _, entry := range code.Catalogue {
		want = append(want, entry.Code+" "+string(entry.Default))
	}
	if !slices.Equal(listed, want) {
		t.Errorf("the docs list %q\nthe guard has %q", listed, want)
	}
	mentions(t, strings.Join(strings.Fields(docs), " "), secrets.Kinds()...)
}

func TestTheRulesToPasteDoWhatTheDocsSay(t *testing.T) {
	_, section, _ := strings.Cut(testrig.NewBareHome(t).Read(testrig.Root()+"/docs/guard.md"), "## Protect cloud resources")
	_, block, _ := strings.Cut(section, "```toml\n")
	block, _, _ = strings.Cut(block, "```")
	const table = `
		NO_WIPE git filter-branch --force --tree-filter 'rm -rf src' -- --all
		NO_WIPE crontab -r
		NO_CLOUD_DELETE gh repo delete o/r --yes
		NO_CLOUD_DELETE terraform destroy -auto-approve
		NO_CLOUD_DELETE tofu -chdir=infra apply -destroy
		NO_CLOUD_DELETE kubectl delete namespace prod
		NO_CLOUD_DELETE kubectl --context a delete ns/prod
		NO_CLOUD_DELETE aws s3 rb s3://prod-data --force
		NO_CLOUD_DELETE aws --profile a rds delete-db-instance --db-instance-identifier b
		NO_CLOUD_DELETE gcloud projects delete a
		NO_DATA_LOSS psql -c 'DROP DATABASE production'
		NO_DATA_LOSS echo 'drop table users;' | mysql shop
		NO_DATA_LOSS psql <<END⏎TRUNCATE users;⏎END
		NO_DATA_LOSS npx prisma migrate reset
		NO_DATA_LOSS docker system prune -af --volumes
		pass terraform plan -destroy; terraform apply -auto-approve; terraform destroy --help
		pass kubectl get ns; kubectl delete pod a; kubectl delete ns a --dry-run=client
		pass aws s3 ls; aws s3 rm s3://a/b; gh repo view; crontab -l
		pass psql -c 'select 1'; grep -r 'DROP TABLE' .; docker compose down; docker system prune`
	newUser(t, block).expectAll(table)
	byDefault := newUser(t, "")
	for _, row := range rows(table) {
		byDefault.expect("pass", byDefault.bash(row.command))
	}
}
