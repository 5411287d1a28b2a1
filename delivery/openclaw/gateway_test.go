//go:build unix

package openclaw_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/openclaw"
	"github.com/wakerelay/wakerelay/delivery/webhook"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// gateway is the real OpenClaw on loopback, in a scratch home.
type gateway struct {
	*world
	address string
	process *exec.Cmd
	// command runs the CLI as the gateway's user.
	command []string
}

const gatewayConfig = `{
 "gateway": {"mode": "local", "bind": "loopback", "port": %[1]d, "auth": {"mode": "token", "token": "gateway-token"}},
 "hooks": {"enabled": true, "token": "hooks-token", "allowRequestSessionKey": true, "allowedSessionKeyPrefixes": ["hook:"]},
 "models": {"mode": "replace", "catalogRefresh": {"enabled": false}, "providers": {"test": {"baseUrl": "%[2]s/v1",
  "apiKey": "placeholder", "api": "openai-completions", "models": [{"id": "scripted", "name": "Scripted", "contextWindow": 200000}]}}},
 "agents": {"defaults": {"model": {"primary": "test/scripted"}, "skipBootstrap": true, "heartbeat": {"every": "0m"}}},
 "channels": {"telegram": {"botToken": "1:placeholder", "apiRoot": "%[2]s", "dmPolicy": "allowlist", "allowFrom": ["42"]}},
 "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},
 "logging": {"file": "%[3]s/openclaw.log"}, "update": {"checkOnStart": false}, "discovery": {"mdns": {"mode": "off"}}
}`

func startGateway(t *testing.T) *gateway {
	program, nodeDir := testrig.NeedOpenClaw(t)
	g := &gateway{world: startWorld(t)}
	h := testrig.NewBareHome(t)
	t.Setenv("HOME", h.Dir)
	h.Setenv("PATH", nodeDir+":/usr/bin:/bin")
	h.Setenv("TMPDIR", h.Root+"/run")
	h.Setenv("OPENCLAW_NO_RESPAWN", "1")
	g.command = append(append([]string{"env", "-i"}, h.Env...), program)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	rt.Must(t, err)
	rt.Must(t, free.Close())
	g.address = "http://" + free.Addr().String()
	h.Write(h.Dir+"/.openclaw/openclaw.json", fmt.Sprintf(gatewayConfig, free.Addr().(*net.TCPAddr).Port, g.URL, h.Root))
	log, err := os.Create(h.Root + "/gateway.log")
	rt.Must(t, err)
	defer log.Close()
	g.process = h.Command(program, "gateway", "run")
	g.process.Stdout, g.process.Stderr, g.process.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	rt.Must(t, g.process.Start())
	t.Cleanup(func() {
		if g.kill(); t.Failed() {
			t.Log(h.Read(log.Name()))
		}
	})
	// On a busy machine the start takes longer than testrig.Eventually waits.
	for deadline := time.Now().Add(5 * testrig.Patience); !g.ready(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the gateway did not get ready")
		}
	}
	return g
}

func (g *gateway) ready() bool {
	response, err := http.Get(g.address + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (g *gateway) kill() {
	if g.process.ProcessState == nil {
		_ = syscall.Kill(-g.process.Process.Pid, syscall.SIGKILL)
		_ = g.process.Wait()
	}
}

func (g *gateway) destination(t *testing.T, keys string) delivery.Destination {
	return open(t, g.command, keys)
}

func open(t *testing.T, command []string, keys string) delivery.Destination {
	setup := rt.Setup(t, openclaw.Kind(), fmt.Sprintf("type = 'openclaw'\ncommand = %s\n%s", remote.JSON(command), keys))
	rt.Must(t, os.MkdirAll(setup.Dirs.Spool(), 0o700))
	setup.Relay = stoppingRelay{}
	return delivery.New(setup)
}

// stoppingRelay ends at once whatever a program left running.
type stoppingRelay struct{ delivery.Relay }

func (stoppingRelay) Keep(task func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	stop()
	task(ctx)
}

func play(ctx context.Context, destination delivery.Destination, scene string) delivery.Result {
	m := delivery.Message{Wake: rt.Done("play:" + scene), Attempt: 1}
	return destination.Deliver(ctx, m)
}

func expect(t *testing.T, got delivery.Result, outcome delivery.Outcome, detail string) {
	t.Helper()
	t.Logf("%+v", got)
	if got.Outcome != outcome || got.Halt || !strings.Contains(got.Detail, detail) || detail == "" && got.Detail != "" {
		t.Errorf("want outcome %d with %q", outcome, detail)
	}
}

func (g *gateway) await(t *testing.T, kind, text string) {
	t.Helper()
	testrig.Eventually(t, kind+" with "+text, func() bool { return g.count(kind, text) > 0 })
}

// interrupt does something to a turn that hangs in the model.
func (g *gateway) interrupt(ctx context.Context, t *testing.T, scene string, act func()) delivery.Result {
	destination, results := g.destination(t, ownSession(scene)), make(chan delivery.Result, 1)
	go func() { results <- play(ctx, destination, scene) }()
	g.await(t, "prompt", "play:"+scene)
	act()
	return <-results
}

const (
	mainSession = "openclaw_session_key = 'agent:main:main'\n"
	usersChat   = "reply_channel = 'telegram'\nreply_to = 42\n"
)

// ownSession keeps a scene's prompt out of the turns of the other scenes.
func ownSession(scene string) string { return usersChat + "openclaw_session_key = '" + scene + "'\n" }

func TestTheRealOpenClaw(t *testing.T) {
	g := startGateway(t)
	// This comes first, because a message that another scene sends to the user's chat can give the main session that chat.
	expect(t, play(t.Context(), g.destination(t, mainSession), "early"), delivery.Done, "reached no chat")
	t.Run("with a gateway", func(t *testing.T) {
		for name, scene := range map[string]func(*testing.T){
			"the main session": g.mainSession, "the webhook route": g.webhookRoute, "a stop": g.stop,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); scene(t) })
		}
		for _, c := range []struct {
			scene, keys string
			outcome     delivery.Outcome
			detail      string
			prompts     int
		}{
			{"silent", ownSession("silent"), delivery.Done, "NO_REPLY", 2},
			{"fail", ownSession("fail"), delivery.Refused, "not repeated", 1},
			{"hang-on", ownSession("hang-on") + "timeout = '30s'", delivery.Refused, "not repeated", 1},
			{"no-agent", "openclaw_session_key = 'agent:nobody:main'", delivery.Again, "nobody", 0},
			{"no-chat", "openclaw_session_id = 'no-chat'", delivery.Done, "reached no chat", 1},
		} {
			t.Run(c.scene, func(t *testing.T) {
				t.Parallel()
				expect(t, play(t.Context(), g.destination(t, c.keys), c.scene), c.outcome, c.detail)
				if prompts := g.count("prompt", "play:"+c.scene); prompts != c.prompts {
					t.Errorf("the model was asked %d times", prompts)
				}
			})
		}
	})
	t.Run("the gateway dies in the turn", func(t *testing.T) {
		expect(t, g.interrupt(t.Context(), t, "hang-dies", g.kill), delivery.Refused, "not repeated")
	})
	t.Run("the gateway is down", func(t *testing.T) {
		expect(t, play(t.Context(), g.destination(t, mainSession), "down"), delivery.Again, "openclaw: ")
	})
}

func (g *gateway) mainSession(t *testing.T) {
	destination := g.destination(t, mainSession+"[[agents]]\nagent_id = 'other'\nopenclaw_session_id = 'mistyped'")
	g.fromUser <- "play:hello"
	g.await(t, "chat 42", "Heard hello")

	result := play(t.Context(), destination, "block")
	expect(t, result, delivery.Done, "")
	if result.Instruction != "Go on" || g.count("chat 42", "Not yet.") != 1 || g.count("prompt", "play:early") != 1 {
		t.Errorf("the instruction is %q, and the chat got the reply %d times", result.Instruction, g.count("chat 42", "Not yet."))
	}
	if findings := destination.(delivery.Examiner).Examine(t.Context(), nil); len(findings) != 1 || !strings.Contains(findings[0].Summary, `"mistyped"`) {
		t.Errorf("doctor found %+v", findings)
	}
}

func (g *gateway) stop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	expect(t, g.interrupt(ctx, t, "hang-stop", stop), delivery.Again, "the relay stopped")
	g.await(t, "hangup", "hang-stop")
}

func (g *gateway) webhookRoute(t *testing.T) {
	keys := fmt.Sprintf("type = 'webhook'\npreset = 'openclaw'\nurl = %q\ntoken = 'hooks-token'\n", g.address)
	destination := delivery.New(rt.Setup(t, webhook.Kind(), keys+usersChat))
	m := delivery.Message{Wake: rt.Done("play:posted")}
	// A busy gateway answers 503, and the relay would try again.
	testrig.Eventually(t, "admission", func() bool { return destination.Deliver(t.Context(), m).Outcome == delivery.Done })
	expect(t, destination.Deliver(t.Context(), m), delivery.Done, "admitted")
	g.await(t, "chat 42", "Heard posted")
	if prompts := g.count("prompt", "play:posted"); prompts != 1 {
		t.Errorf("a wake that was posted twice ran %d turns", prompts)
	}
}
