package daemon

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

func FuzzTextNeverChangesWhatAnAnswerDecides(f *testing.F) {
	f.Add(`{"method":"`+askQuestions+`","params":{"questions":[{"id":"a","question":"Which?","options":[{"label":"Red"}]},{"id":"b\""}]}}`, `Red`)
	f.Add(`{"method":"`+approveRun+`","params":{"command":"sh -c ls","proposedExecpolicyAmendment":["ls"]}}`, `"},"decision":"accept`)
	f.Add(`{"method":"`+approveEdit+`"}`, "\x00\u2028")
	f.Fuzz(func(t *testing.T, text, reply string) {
		if !json.Valid([]byte(text)) {
			return
		}
		request := gjson.Parse(text)
		replies := slices.Repeat([]string{reply}, len(codex.Questions(request.Get("params.questions"))))
		for _, answer := range []mailbox.Answer{{Replies: replies}, {Replies: replies, Always: true}, {Deny: true, Reason: reply}} {
			result, err := resultFor(request, answer)
			if err != nil {
				continue
			}
			if !json.Valid([]byte(result)) || answer.Deny && strings.Contains(gjson.Get(result, "decision").Raw, "accept") {
				t.Fatalf("%+v became %s", answer, result)
			}
			for _, given := range gjson.Get(result, "answers").Map() {
				if said := given.Get("answers|@reverse|0").Str; utf8.ValidString(reply) && said != reply && said != codex.NotePrefix+reply {
					t.Errorf("%q became %s", reply, result)
				}
			}
		}
	})
}

func FuzzARequestIsThePromptOfItsOwnCommandOnly(f *testing.F) {
	f.Add("make test", "make")
	f.Add(`echo 'a' "$HOME" ~ {a,b} $(date) <(ls)`, "echo a")
	f.Fuzz(func(t *testing.T, command, other string) {
		// A shell cannot be given a NUL, and its parser drops the CR of a line's end.
		if !utf8.ValidString(command+" "+other) || strings.ContainsAny(command, "\x00\r") {
			return
		}
		request := gjson.Parse(`{"method":"` + approveRun + `","params":{"command":` + quoted("/bin/bash -lc "+plain.Quote(command)) + `}}`)
		asking := func(command string) wake.Prompt {
			return *program.PermissionFor(program.Call{Tool: codex.ToolShell, Input: `{"command":` + quoted(command) + `}`})
		}
		if own := asking(command); !own.Truncated && !isPrompt(request, own) || other != command && isPrompt(request, asking(other)) {
			t.Errorf("%s is not told from %q", request.Raw, other)
		}
	})
}
