package program_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wakerelay/wakerelay/internal/program"
	claude "github.com/wakerelay/wakerelay/internal/program/claude/setup"
	codex "github.com/wakerelay/wakerelay/internal/program/codex/setup"
	gemini "github.com/wakerelay/wakerelay/internal/program/gemini/setup"
	opencode "github.com/wakerelay/wakerelay/internal/program/opencode/setup"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// sample is an adapter, with the files that seed the fuzzing of its readers.
type sample struct {
	program.Adapter
	payloads, transcript, screens string
}

const recordings = root + "/testdata/recordings/"

// The first argument of each target picks one of these. Codex's and OpenCode's payloads are written by hand.
var samples = []sample{
	{claude.Adapter(), recordings + "current/events.jsonl", recordings + "current/transcript.jsonl", "claude/screen/testdata/current/*"},
	{codex.Adapter(), "testdata/codex-payloads.jsonl", recordings + "codex/rollout.jsonl", "codex/screen/testdata/*"},
	{gemini.Adapter(), recordings + "gemini/events.jsonl", recordings + "gemini/transcript.jsonl", "gemini/screen/testdata/*"},
	{opencode.Adapter(), "testdata/opencode-payloads.jsonl", "opencode/testdata/format-1.jsonl", "opencode/screen/testdata/*"},
}

func pick(which uint8) sample { return samples[int(which)%len(samples)] }

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// mustBeStorable fails for a value that the spool or the journal would refuse, which costs the wake.
func mustBeStorable[T any](t *testing.T, value T) {
	t.Helper()
	if _, err := json.Marshal(value); err != nil {
		t.Errorf("%+v: %v", value, err)
	}
}

func FuzzEveryPayloadIsStorableAndAnswerable(f *testing.F) {
	for which, s := range samples {
		for line := range strings.Lines(read(f, s.payloads)) {
			f.Add(uint8(which), line, uint16(0), "")
		}
	}
	f.Setenv("XDG_STATE_HOME", f.TempDir())
	f.Setenv("CODEX_HOME", f.TempDir())
	f.Setenv("WAKERELAY_OFF", "1") // OpenCode's adapter then carries nothing from one input to the next.
	f.Fuzz(func(t *testing.T, which uint8, payload string, at uint16, value string) {
		s, payload := pick(which), arbitrary.Replace(payload, at, value)
		if gjson.Get(payload, "transcript_path").Exists() {
			payload, _ = sjson.Set(payload, "transcript_path", s.transcript)
		}
		e, err := s.Events.Read(strings.NewReader(payload))
		if err != nil {
			return
		}
		w := wake.Wake{Message: e.Message, Response: e.Response, ResetsAt: e.ResetsAt.UTC()}
		replies := []program.Reply{{Notice: value}, {Denial: "no" + value, Advice: value}}
		if e.Kind == program.CallProposed || e.Kind == program.CallWaits || e.Kind == program.CallEnded {
			w.Prompt, w.Answers, w.Tool = e.Details.Prompt(), e.Details.Answers(), e.Details.Summary(e.Outcome)
			if effect := e.Details.Effect(); e.Call.Oversized && effect.Command != "" || !isRow(w.Tool.Summary) {
				t.Errorf("the call is %+v, and does %+v", w.Tool, effect)
			}
		}
		if e.Kind == program.TurnEnded || e.Kind == program.CallWaits && s.Can.AnswerWithoutKeys {
			for _, answer := range []mailbox.Answer{{Always: true, Replies: []string{value}}, {Deny: true, Reason: value}} {
				replies = append(replies, program.Reply{Answer: &answer})
			}
		}
		mustBeStorable(t, w)
		for _, reply := range replies {
			if output, err := e.Render(reply); err != nil || len(output) > 0 && !json.Valid(output) {
				t.Errorf("%+v is printed as %q: %v", reply, output, err)
			}
		}
	})
}

func FuzzEveryTranscriptGivesAStorableTurn(f *testing.F) {
	for which, s := range samples {
		const linesInSeed = 12
		for lines := range slices.Chunk(slices.Collect(strings.Lines(read(f, s.transcript))), linesInSeed) {
			f.Add(uint8(which), strings.Join(lines, ""), uint16(0), "")
		}
	}
	f.Add(uint8(0), `{"type":"assistant","isApiErrorMessage":true,"timestamp":"9999-12-31T23:00:00Z","message":{"content":"You've hit your session limit · resets 4pm (UTC)"}}`, uint16(0), "")
	f.Add(uint8(0), `{"type":"user","timestamp":"2026-12-29T03:57:24+24:00","message":{"content":"go"}}`, uint16(0), "")
	f.Add(uint8(1), `{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"Try again at Jan 1st, 2100 12:00 AM."}}}`, uint16(0), "")
	f.Add(uint8(1), `{"type":"event_msg","timestamp":"2026-12-29T03:57:24+24:00","payload":{"type":"turn_aborted"}}`, uint16(0), "")
	f.Add(uint8(2), `{"id":"1","type":"user","timestamp":"2026-12-29T03:57:24+24:00","content":"go"}`, uint16(0), "")
	f.Add(uint8(3), `{"kind":"prompt","id":"1","text":"Go","at":1798519430000000}`, uint16(0), "")
	path := filepath.Join(f.TempDir(), "transcript.jsonl")
	f.Fuzz(func(t *testing.T, which uint8, text string, at uint16, value string) {
		s, text := pick(which), arbitrary.Replace(text, at, value)
		write(t, path, text)
		client := program.Observed{Origin: &spool.Origin{Transcript: path}}
		turn, ending := s.Events.Turn(path), s.Observer().Ending(client)
		stopped, _ := s.Events.Interruption(path)
		pending, _ := s.Events.Pending(path)
		mustBeStorable(t, turn)
		mustBeStorable(t, []time.Time{ending.At, stopped.At, pending.Since, s.Observer().Presence(client).Since})
		if last := max(turn.Prompt.Offset, turn.Last.Offset, ending.Offset, stopped.Offset); last > int64(len(text)) || turn.Activity.DurationMS < 0 {
			t.Errorf("a file of %d bytes has a record at %d, and the turn %+v", len(text), last, turn)
		}
		// A destination gets the conversation in pieces, one for each wake.
		cut := int64(at) % int64(len(text)+1)
		whole := slices.Collect(s.Events.Conversation(path, 0, math.MaxInt64))
		pieces := slices.AppendSeq(slices.Collect(s.Events.Conversation(path, cut, math.MaxInt64)), s.Events.Conversation(path, 0, cut))
		if mustBeStorable(t, whole); !slices.EqualFunc(whole, pieces, func(a, b wake.Entry) bool { return a.Kind == b.Kind && a.Text == b.Text }) {
			t.Errorf("cut at %d, the conversation\n%+v\nbecomes\n%+v", cut, whole, pieces)
		}
	})
}

func FuzzOnlyItsOwnStatusFileSpeaksForAClient(f *testing.F) {
	const team = `{"leadProcess":{"pid":7},"members":[{"backendType":"tmux","isActive":false}]}`
	f.Add(`{"pid":7,"sessionId":"s","status":"busy","statusUpdatedAt":1798519430000}`, team)
	f.Add(`{"pid":7,"sessionId":"s","status":"idle","statusUpdatedAt":1798519430000000}`, "")
	f.Add(`{"pid":7,"sessionId":"other","status":"shell","parkedJobId":"j"}`, team)
	folder, observer := f.TempDir(), claude.Adapter().Observer()
	client := program.Observed{SessionID: "s", Origin: &spool.Origin{Process: proc.ID{PID: 7}, Transcript: folder + "/projects/p/s.jsonl"}}
	write(f, client.Transcript, read(f, samples[0].transcript))
	f.Fuzz(func(t *testing.T, status, team string) {
		write(t, folder+"/sessions/7.json", status)
		write(t, folder+"/teams/t/config.json", team)
		presence, own := observer.Presence(client), json.Valid([]byte(status)) && gjson.Get(status, "sessionId").Str == client.SessionID
		if mustBeStorable(t, presence); !own && (presence.Doing != 0 || observer.Hidden(client) != nil) {
			t.Errorf("the client is taken to be %+v", presence)
		}
	})
}

// isRow is true for one line of text that a terminal would only show.
func isRow(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

var prompts = []wake.Prompt{
	{Kind: wake.PromptPlan, Plan: "Do it."},
	{Kind: wake.PromptQuestion, Questions: []wake.Question{{Question: "Which one?", Options: []wake.Option{{Label: "Red"}}}}},
	{Kind: wake.PromptPermission},
	{Kind: wake.PromptPermission, ToolName: "Bash", SubjectKey: "command", ToolInput: []byte(`{"command":"ls"}`)},
	{Kind: wake.PromptPermission, ToolName: "edit", SubjectKey: "file_path", ToolInput: []byte(`{"file_path":"a"}`)},
}

func FuzzEveryScreenIsAPossibleOne(f *testing.F) {
	for which, s := range samples {
		paths, _ := filepath.Glob(s.screens)
		for _, path := range paths {
			f.Add(uint8(which), read(f, path))
		}
		f.Add(uint8(which), "a\u2028\u2028\u2028b\n───\n› hi\n───\n")
	}
	f.Add(uint8(3), "┃\n┃  hi\n┃\n┃  Build\n12K (250%)")
	f.Fuzz(func(t *testing.T, which uint8, styled string) {
		s, capture := pick(which), pane.Capture{Styled: styled}
		screen := s.Terminal.Read(capture)
		startup, blocked := s.Launch.Blocked(capture)
		if screen.Input && (screen.Menu || screen.Aside != nil || blocked) || screen.Menu && screen.Dialog != nil || screen.ContextPercent < -1 || screen.ContextPercent > 100 {
			t.Errorf("impossible screen: %+v", screen)
		}
		for _, p := range prompts {
			if screen.Shows(p) && screen.Dialog.Kind != p.Kind {
				t.Errorf("a %s dialog shows a %s", screen.Dialog.Kind, p.Kind)
			}
		}
		rows := append(s.Terminal.Lines(capture), strings.Split(screen.Draft, "\n")...)
		for _, option := range slices.Concat(screen.Options, startup.Options) {
			if rows = append(rows, strings.Split(option.Label, "\n")...); option.Key != "" && option.Key < "A" && string(option.Key) != strconv.Itoa(option.Number) {
				t.Errorf("the key of %+v picks something else", option)
			}
		}
		if at := slices.IndexFunc(rows, func(row string) bool { return !isRow(row) }); at >= 0 {
			t.Errorf("the row %q", rows[at])
		}
	})
}

func FuzzARestartRepeatsOnlyWhatIsSafe(f *testing.F) {
	token := "ghp_" + strings.Repeat("aB3dE6", 6)
	for which := range samples {
		for _, line := range []string{
			"--no-daemon --model opus -c --add-dir a b --verbose hello", "--no-daemon -m gpt -c a=b resume id -- text", "-i text -y -r 1 --session=ses_1",
			"--no-daemon --settings {} --api-key=" + token, "--no-daemon -k" + token, "--no-daemon -é", "mcp list",
		} {
			f.Add(uint8(which), line)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, line string) {
		s, words := pick(which), strings.Split(line, " ")
		first, isAgent := s.Launch.Invocation(append([]string{"agent"}, words...))
		if !isAgent {
			return
		}
		if again, _ := s.Launch.Invocation(append([]string{"agent"}, first.Args...)); !slices.Equal(again.Args, first.Args) {
			t.Errorf("one restart has %q, and the next %q", first.Args, again.Args)
		}
		for _, arg := range first.Args {
			at := slices.Index(words, arg)
			if at < 0 || len(secrets.Find(arg)) > 0 || len(arg) > 2 && arg[0] == '-' && arg[2:] == token {
				t.Fatalf("%q is out of order, or holds a secret, in %q", arg, first.Args)
			}
			words = words[at+1:]
		}
	})
}
