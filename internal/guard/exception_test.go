package guard_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	allowed  = "exceptions.codes = ['SKIP_HOOKS', 'secret']\n"
	excepted = "git commit -nm x # EXC:SKIP_HOOKS:the hook needs a network"
)

func (u user) ledger() string { return u.Dirs.State + "/guard-exceptions.json" }

func TestWhichTokensCount(t *testing.T) {
	u := newUser(t, allowed)
	u.expectAll(`
		~SKIP_HOOKS ` + excepted + `
		~SKIP_HOOKS #EXC:skip_hooks: the hook needs a network⏎git commit -nm x
		SKIP_HOOKS git commit -nm x # EXC:SKIP_HOOKS
		SKIP_HOOKS git commit -nm x # EXC:SKIP_HOOKS:short
		SKIP_HOOKS git commit -nm x # EXC:SECRET:the token of another code
		SKIP_HOOKS git commit -nm "x # EXC:SKIP_HOOKS:quoted, so not a comment"
		SKIP_HOOKS git commit -nF - <<E⏎# EXC:SKIP_HOOKS:in a heredoc, so not a comment⏎E
		FORCE_PUSH git push -f origin main # EXC:FORCE_PUSH:the config does not allow it
		FORCE_PUSH,SKIP_HOOKS git push -f origin main; ` + excepted)
	marked := token + " // EXC:SECRET:revoked, for a test\n"
	u.expect("~SECRET", u.write("a.go", marked))
	u.Write(u.Project+"/a.go", "// EXC:SECRET:revoked, for a test\n")
	u.expect("SECRET", u.write("a.go", marked))

	mentions(t, u.check(u.bash("git commit -n")).Reason, "# EXC:SKIP_HOOKS:reason")
	mentions(t, u.check(u.bash("git commit -n # EXC:SKIP_HOOKS:")).Reason, "at least 10 characters")
	mentions(t, u.check(u.bash("git add .env # EXC:BLOCKED_FILE:I would like to")).Reason, "allows no exception")
	if u.check(u.bash("git add .env;"+excepted)).Excepted || u.Read(u.ledger()) != "" {
		t.Error("a trial or a denied call used up an exception")
	}
}

func TestAnExceptionIsRecordedWithoutSecrets(t *testing.T) {
	u := newUser(t, allowed)
	verdict := u.check(u.bash("ls # EXC:SECRET:revoked " + token))
	if verdict.Deny || !verdict.Excepted || !slices.Equal(verdict.Codes, []string{"SECRET"}) {
		t.Fatalf("%+v", verdict)
	}
	for _, record := range []string{verdict.Context, u.Read(u.ledger()), u.Read(u.Dirs.Log())} {
		mentions(t, record, "SECRET", "revoked [secret]")
	}
	if info, err := os.Stat(u.ledger()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestTheLimitHoldsAcrossConcurrentHooks(t *testing.T) {
	u := newUser(t, allowed)
	var granted atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if u.check(u.bash(excepted)).Excepted {
				granted.Add(1)
			}
		})
	}
	group.Wait()
	if granted.Load() != 3 {
		t.Errorf("%d were granted", granted.Load())
	}
	mentions(t, u.check(u.bash(excepted)).Reason, "3 an hour")
}

func TestStoredLedgers(t *testing.T) {
	u := newUser(t, allowed+"exceptions.per_day = 1")
	aged := func(age time.Duration) string {
		return strings.Replace(u.Read("testdata/exceptions-v1.json"), "2026-01-02T03:04:05Z", time.Now().Add(-age).Format(time.RFC3339), 1)
	}
	for ledger, refusal := range map[string]string{aged(2 * time.Hour): "1 a day", aged(25 * time.Hour): "", `{"version":2}`: "newer", "{oops": ""} {
		u.Write(u.ledger(), ledger)
		if verdict := u.check(u.bash(excepted)); verdict.Deny != (refusal != "") || !strings.Contains(verdict.Reason, refusal) {
			t.Errorf("%s: %+v", ledger, verdict)
		}
	}
	if kept, _ := filepath.Glob(u.Dirs.SetAside() + "/*"); len(kept) != 1 {
		t.Errorf("set aside: %q", kept)
	}
}

func TestAnExceptionThatCannotBeRecordedIsRefused(t *testing.T) {
	u := newUser(t, allowed)
	u.Write(u.Dirs.State, "a file in the folder's place")
	mentions(t, u.check(u.bash(excepted)).Reason, "cannot be recorded")
}
