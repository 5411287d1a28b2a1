package wake

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSequencesAndInvisibleCharactersLeaveNothing(t *testing.T) {
	for _, noise := range []string{
		"\x1b[32m", "\x1b[38:2::1:2:3m", "\x1b[?25l", "\x1b[2 q", "\x1b(B\x1b[m", "\x1b7", "\x1b=", "\x1bM", "\x1b#8", "\u009b1;31m",
		"\x1b]0;title\a", "\x1b]8;;https://x.test\x1b\\", "\u009d0;title\u009c", "\x1bP1$r\x1b\\", "\x1bXs\x1b\\", "\x1b]", "\x00\x7f\r",
		"\u202e", "\u2066", "\u200f", "\u061c", "\u200b", "\u200d", "\u2060", "\ufeff", "\u00ad", "\u3164", "\ufe0f", "\U000e0041\U000e0101",
	} {
		text := "ok" + noise + "go"
		w := Wake{Response: text, Message: text, PaneDelta: []string{text}, Session: Session{AgentID: text}}
		if got := w.Text(TextOptions{ResponseChars: 4}); strings.Count(got, "okgo\n") != 4 {
			t.Errorf("%q gives %q", noise, got)
		}
	}
}

func TestPrintableKeepsEmojiAndScripts(t *testing.T) {
	for _, text := range []string{
		"👩\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 ©\ufe0f", "می\u200cخواهم", "葛\U000e0100", "a\tb\nc [32m\u00a0",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	} {
		if got := Printable(text); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := Printable("🏴\U000e0072\U000e006d 🎉\ufe0f\ufe01\ufe02"); got != "🏴 🎉\ufe0f" {
		t.Errorf("an emoji still carries hidden text: %q", got)
	}
}

func TestPermissionRequestShowsWhatWouldRun(t *testing.T) {
	for input, want := range map[string]string{
		"{\"c\":\"ls \u202egpj.sh\u200b\u009b\x7f\u2028\U000e0041\"}": `{"c":"ls \u202egpj.sh\u200b\u009b\u007f\u2028\udb40\udc41"}`,
		`{"c":"ls \u202E\u001b[8m\n"}`:                                `{"c":"ls \u202e\u001b[8m\n"}`,
		`{"c":"a \u0026\u0026 \u0072m \ud83c\udf89 \u0022\u005c"}`:    `{"c":"a && rm 🎉 \"\\"}`,
		`{"c":"echo \\u0041 \ud83c"}`:                                 `{"c":"echo \\u0041 \ud83c"}`,
	} {
		w := Wake{Prompt: &Prompt{Kind: PromptPermission, ToolName: "Ba\u200bsh", ToolInput: json.RawMessage(input)}}
		if got := w.Text(TextOptions{}); !strings.Contains(got, "Tool: Ba<U+200B>sh\nInput: "+want+"\n") {
			t.Errorf("%q gives\n%s", input, got)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"\x1b\x1b[1m[2m", "\xc2\x1b[m\x9b", "❤\ufe0f\u200d\ufe0f\u200d", `\u202e<`, "\x1b]\u202e\a", "a\ufe0f\u20e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range []string{Printable(text), SpelledOut(text)} {
			if Printable(safe) != safe {
				t.Errorf("%q gives %q, which is not printable", text, safe)
			}
		}
		encoded, _ := json.Marshal(text)
		var decoded string
		if err := json.Unmarshal([]byte(spelledOutJSON(string(encoded))), &decoded); err != nil || decoded != string([]rune(text)) {
			t.Errorf("%q comes back as %q: %v", text, decoded, err)
		}
	})
}
