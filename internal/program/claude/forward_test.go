package claude

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/transcript"
)

// forward is the plain way to read a turn: all of the file from its start, with the standard decoder.
func forward(content string) (turn transcript.Turn) {
	type part struct{ Type, Text, Name string }
	var texts []string
	offset := 0
	for line := range strings.Lines(content) {
		at := transcript.Mark{Offset: int64(offset)}
		offset += len(line)
		var r struct {
			Type, Subtype       string
			IsSidechain, IsMeta bool
			Message             struct {
				Content json.RawMessage
				Usage   map[string]int
			}
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "\ufeff")), &r) != nil || r.IsSidechain {
			continue
		}
		parts := []part{{Type: "text"}}
		if json.Unmarshal(r.Message.Content, &parts[0].Text) != nil {
			_ = json.Unmarshal(r.Message.Content, &parts)
		}
		switch {
		case r.Subtype == "compact_boundary":
			turn.ContextTokens = 0
		case r.Type == "user" && (r.IsMeta || parts[0].Type == "tool_result"):
			turn.Last, turn.Final, turn.Unanswered, texts = at, false, "", nil
		case r.Type == "user":
			turn, texts = transcript.Turn{Prompt: at, Last: at, PromptText: parts[0].Text, ContextTokens: turn.ContextTokens}, nil
		case r.Type != "assistant":
		case len(parts) == 0:
			turn.Last, turn.ContextTokens = at, 0
			for _, tokens := range r.Message.Usage {
				turn.ContextTokens += tokens
			}
		case parts[0].Type == "tool_use":
			turn.Last, turn.Final, turn.Unanswered = at, false, KindOf(parts[0].Name).Prompt()
			turn.Changed = KindOf(parts[0].Name).Count(&turn.Activity, false, false) || turn.Changed
		default:
			turn.Last, turn.Final, texts = at, true, append(texts, parts[0].Text)
		}
	}
	turn.Text = strings.TrimSpace(strings.Join(texts, "\n\n"))
	return turn
}

// session is a transcript as a client could have written it, cut off anywhere.
func session(random *rand.Rand) string {
	words := func() string {
		return fmt.Sprint(random.IntN(1000), strings.Repeat([]string{"é", `\"`, `\\`, `\n.`, "{}"}[random.IntN(5)], random.IntN(1<<random.IntN(9))))
	}
	var out strings.Builder
	for i := range random.IntN(30) {
		id := fmt.Sprint(i)
		out.WriteString([]string{
			prompt(words()), answer(words()), answer(words()), said("assistant", `"`+words()+`"`, ""), counted(i), compacted, "\n", "not JSON\n",
			call([]string{"Read", "Bash", "Edit"}[i%3], id) + resultOf(id, `"`+words()+`"`, false, ""),
			said("user", `"`+words()+`"`, `,"isMeta":true`), said("user", `"`+words()+`"`, `,"isSidechain":true`),
			`{"data":"` + words() + `","type":"attachment"}` + "\n",
		}[random.IntN(12)])
	}
	content := out.String()
	content = content[:len(content)-random.IntN(min(len(content), 200)+1)*random.IntN(2)]
	if random.IntN(3) == 0 {
		content = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	return content
}

func TestBackwardAgreesWithForward(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		content := session(random)
		if got, want := (events{}).Turn(write(t, content)), forward(content); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v\nwant %+v\nof %q", got, want, content)
		}
	}
}

func TestNothingBeforeATurnWithATokenCountIsRead(t *testing.T) {
	read := 0
	turn := readTurn(func(yield func(int64, []byte) bool) {
		for _, line := range []string{answer("done"), counted(1), prompt("go"), answer("earlier")} {
			if read++; !yield(0, []byte(line)) {
				return
			}
		}
	})
	if turn.Text != "done" || read != 3 {
		t.Errorf("read %d lines, and found %q", read, turn.Text)
	}
}

func FuzzTurn(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 8 {
		f.Add(session(random))
	}
	f.Fuzz(func(t *testing.T, content string) {
		if turn := (events{}).Turn(write(t, content)); utf8.ValidString(content) && !utf8.ValidString(turn.Text) {
			t.Errorf("text %q", turn.Text)
		}
	})
}
