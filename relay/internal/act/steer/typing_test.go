package steer

import (
	"image"
	"image/png"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestOrdinaryInputOfTheRealClient(t *testing.T) {
	bothClients(t, func(s *session, client testrig.Client) {
		s.resize(80, 24)
		deliversOddText(s)
		deliversImages(s)
		if client == testrig.Current {
			fitsSmallPanes(s)
			staysOutOfOtherViews(s)
			followsRebinding(s)
		}
	})
}

func (s *session) resize(columns, rows int) {
	s.home.Tmux("resize-window", "-t", s.ID, "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
	s.idle()
}

func words(count int) string {
	var all []string
	for i := range count {
		all = append(all, "word"+strconv.Itoa(i))
	}
	return strings.Join(all, " ")
}

func (s *session) delivers(text, want string) {
	s.t.Helper()
	s.say(text)
	testrig.Eventually(s.t, "the prompt "+want, func() bool { return strings.Contains(s.lastPrompt(), want) })
	s.idle()
}

func deliversOddText(s *session) {
	for _, text := range []string{
		words(90), strings.Repeat("x", 799), strings.Repeat("y", 800), strings.Repeat("日本語のテキスト", 50), "a\nb\nc\nd\ne\nf\ng\nh\ni",
		"👨‍👩‍👧 ❤️ 1️⃣ 🇩🇪 می\u200cخواهم", "/usr/bin/env   is missing", "# heading", "& then", "?", "[Pasted text #99 +3 lines]", "[Image #99] again",
	} {
		s.delivers(text, text)
	}
	s.delivers("one\r\ntwo\tthree", "one\ntwo    three")
}

func deliversImages(s *session) {
	var picture strings.Builder
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		s.t.Fatal(err)
	}
	first, second := s.home.Write(s.home.Project+"/a.png", picture.String()), s.home.Write(s.home.Project+"/b c.png", picture.String())
	for _, text := range []string{first, "compare\n" + first + "\n'" + second + "'\n/no/such.png", first + " " + first} {
		before := len(s.events("prompt"))
		s.say(text)
		if len(s.events("prompt")) != before+1 {
			s.t.Errorf("%q was not submitted", text)
		}
		s.idle()
	}
}

func fitsSmallPanes(s *session) {
	s.home.Tmux("send-keys", "-t", s.ID, "-l", words(100))
	s.until("a scrolled draft", func(v program.Screen) bool { return v.HiddenRows > 0 && strings.HasSuffix(v.Draft, "word99") })
	s.refuses(Command{Verb: fleet.VerbType, Text: "word99"}, fleet.ErrNotNow, "a person may be writing")
	s.must(Command{Verb: fleet.VerbSubmit})
	s.idle()

	s.home.Model().Hold("wait", "Too late.")
	s.say("play:wait " + words(90))
	s.until("work", func(v program.Screen) bool { return v.Busy })
	s.must(Command{Verb: fleet.VerbEsc})
	s.idle()

	s.resize(24, 12)
	s.delivers(words(40), words(40))
	s.resize(80, 9)
	s.refuses(Command{Verb: fleet.VerbType, Text: words(40)}, nil, "too small")
	s.delivers("short", "short")
	s.resize(80, 24)
}

func staysOutOfOtherViews(s *session) {
	release := s.home.Model().Hold("errand", "The errand is done.")
	s.home.Model().Scene("send-off", `[[{"type":"tool_use","name":"Agent","input":
		{"description":"Run an errand","prompt":"play:errand","name":"mate","subagent_type":"general-purpose"}}],[{"type":"text","text":"Sent off."}]]`)
	s.say("play:send-off")
	s.Await("Sent off.")
	s.Await("● main")
	s.delivers("@mate is slow", "@mate is slow")
	for _, step := range [][2]string{{"Down", "❯ ● main"}, {"Down", "❯ ◯ "}, {"Enter", "Message @"}, {"Up", "❯ ◯ main"}, {"Up", "to manage"}} {
		s.Press(step[0])
		s.Await(step[1])
		s.refuses(Command{Verb: fleet.VerbType, Text: "astray"}, fleet.ErrNotNow, "esc returns")
	}
	s.must(Command{Verb: fleet.VerbEsc})
	s.delivers("for the main thread", "for the main thread")
	release()
	s.heard("The errand is done.") // Esc in its view would have stopped it.
	s.idle()
}

func followsRebinding(s *session) {
	rebind := func(bindings string) {
		s.home.Write(s.home.Dir+"/.claude/keybindings.json", `{"bindings":[{"context":"Chat","bindings":{`+bindings+`}}]}`)
	}
	s.say("play:wait")
	rebind(`"enter":"chat:newline","escape":null,"ctrl+q":"chat:cancel"`)
	s.Await("ctrl+q to interrupt")
	s.refuses(Command{Verb: fleet.VerbType, Text: "lost"}, fleet.ErrUnconfirmed, "the text was taken back")

	s.agent.Transcript = s.events("transcript_path")[0]
	s.must(Command{Verb: fleet.VerbEsc})
	s.delivers("with other keys", "with other keys")
	rebind(`"enter":"chat:newline","ctrl+x enter":null,"shift+enter":"chat:submit"`)
	s.refuses(Command{Verb: fleet.VerbType, Text: "no key"}, nil, "keybindings.json leaves no key")
}

func TestVimModeOfTheRealClient(t *testing.T) {
	t.Parallel()
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			s := install(t, client)
			// The old client keeps the setting in the first file, and the current one in the second.
			for _, file := range []string{s.home.Dir + "/.claude.json", s.home.Dir + "/.claude/settings.json"} {
				s.home.Write(file, `{"editorMode":"vim",`+s.home.Read(file)[1:])
			}
			s.start(map[testrig.Client]string{testrig.Current: " --name '" + words(20) + "'"}[client])
			s.home.Model().Hold("wait", "Too late.")
			for _, normal := range []bool{false, true} {
				usesEveryVerb(s, normal)
			}
		})
	}
}

func usesEveryVerb(s *session, normal bool) {
	inMode := func(c Command) {
		s.t.Helper()
		s.until("the editor's mode", func(v program.Screen) bool {
			if normal && v.Inserting {
				s.must(Command{Verb: fleet.VerbEsc})
			}
			return v.Input && v.Inserting != normal
		})
		s.must(c)
	}
	name := "normal-" + strconv.FormatBool(normal)
	inMode(Command{Verb: fleet.VerbType, Text: "play:wait\ndd " + name})
	s.until("work", func(v program.Screen) bool { return v.Busy })
	s.must(Command{Verb: fleet.VerbEsc})
	s.idle()
	inMode(Command{Verb: fleet.VerbClearThen, Text: "play:ask"})
	s.dialog(question("Which database should the service use?"))
	s.must(Command{Verb: fleet.VerbChoose, Text: "2"})
	s.Await("Going with your choice.")
	s.idle()
	inMode(Command{Verb: fleet.VerbType, Text: "!echo ran >" + name, Raw: true})
	testrig.Eventually(s.t, "the shell command", func() bool { return s.exists(name) })
	s.idle()
}
