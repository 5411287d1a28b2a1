package transcript

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// forward is the plain way to read a turn: all of the file from its start, with the standard decoder.
func forward(content string) (turn Turn) {
	type part struct{ Type, Text, Name string }
	var texts []string
	offset := 0
	for line := range strings.Lines(content) {
		at := Mark{Offset: int64(offset)}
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
			turn, texts = Turn{Prompt: at, Last: at, PromptText: parts[0].Text, ContextTokens: turn.ContextTokens}, nil
		case r.Type != "assistant":
		case len(parts) == 0:
			turn.Last, turn.ContextTokens = at, 0
			for _, tokens := range r.Message.Usage {
				turn.ContextTokens += tokens
			}
		case parts[0].Type == "tool_use":
			turn.Last, turn.Final, turn.Unanswered = at, false, parts[0].Name
			turn.Changed = Count(&turn.Activity, parts[0].Name, false, false) || turn.Changed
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
		want := forward(content)
		for _, w := range []window{{1, 1 + random.IntN(8)}, {1 + random.IntN(64), 64 + random.IntN(300)}, defaultWindow} {
			if got := w.read(strings.NewReader(content), int64(len(content))); !reflect.DeepEqual(got, want) {
				t.Fatalf("window %v:\n got %+v\nwant %+v\nof %q", w, got, want, content)
			}
		}
	}
}

func TestALineThatBeginsOutOfReachIsLeftOut(t *testing.T) {
	nested := `{"type":"progress","data":`
	content := nested + strings.TrimSpace(prompt("nested")) + "}\n" + "{}\n"
	for _, w := range []window{{4, 8}, defaultWindow} {
		var got []string
		for _, line := range w.lines(strings.NewReader(content), int64(len(nested)), int64(len(content))) {
			got = append(got, string(line))
		}
		if !slices.Equal(got, []string{"{}"}) {
			t.Errorf("window %v: %q", w, got)
		}
	}
}

// terabyte is a file of blanks with a tail, which notes how far back it was read.
type terabyte struct {
	tail   string
	lowest int64
}

const tailAt = 1 << 40

func (f *terabyte) ReadAt(buffer []byte, offset int64) (int, error) {
	f.lowest = min(f.lowest, offset)
	blanks := int(min(max(tailAt-offset, 0), int64(len(buffer))))
	copy(buffer, strings.Repeat(" ", blanks))
	n, _ := strings.NewReader(f.tail).ReadAt(buffer[blanks:], max(offset-tailAt, 0))
	if blanks+n < len(buffer) {
		return blanks + n, io.EOF
	}
	return len(buffer), nil
}

func TestHowFarBackIsReadDoesNotGrowWithTheFile(t *testing.T) {
	for tail, most := range map[string]int64{"\n" + prompt("go") + counted(1) + answer("done"): int64(defaultWindow.first), "\n" + answer("done"): MaxTurn} {
		file := &terabyte{tail, tailAt}
		if turn := defaultWindow.read(file, tailAt+int64(len(tail))); turn.Text != "done" || tailAt-file.lowest > most {
			t.Errorf("read %d bytes back, and found %q", tailAt-file.lowest, turn.Text)
		}
	}
}

func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 8 {
		f.Add(session(random), uint8(random.IntN(256)))
	}
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		small := window{1 + int(size)/4, 1 + int(size)}
		previous := int64(len(content))
		for offset := range small.lines(strings.NewReader(content), 0, previous) {
			if offset >= previous || offset > 0 && content[offset-1] != '\n' {
				t.Fatalf("a line at %d, after one at %d", offset, previous)
			}
			previous = offset
		}
		for _, w := range []window{small, defaultWindow} {
			if turn := w.read(strings.NewReader(content), int64(len(content))); utf8.ValidString(content) && !utf8.ValidString(turn.Text) {
				t.Errorf("text %q", turn.Text)
			}
		}
	})
}
