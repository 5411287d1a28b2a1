package jsonclip

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

// read uses the smallest buffer, so that escapes fall across its edges.
func read(input string, limit Limit) (string, []string, error) {
	object, cut, err := Read(bufio.NewReaderSize(strings.NewReader(input), 16), func(string) Limit { return limit })
	return string(object), cut, err
}

func TestRead(t *testing.T) {
	for _, c := range []struct{ input, want, cut string }{
		{`{}`, `{}`, ""},
		{"\ufeff \r\n{ \"a\" :\t[1, {\"b\": \"} ,\"}]\r\n}\r\n", `{"a":[1,{"b":"} ,"}]}`, ""},
		{`{"a":"12345678"} and more`, `{"a":"12345678"}`, ""},
		{`{"a":"123456789","b":1,"c":["123456789"]}`, `{"a":"12345678…","b":1,"c":["12345678…"]}`, "a c"},
		{`{"a":"1234567é"}`, `{"a":"1234567…"}`, "a"},
		{`{"a":"1234567\""}`, `{"a":"1234567…"}`, "a"},
		{`{"a":"123456\\\\"}`, `{"a":"123456\\…"}`, "a"},
		{`{"a":"123\u00e9"}`, `{"a":"123…"}`, "a"},
		{`{"a":"1\ud83c\udf89"}`, `{"a":"1…"}`, "a"},
		{`{"a":[` + strings.Repeat(`"]}",`, 20) + `0],"b":2}`, `{"a":null,"b":2}`, "a"},
	} {
		got, cut, err := read(c.input, Limit{String: 8, Member: 40})
		if got != c.want || strings.Join(cut, " ") != c.cut || err != nil {
			t.Errorf("%s: got %s, cut %q, %v; want %s", c.input, got, cut, err, c.want)
		}
	}
}

func TestNestingThatWouldCrashAParserBecomesNull(t *testing.T) {
	for depth, wantCut := range map[int]bool{maxDepth: false, maxDepth + 1: true, 100_000: true} {
		got, cut, err := read(`{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`,"b":1}`, Limit{1 << 20, 1 << 20})
		if err != nil || !json.Valid([]byte(got)) || (got == `{"a":null,"b":1}`) != wantCut || (cut != nil) != wantCut {
			t.Errorf("depth %d: %.40s, cut %q, %v", depth, got, cut, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for input, want := range map[string]error{
		"": ErrNotObject, "[]": ErrNotObject, "{a:1}": ErrNotObject, `{"a":]`: ErrNotObject,
		"{": io.ErrUnexpectedEOF, `{"a`: io.ErrUnexpectedEOF, `{"a":"b\"}`: io.ErrUnexpectedEOF, `{"a":[1}`: io.ErrUnexpectedEOF,
	} {
		if _, _, err := read(input, Limit{100, 100}); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", input, err, want)
		}
	}
	if _, _, err := read("{"+strings.Repeat(`"a":1,`, maxMembers)+`"a":1}`, Limit{100, 100}); err == nil {
		t.Error("endless members were accepted")
	}
}

func TestNothingIsReadPastTheClosingBrace(t *testing.T) {
	open := io.MultiReader(iotest.OneByteReader(strings.NewReader(`{"a":"b"}`)), iotest.ErrReader(errors.New("would block")))
	in := bufio.NewReader(open)
	if _, _, err := Read(in, func(string) Limit { return Limit{100, 100} }); err != nil {
		t.Error(err)
	}
}

// JavaScript writes a lone surrogate where it has cut a string in the middle of a character.
func TestACutAnywhereLeavesAPrefix(t *testing.T) {
	pieces := []string{"a", "u", "é", "🎉", `\\`, `\"`, `\n`, `\u00e9`, `\ud83c\udf89`, `\ud83c`, `\udf89`, "}"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		input := `{"A":"`
		for range 20 {
			input += pieces[random.IntN(len(pieces))]
		}
		input += `","B":1}`
		var whole struct{ A string }
		if err := json.Unmarshal([]byte(input), &whole); err != nil {
			t.Fatal(err)
		}
		for limit := range len(input) {
			got, cut, err := read(input, Limit{limit, 1000})
			var clipped struct {
				A string
				B int
			}
			if err := errors.Join(err, json.Unmarshal([]byte(got), &clipped)); err != nil || clipped.B != 1 ||
				!strings.HasPrefix(whole.A, strings.TrimSuffix(clipped.A, "…")) || slices.Contains(cut, "A") == (clipped.A == whole.A) {
				t.Fatalf("%s at %d: %s, cut %q, %v", input, limit, got, cut, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"a":"\ud83cabcde\"é","b":[1,{"c":null}], "d":-1e3}`, uint8(12), uint8(200))
	f.Add(`{"a":"\\\\\\\\\\\\\\\\\\\"}"}`, uint8(3), uint8(4))
	f.Fuzz(func(t *testing.T, input string, stringLimit, memberLimit uint8) {
		got, cut, err := read(input, Limit{int(stringLimit), int(memberLimit)})
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(input), &members) != nil || members == nil || len(input) > maxMembers {
			return
		}
		if err != nil || !json.Valid([]byte(got)) || utf8.ValidString(input) && !utf8.ValidString(got) {
			t.Fatalf("got %q, %v", got, err)
		}
		var compact bytes.Buffer
		if _ = json.Compact(&compact, []byte(input)); cut == nil && len(input) <= 256 && got != compact.String() {
			t.Errorf("nothing was cut, and yet: %q", got)
		}
	})
}
