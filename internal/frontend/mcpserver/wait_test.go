package mcpserver

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestNothingIsMissedBetweenCallsOrServers(t *testing.T) {
	h := newHome(t)
	finish(h, "ann", "1")
	o := connect(h)
	finish(h, "bob", "2")
	o.drains("", "1 2")
	finish(h, "ann", "3")
	first := o.wait(`{}`).Wake
	if err := o.session.Close(); err != nil {
		t.Fatal(err)
	}
	finish(h, "ann", "4")
	o = connect(h)
	o.drains("", "4")

	finish(h, "ann", "5")
	o.drains("", "5")
	again := o.wait(fmt.Sprintf(`{"after":%q}`, first.ID))
	o.drains("", "5")
	if again.Wake.Response != "4" {
		t.Errorf("%+v", again.Wake)
	}
	o.drains(`,"cursor":"named"`, "1 2 3 4 5")
}

func TestAWaitForOneAgentKeepsTheOthersQueued(t *testing.T) {
	h := newHome(t)
	o := connect(h)
	for i, agent := range []string{"ann", "bob", "ann", "bob"} {
		finish(h, agent, fmt.Sprint(i+1))
	}
	o.wait(`{}`)
	o.drains(`,"agent":"bob"`, "2 4")
	o.drains("", "3")
	o.drains(`,"agent":"ann"`, "")
}

func TestAStoredCursorOpens(t *testing.T) {
	h := newHome(t)
	finish(h, "ann", "1")
	finish(h, "bob", "2")
	h.Write(filepath.Join(h.Dirs.Cursors(), "old.json"), `{"format":1,"position":0,"agents":{"ann":9000000000000000}}`)
	connect(h).drains(`,"cursor":"old"`, "2")
}

func TestTwoOrchestratorsEachGetEveryWakeButTheirOwn(t *testing.T) {
	h := newHome(t)
	finish(h, "ann", "1")
	finish(h, "bob", "2")
	one, two, ann := connect(h), connect(h), connect(h, "CLAUDE_CODE_SESSION_ID=ann")
	ann.call("notify", `{"text":"for people"}`)
	one.drains("", "1 2")
	two.drains("", "1 2")
	ann.drains("", "2")
	ann.drains(`,"agent":"ann"`, "")
}

// blocked starts a wait, and returns once the server has begun it.
func (o orchestrator) blocked(ctx context.Context, cursor string) <-chan string {
	result := make(chan string, 1)
	go func() {
		text, _ := o.try(ctx, "wait_for_wake", fmt.Sprintf(`{"cursor":%q,"timeout_seconds":600}`, cursor))
		result <- text
	}()
	testrig.Eventually(o.T, "the wait", func() bool { return o.Read(filepath.Join(o.Dirs.Cursors(), cursor+".json")) != "" })
	return result
}

func TestAWaitThatIsGivenUpTakesNoWake(t *testing.T) {
	h := newHome(t)
	o := connect(h)
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, forgotten, kept := o.blocked(ctx, "cancelled"), o.blocked(t.Context(), "forgotten"), o.blocked(t.Context(), "kept")
	cancel()
	<-cancelled
	o.drains(`,"cursor":"forgotten"`, "")
	if got := <-forgotten; got != errReplaced.Error() {
		t.Error(got)
	}
	finish(h, "ann", "1")
	if got := <-kept; !strings.Contains(got, `"response":"1"`) {
		t.Error(got)
	}
	o.drains(`,"cursor":"cancelled"`, "1")
	o.drains(`,"cursor":"forgotten"`, "1")
}

func TestAWakeComesAgainAfterTheServerIsKilled(t *testing.T) {
	h := newHome(t)
	finish(h, "ann", "1")
	o := connect(h)
	o.wait(`{}`)
	testrig.Kill(o.server.Process.Pid)
	_ = o.session.Close()
	connect(h).drains("", "1")
}

// The SDK's client cannot be made to cancel late or to crash, so a shell stands in for it.
func TestAResultThatTheClientDroppedComesAgain(t *testing.T) {
	h := newHome(t)
	finish(h, "ann", "1")
	client := h.Command("sh", "-c", "wakerelay mcp; :")
	read, write, _ := os.Pipe()
	client.Stdin = read
	output, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	send := func(fields string) { fmt.Fprintf(write, `{"jsonrpc":"2.0",%s}`+"\n", fields) }
	send(`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}`)
	lines.Scan()
	send(`"method":"notifications/initialized"`)
	for id := 2; id <= 3; id++ {
		send(fmt.Sprintf(`"method":"notifications/cancelled","params":{"requestId":%d}`, id-1))
		send(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"wait_for_wake","arguments":{"timeout_seconds":0}}`, id))
		if lines.Scan(); !strings.Contains(lines.Text(), `"response":"1"`) {
			t.Fatalf("call %d: %s", id, lines.Text())
		}
	}
	testrig.Kill(client.Process.Pid)
	_, _ = client.Process.Wait()
	_ = write.Close()
	for lines.Scan() {
	}
	connect(h).drains("", "1")
}

func TestASignalEndsAServerThatWaits(t *testing.T) {
	o := connect(newHome(t))
	result := o.blocked(t.Context(), "one")
	if err := o.server.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	<-result
	if _ = o.session.Close(); !o.server.ProcessState.Success() {
		t.Error(o.server.ProcessState)
	}
}
