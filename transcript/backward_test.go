package transcript

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// jsonLines is a file as a program could have written it, cut off anywhere.
func jsonLines(random *rand.Rand) string {
	var out strings.Builder
	for range random.IntN(30) {
		words := strings.Repeat([]string{"é", `\"`, `\\`, `\n.`, "{}"}[random.IntN(5)], random.IntN(1<<random.IntN(9)))
		out.WriteString([]string{said(words), said(words), `{"n":[1,{"a":null}]}` + "\n", "\n", "not JSON\n"}[random.IntN(5)])
	}
	content := out.String()
	content = content[:len(content)-random.IntN(min(len(content), 200)+1)*random.IntN(2)]
	if random.IntN(3) == 0 {
		content = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	return content
}

func said(text string) string { return `{"text":"` + text + `"}` + "\n" }

func TestBackwardAgreesWithForward(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	keep := func(records []string, offset int64, line string) []string {
		if !json.Valid([]byte(line)) {
			return records
		}
		return append(records, fmt.Sprint(offset, " ", strings.TrimSpace(line)))
	}
	for range 500 {
		content, offset := jsonLines(random), int64(0)
		var want []string
		for line := range strings.Lines(content) {
			want = keep(want, offset, strings.TrimPrefix(line, "\ufeff"))
			offset += int64(len(line))
		}
		slices.Reverse(want)
		for _, w := range []window{{1, 1 + random.IntN(8)}, {1 + random.IntN(64), 64 + random.IntN(300)}, defaultWindow} {
			var got []string
			for offset, line := range w.lines(strings.NewReader(content), 0, int64(len(content)), "text") {
				got = keep(got, offset, string(line))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("window %v:\n got %q\nwant %q", w, got, want)
			}
		}
	}
}

func TestALineThatBeginsOutOfReachIsLeftOut(t *testing.T) {
	nested := `{"type":"progress","data":`
	content := nested + strings.TrimSpace(said("nested")) + "}\n" + "{}\n"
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
	const reach = 32 << 20
	for wanted, most := range map[string]int64{"go": int64(defaultWindow.first), "what is not there": reach} {
		file := &terabyte{"\n" + said("go") + said("done"), tailAt}
		size, found := tailAt+int64(len(file.tail)), ""
		for _, line := range defaultWindow.lines(file, size-reach, size) {
			if found += string(line); strings.Contains(found, wanted) {
				break
			}
		}
		if !strings.HasPrefix(found, `{"text":"done"}`) || tailAt-file.lowest > most {
			t.Errorf("read %d bytes back, and found %q", tailAt-file.lowest, found)
		}
	}
}

func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 8 {
		f.Add(jsonLines(random), uint8(random.IntN(256)))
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
	})
}
