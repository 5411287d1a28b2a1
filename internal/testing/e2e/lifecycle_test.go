package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// launchpad is a user whose `claude` is testdata/standin.sh.
type launchpad struct{ *testrig.Home }

func newLaunchpad(t *testing.T) launchpad {
	t.Parallel()
	testrig.Need(t, "tmux")
	l := launchpad{testrig.NewHome(t)}
	l.Write(l.Path+"/claude", l.Read("testdata/standin.sh"))
	l.Write(l.Dir+"/starts/README", "")
	return l
}

// starts lists the notes of one kind that the stand-in has made, oldest first. Those of "args" begin with its folder.
func (l launchpad) starts(kind string) (notes [][]string) {
	paths, _ := filepath.Glob(l.Dir + "/starts/*." + kind)
	for _, path := range paths {
		notes = append(notes, strings.Split(strings.TrimSuffix(l.Read(path), "\x00"), "\x00"))
	}
	return notes
}

func (l launchpad) expectStart(want ...string) {
	l.T.Helper()
	if all := l.starts("args"); !slices.Equal(all[len(all)-1], want) {
		l.T.Errorf("the program got %q, want %q", all[len(all)-1], want)
	}
}

// await waits until `status` has this word for the agent.
func (l launchpad) await(name, word string) (agent fleet.Agent) {
	l.T.Helper()
	testrig.Eventually(l.T, name+" to be "+word, func() bool {
		agent, _ = fleet.Find(l.Status().Agents, name)
		return agent.StateWord() == word
	})
	return agent
}

func (l launchpad) expectExit(code int, said string, args ...string) {
	l.T.Helper()
	if result := l.Run(args...); result.Code != code || !strings.Contains(result.Stderr, said) {
		l.T.Errorf("wakerelay %q: %+v, want exit %d with %q", args, result, code, said)
	}
}

// race runs a command three times at once, of which one must succeed.
func (l launchpad) race(args ...string) {
	l.T.Helper()
	results := make([]testrig.Result, 3)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i] = l.Run(args...) })
	}
	all.Wait()
	if won := slices.DeleteFunc(slices.Clone(results), func(r testrig.Result) bool { return r.Code != 0 }); len(won) != 1 {
		l.T.Fatalf("wakerelay %q: %+v, want one success", args, results)
	}
}

func (l launchpad) records(trigger wake.Trigger) []wake.Wake {
	return slices.DeleteFunc(l.Wakes(), func(w wake.Wake) bool { return w.Trigger != trigger })
}

func (l launchpad) panePID(session string) int {
	pid, _ := strconv.Atoi(l.Tmux("display-message", "-p", "-t", session, "#{pane_pid}"))
	return pid
}

// rewrite changes what the journal says of an agent.
func (l launchpad) rewrite(handle string, change func(*journal.Agent)) {
	l.T.Helper()
	l.Must("stop")
	writer, err := journal.OpenWriter(l.Dirs.Journal())
	if err != nil {
		l.T.Fatal(err)
	}
	defer writer.Close()
	agent, _ := writer.Agent(handle)
	change(agent)
	writer.PutAgent(agent)
	if _, err := writer.Commit(); err != nil {
		l.T.Fatal(err)
	}
}

func TestStartKeepsTextAsTextAndLeavesTheCallersSessionBehind(t *testing.T) {
	l := newLaunchpad(t)
	folder := filepath.Dir(l.Write(l.Root+`/-a "b" 'c' #{pid} #(touch ran) $(touch ran);/README`, ""))
	args := []string{"--model", "$(touch ran); #{pid};", "--verbose", "", ";"}
	for _, name := range []string{"CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MESSAGING_TOKEN", "WAKERELAY_AGENT", "MINE"} {
		l.Setenv(name, "callers")
	}
	l.race(append([]string{"start", "a.b", "--dir", folder, "--as", "boss", "--note", "why", "--"}, args...)...)
	l.expectStart(append([]string{folder}, args...)...)
	inherited := slices.DeleteFunc(l.starts("env")[0], func(entry string) bool { return !strings.HasSuffix(entry, "=callers") })
	if len(l.starts("args")) != 1 || !slices.Equal(inherited, []string{"MINE=callers"}) || strings.Contains(l.Tmux("show-environment", "-g"), "CLAUDE") {
		t.Errorf("%d starts, which inherited %q", len(l.starts("args")), inherited)
	}
	agent := l.await("a.b", "idle")
	if records := l.records(wake.TriggerStarted); len(records) != 1 || *records[0].Actor != (wake.Actor{By: "boss via cli", Verb: "start", Note: "why"}) ||
		records[0].Session.Handle != agent.Handle || agent.AgentID != "a.b" || len(l.Status().Agents) != 1 {
		t.Errorf("agent %+v, records %+v", agent, records)
	}
	l.expectExit(1, "is in use by "+agent.Handle, "start", "A.B")
	l.expectExit(1, "unknown option '--bad'", "start", "other", "--", "--bad")
	l.expectExit(1, "no folder", "start", "other", "--dir", "missing")
	l.expectExit(1, "shell command", "start", "other", "--prompt", " !touch ran")
	l.expectExit(1, "cannot start", "start", "other", "--program", "claude --verbose")
	l.expectExit(1, "no agent that takes input", "start", "other", "--", "-p", "hello")
	l.expectExit(2, "a name has", "start", "#{pid}")
	l.expectExit(2, "put --", "start", "other", "hello")
	if sessions := l.Tmux("list-sessions", "-F", "#{session_name}"); sessions != "a_b" || len(l.records(wake.TriggerSessionLost)) > 0 {
		t.Errorf("failed starts left the sessions %q, or a lost agent", sessions)
	}
}

func TestAWorktreeIsMadeReusedAndNeverRemoved(t *testing.T) {
	l := newLaunchpad(t)
	l.expectExit(1, "not a git repository", "start", "one", "--worktree", "x")
	l.Exec(l.Command("sh", "-c", "git init -q && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first && git branch old"))
	l.expectExit(1, "cannot be the name of a branch", "start", "one", "--worktree=--detach")
	for _, branch := range []string{`fix/#1;"x'`, `fix/#1;"x'`, "old"} {
		folder := l.Project + ".worktrees/" + branch
		l.Must("start", "one", "--worktree", branch)
		l.expectStart(folder)
		// This wake comes before any event, and some programs send none until their first instruction.
		if started := l.records(wake.TriggerStarted); started[len(started)-1].Session.GitBranch != branch {
			t.Errorf("on %s, it started as %+v", branch, started[len(started)-1].Session)
		}
		l.Must("end", "one")
		if got := l.Exec(l.Command("git", "-C", folder, "branch", "--show-current")).Stdout; got != branch+"\n" {
			t.Errorf("%s has the branch %q", folder, got)
		}
	}
	l.expectExit(1, "", "end", "one")
	l.Must("restart", "one") // The last of that name is meant.
	if got := l.await("one", "idle").Folder; got != l.Project+".worktrees/old" || len(l.records(wake.TriggerEnded)) != 3 || len(l.records(wake.TriggerSessionLost)) > 0 {
		t.Errorf("it is back in %s, after the wakes %+v", got, l.Wakes())
	}
}

func TestOnlyTheEndOfTheWholeServerLosesAgents(t *testing.T) {
	l := newLaunchpad(t)
	const secret = "hunter2hunter2"
	l.StartPane("by ##hand;x", "TOKEN="+secret, "claude", "--model", "opus", "first prompt", "--continue", "--settings", `{"env":{"A":"`+secret+`"}}`, "-w", "tree")
	byHand := l.await("by #hand;x", "idle")
	l.Write(l.Dir+"/.claude/projects/p/"+byHand.SessionID+".jsonl", `{"type":"user"}`+"\n")
	for _, name := range []string{"exits", "closed", "started"} {
		l.Must("start", name)
	}
	l.Tmux("send-keys", "-t", "exits", "/exit", "Enter")
	l.Tmux("kill-pane", "-t", "closed")
	l.await("exits", "ended")
	l.await("closed", "ended")
	l.Tmux("kill-server")
	started := l.await("started", "lost")
	l.await(byHand.Handle, "lost")
	lost := l.Show(started.LastWake).Wake
	if !slices.Contains(lost.Actions, "wakerelay restart "+started.Handle) || !slices.Contains(lost.PaneDelta, "This is "+started.SessionID+".") {
		t.Errorf("the wake is %+v", lost)
	}
	if line := l.Must("status", "--line"); !strings.HasPrefix(line, "2 waiting") {
		t.Errorf("the line is %q", line)
	}

	l.Must("stop")
	if err := os.RemoveAll(l.Root + "/run/tmux-" + strconv.Itoa(os.Getuid())); err != nil { // as a reboot does
		t.Fatal(err)
	}
	if plan := l.Must("restart", "--lost", "--dry-run"); strings.Count(plan, "would run") != 2 || len(l.starts("args")) != 4 {
		t.Errorf("the dry run said %q", plan)
	}
	l.expectExit(0, "leaves out --settings", "restart", "--lost")
	for _, want := range [][]string{{l.Project, "--resume", byHand.SessionID, "--model", "opus"}, {l.Project, "--session-id", started.SessionID}} {
		if again := l.starts("args")[4:]; len(again) != 2 || !slices.ContainsFunc(again, func(got []string) bool { return slices.Equal(got, want) }) {
			t.Errorf("the restarts got %q, want %q among two", again, want)
		}
	}
	if back := l.await(byHand.Handle, "idle"); back.AgentID != byHand.AgentID || back.NeedsSomeone() || l.Show(lost.ID).Settled == nil {
		t.Errorf("it is back as %+v", back)
	}
	l.expectExit(1, "still running", "restart", "started")
	if found := l.Exec(l.Command("grep", "-rlE", secret+"|first prompt", l.Dirs.State)).Stdout; found != "" {
		t.Errorf("a secret or the first prompt is in %s", found)
	}

	l.Must("end", byHand.Handle)
	l.Tmux("kill-pane", "-t", "started") // It is the server's last.
	l.await("started", "ended")
	l.expectExit(0, "No agent is lost", "restart", "--lost")
	l.race("restart", "started", "--fresh")
	l.expectStart(l.Project)
	if fresh := l.await(started.Handle, "idle"); fresh.SessionID == started.SessionID || len(l.Status().Agents) != 4 {
		t.Errorf("after --fresh, the agents are %+v", l.Status().Agents)
	}
}

func TestAnAgentOfAnEarlierBootIsLostAndStaysListed(t *testing.T) {
	l := newLaunchpad(t)
	handle := strings.TrimSpace(l.Must("start", "warden"))
	// Its process still runs, as one with the same pid and start time might after a reboot.
	l.rewrite(handle, func(a *journal.Agent) { a.Launch.Boot = "an earlier one" })
	lost := l.await(handle, "lost")
	testrig.Kill(l.panePID("warden"))
	l.rewrite(handle, func(a *journal.Agent) { a.Since = a.Since.Add(-9 * time.Hour) })
	if agent := l.await(handle, "lost"); !agent.NeedsSomeone() || !strings.Contains(agent.LastLine, "shut down") {
		t.Errorf("after a night it is %+v", agent)
	}
	l.Must("ack", lost.LastWake)
	l.Must("stop")
	if line := l.Must("status", "--line"); line != "no agents\n" {
		t.Errorf("after the ack, the line is %q", line)
	}
	if got := l.Must("restart", "warden"); got != handle+"\n" {
		t.Errorf("it is back as %q, want %s", got, handle)
	}
}

func TestAnAgentWithoutHooksIsListedWithTheRemedy(t *testing.T) {
	l := newLaunchpad(t)
	deaf := l.StartPane("deaf", "sh", "-c", "claude --no-hooks; sleep 600")
	l.StartPane("batch", "claude", "--no-hooks", "-p")
	l.await("deaf", "no hooks")
	if status, doctor := l.Must("status"), l.Run("doctor").Stdout; !strings.Contains(status, "register-hooks") || !strings.Contains(doctor, "without wakerelay's hooks") {
		t.Errorf("status says %q, and doctor %q", status, doctor)
	}
	deaf.Press("/exit", "Enter")
	if l.await("deaf", "ended"); len(l.Wakes()) > 0 || len(l.Status().Agents) != 1 {
		t.Errorf("wakes %+v, agents %+v", l.Wakes(), l.Status().Agents)
	}
}

func TestStartAndRestartInZellij(t *testing.T) {
	l := newLaunchpad(t)
	z := l.StartZellij("desk", `until [ -e $HOME/go ]; do sleep 0.1; done; wakerelay start warden -- --model '$(a) b;' >$HOME/out 2>&1; echo $? >>$HOME/out; sleep 600`)
	l.Write(l.Dir+"/go", "")
	testrig.Eventually(t, "the start", func() bool { return strings.Count(l.Read(l.Dir+"/out"), "\n") >= 2 })
	agent := l.await("warden", "idle")
	if out := l.Read(l.Dir + "/out"); out != agent.Handle+"\n0\n" || agent.Multiplexer != "zellij" {
		t.Fatalf("it printed %q for %+v", out, agent)
	}
	l.Must("end", "warden")
	l.Must("restart", "warden")
	l.expectStart(l.Project, "--session-id", agent.SessionID, "--model", "$(a) b;")
	z.Await("This is " + agent.SessionID)
}

func TestTheRealClientAtItsTrustDialog(t *testing.T) {
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			l := newLaunchpad(t)
			l.InstallClaude(client)
			l.Must("register-hooks")
			inbox := l.NewInbox("boss")
			l.Config(inbox.Table)
			stopped := l.Run("start", "started", "--dir", filepath.Dir(l.Write(l.Root+"/new/README", "")), "--prompt", "hello")
			if stopped.Code != 3 || !strings.Contains(stopped.Stderr, "I trust this folder") || !strings.Contains(stopped.Stderr, "give it with `wakerelay send`") {
				t.Errorf("the start ended in %+v", stopped)
			}
			inbox.Await(1)
			l.StartPane("by-hand", "sh", "-c", `cd "$0" && claude`, filepath.Dir(l.Write(l.Root+"/other/README", "")))
			blocked := inbox.Await(2)[1] // Only the watchdog can have found it.
			if blocked.Trigger != wake.TriggerStartupBlocked || !strings.Contains(strings.Join(blocked.PaneDelta, "\n"), "I trust this folder") {
				t.Fatalf("the wake is %+v", blocked)
			}
			l.Must("end", "started")
			l.expectExit(1, "name an option", "send", "by-hand", "enter")
			l.expectExit(1, "not now", "send", "by-hand", "type", "hello")
			before, _, _ := strings.Cut(blocked.Message, ". Yes, I trust")
			l.Must("send", "by-hand", "choose", before[len(before)-1:])
			if agent := l.await("by-hand", "idle"); agent.Handle != blocked.Session.Handle || agent.SessionID == "" || l.Show(blocked.ID).Settled == nil {
				t.Errorf("afterwards it is %+v", agent)
			}
		})
	}
}
