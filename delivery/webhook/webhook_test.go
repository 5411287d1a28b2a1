package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func subject(t *testing.T, server *rt.Server, preset, path, keys string) rt.Subject {
	t.Helper()
	setup := rt.Setup(t, Kind(), fmt.Sprintf("type = \"webhook\"\npreset = %q\nurl = %q\n%s", preset, server.URL+path, keys))
	timeout := map[string]time.Duration{"openclaw": 30 * time.Second}[preset]
	return rt.Subject{Destination: delivery.New(setup), Setup: setup, Server: server, Timeout: timeout}
}

func opener(preset string, fake service, path, own string) rt.Open {
	return func(t *testing.T, keys string) rt.Subject {
		return subject(t, fake.serve(t), preset, path, own+"\n"+keys)
	}
}

var presets = map[string]rt.Open{
	"slack":    opener("slack", fakeSlack, "/services/"+rt.Credential, ""),
	"discord":  opener("discord", fakeDiscord, "/api/webhooks/1/"+rt.Credential+"?thread_id=5", ""),
	"lark":     opener("lark", fakeLark, "/hook/"+rt.Credential, `signing_secret = "`+rt.Credential+`"`),
	"openclaw": opener("openclaw", fakeOpenClaw, "", `token = "`+rt.Credential+`"`),
	"custom":   opener("custom", fakeCustom, "/?key="+rt.Credential, ""),
	"text":     opener("custom", fakeCustom, "/"+rt.Credential, `format = "text"`),
	"telegram": func(t *testing.T, keys string) rt.Subject { return openTelegram(t, startBot(t), keys) },
}

func TestContract(t *testing.T) {
	for name, open := range presets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rt.Contract(t, open)
			orchestrator := name == "openclaw" || name == "custom" || name == "text"
			if traits := open(t, "").Traits(); traits.People == orchestrator || traits.RatePerMinute != 10 {
				t.Errorf("traits: %+v", traits)
			}
		})
	}
}

func TestServicesOwnErrors(t *testing.T) {
	for _, c := range []struct {
		preset string
		status int
		body   string
		want   delivery.Outcome
		halt   bool
		detail string
	}{
		{"slack", 404, "channel_not_found", delivery.Refused, false, "channel_not_found"},
		{"slack", 410, "channel_is_archived", delivery.Refused, true, "set a new url"},
		{"discord", 404, `{"code":10015}`, delivery.Refused, true, "10015"},
		{"discord", 400, `{"code":220001}`, delivery.Refused, false, "thread_id"},
		{"lark", 200, `{"code":11232}`, delivery.Again, false, "too many"},
		{"lark", 200, `{"code":19021}`, delivery.Refused, false, "signing_secret"},
		{"lark", 200, `{"StatusCode":0}`, delivery.Done, false, ""},
		{"lark", 200, `<html>`, delivery.Refused, false, "not Lark's"},
		{"telegram", 400, `{"parameters":{"migrate_to_chat_id":-1007}}`, delivery.Refused, false, "chat_id = -1007"},
		{"telegram", 200, `{"ok":false}`, delivery.Refused, false, "did not answer ok"},
		{"openclaw", 202, `{"ok":true}`, delivery.Done, false, ""},
		{"openclaw", 200, `{"ok":true,"runId":"1"}`, delivery.Done, false, "admitted"},
		{"openclaw", 503, `{"ok":false}`, delivery.Again, false, "busy"},
		{"openclaw", 502, `{"ok":false}`, delivery.Again, false, "model"},
		{"custom", 404, "", delivery.Refused, false, "404"},
		{"custom", 410, "", delivery.Refused, true, "410"},
	} {
		s := presets[c.preset](t, "")
		s.Server.Break(rt.Answering(c.status, c.body))
		got := s.Deliver(t.Context(), delivery.Message{Wake: rt.Done("Finished.")})
		if got.Outcome != c.want || got.Halt != c.halt || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestSignaturesMatchKnownVectors(t *testing.T) {
	if got := larkSignature("1700000000", "example"); got != "IDYtqgwsyU5irwQ/8nvd4ncBjc/KPCpVGkxbLfWDsyg=" {
		t.Errorf("Lark: %s", got)
	}
	got, err := standardSignature("whsec"+"_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX", "msg_1", "1700000000", []byte(`{"a":1}`))
	if got != "v1,YOREwC5BRUvI4ezImQEgEteB7JbPr/Iy2YCZe049/5g=" {
		t.Errorf("Standard Webhooks: %s, %v", got, err)
	}
}

func TestCustomPostsTheWakeSigned(t *testing.T) {
	s := presets["custom"](t, "signing_secret = \"whsec_AAECAwQF\"\nheaders = { X-Team = \"blue\" }")
	w := rt.Permission("make <all>")
	w.PaneContent = []string{"whole screen"}
	rt.Deliver(t, s, w, delivery.Done)

	r := s.Server.Last()
	var got wake.Wake
	rt.Must(t, json.Unmarshal([]byte(r.Body), &got))
	if w.PaneContent = nil; !reflect.DeepEqual(got, w) {
		t.Errorf("got %+v, want %+v", got, w)
	}
	signature, _ := standardSignature("AAECAwQF", w.ID, r.Header.Get("webhook-timestamp"), []byte(r.Body))
	if r.Header.Get("webhook-id") != w.ID || r.Header.Get("webhook-signature") != signature || r.Header.Get("X-Team") != "blue" {
		t.Errorf("headers: %v", r.Header)
	}
}

func TestBriefIsOneMaskedLine(t *testing.T) {
	s := presets["custom"](t, `format = "brief"`)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	rt.Deliver(t, s, rt.Permission("push "+key), delivery.Done)
	r := s.Server.Last()
	if !strings.Contains(r.Body, ` Bash "push `) || !strings.HasSuffix(r.Body, "(incomplete)\n") || strings.Count(r.Body, "\n") != 1 ||
		strings.Contains(r.Body, key) || !strings.HasPrefix(r.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("got %q as %s", r.Body, r.Header.Get("Content-Type"))
	}
}

func TestTextFollowsTheAgentsSettings(t *testing.T) {
	s := presets["text"](t, "legacy_sections = true")
	m := delivery.Message{Wake: rt.Done("start, then the end")}
	m.Wake.PaneContent, m.Origin.Settings.TranscriptExtractChars = []string{"whole screen"}, 7
	s.Deliver(t.Context(), m)
	if r := s.Server.Last(); !strings.Contains(r.Body, "left out)\nthe end\n") || !strings.Contains(r.Body, "[PANE CONTENT]\nwhole screen") ||
		!strings.HasPrefix(r.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("got %+v", r)
	}
}

func TestOpenClawKeepsTheActionsOfAHugeWake(t *testing.T) {
	s := presets["openclaw"](t, "openclaw_session_key = \"hook:boss\"\nopenclaw_agent = \"main\"")
	w := rt.Plan(strings.Repeat("step\n", 100_000))
	rt.Deliver(t, s, w, delivery.Done)
	r := s.Server.Last()
	if !strings.HasSuffix(r.Get("message").Str, "[AVAILABLE ACTIONS]\n"+w.Actions[0]+"\n") || !strings.Contains(r.Body, "cut to the size limit") {
		t.Error("the end of the wake is missing, or the cut is not marked")
	}
	if got := r.Get("[agentId,sessionKey,sessionMode,deliver]").Raw; got != `["main","hook:boss","persistent",false]` || r.Header.Get("Idempotency-Key") != w.ID {
		t.Errorf("got %s and %v", got, r.Header)
	}
}

func TestSecretsAreReadAtEachTry(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	secret := registry.Secret("file:" + file)
	for name, set := range map[string]func(*config){
		"slack":    func(keys *config) { keys.URL = secret },
		"discord":  func(keys *config) { keys.URL = secret },
		"lark":     func(keys *config) { keys.SigningSecret = secret },
		"custom":   func(keys *config) { keys.SigningSecret = secret },
		"text":     func(keys *config) { keys.Headers = map[string]registry.Secret{"X-Key": secret} },
		"openclaw": func(keys *config) { keys.Token = secret },
		"telegram": func(keys *config) { keys.Token = secret },
	} {
		s := presets[name](t, "")
		set(s.Setup.Keys.(*config))
		destination := delivery.New(s.Setup)
		_ = os.Remove(file)
		rt.Deliver(t, destination, rt.Done("Finished."), delivery.Waiting)

		rt.Must(t, os.WriteFile(file, []byte("not "+rt.Credential+"\nvalid"), 0o600))
		if result := rt.Deliver(t, destination, rt.Done("Finished."), delivery.Refused); strings.Contains(result.Detail, rt.Credential) {
			t.Errorf("%s: %s", name, result.Detail)
		}
	}
}

func TestNtfyWaitsOutADailyQuota(t *testing.T) {
	s := subject(t, service(fakeCustom).serve(t), "ntfy", "/topic", "")
	s.Server.Break(rt.Answering(http.StatusTooManyRequests, `{"code":42908}`))
	if result := rt.Deliver(t, s, rt.Done("Finished."), delivery.Again); result.RetryAfter != time.Hour {
		t.Errorf("got %+v", result)
	}
}

func TestLarksInternalErrorPassesOnARetry(t *testing.T) {
	s := opener("lark", larkNearItsLimit(), "/hook", `signing_secret = "`+rt.Credential+`"`)(t, "")
	if result := rt.Deliver(t, s, rt.Done("Finished."), delivery.Again); !strings.Contains(result.Detail, "2200") {
		t.Errorf("got %+v", result)
	}
	rt.Deliver(t, s, rt.Done("Finished."), delivery.Done)
}
