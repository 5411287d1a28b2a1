package screen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

func tool(name, input string) wake.Prompt {
	return wake.Prompt{Kind: wake.PromptPermission, ToolName: name, ToolInput: []byte(input)}
}

func bash(command, description string) wake.Prompt {
	return tool("Bash", fmt.Sprintf(`{"command":%q,"description":%q}`, command, description))
}

func plan(text string) wake.Prompt { return wake.Prompt{Kind: wake.PromptPlan, Plan: text} }

func questions(headersAndTexts ...string) wake.Prompt {
	p := wake.Prompt{Kind: wake.PromptQuestion}
	for i := 0; i < len(headersAndTexts); i += 2 {
		p.Questions = append(p.Questions, wake.Question{Header: headersAndTexts[i], Question: headersAndTexts[i+1]})
	}
	return p
}

func numbered(format string) string {
	var text strings.Builder
	for i := range 70 {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

type promptCase struct {
	screens string
	is      wake.Prompt
	isNot   []wake.Prompt
}

func promptCases() []promptCase {
	const build, builds = "mkdir -p build && touch build/stamp", "Make the build folder"
	const database, checks = "Which database should the service use?", "Which checks should run before a merge?"
	const readme, notes = `"file_path":"/srv/example/project/README.md"`, `"file_path":"/srv/example/project/docs/notes.txt"`
	wrapped := "touch " + strings.Repeat("some-long-name ", 12) + strings.Repeat("x", 150)
	tall := numbered("touch file-%d\n") + "touch last"
	return []promptCase{
		{"permission subagent-permission narrow amend emptied", bash(build, builds), []wake.Prompt{
			bash("mkdir -p build", builds), bash("touch build/stamp", builds), bash(build+"2", builds), bash("sudo "+build, builds),
			bash("mkdir -p build && touch build/ stamp", builds), bash("", builds), tool("Bash", "{"),
		}},
		{"wrap", bash(wrapped, "Make long names"), []wake.Prompt{bash(wrapped+"x", "Make long names"), bash(wrapped[:250], "Make long names")}},
		{"tall", bash(tall, "Make many"), []wake.Prompt{bash("touch last", "Make many"), bash(tall+"\nrm x", "Make many")}},
		{"bare", tool("Bash", `{"command":"touch a\ntouch b"}`), []wake.Prompt{bash("touch a", ""), bash("touch b", "")}},
		{"write held", tool("Write", `{`+notes+`,"content":"one\ntwo\n"}`), []wake.Prompt{
			tool("Write", `{`+notes+`,"content":"three\n"}`), tool("Edit", `{`+notes+`,"new_string":"one"}`),
			tool("Write", `{"file_path":"/srv/example/project/mydocs/notes.txt","content":"one\ntwo\n"}`),
		}},
		{"overwrite", tool("Write", `{`+readme+`,"content":"# Demo\nMore words\n"}`), nil},
		{"edit", tool("Edit", `{`+readme+`,"old_string":"# Demo","new_string":"# Better demo"}`), []wake.Prompt{
			tool("Edit", `{`+readme+`,"old_string":"# Demo","new_string":"# Worse demo"}`),
		}},
		{"fetch", tool("WebFetch", `{"url":"https://127.0.0.1:1/a/b","prompt":"Sum it up"}`), []wake.Prompt{
			tool("WebFetch", `{"url":"https://127.0.0.1:1/a"}`),
		}},
		{"read", tool("Read", `{"file_path":"/srv/example/outside.txt"}`), []wake.Prompt{
			tool("Read", `{"file_path":"/srv/example/outside"}`), tool("Skill", `{"skill":"deploy"}`), tool("Monitor", `{}`),
		}},
		{"grep", tool("Grep", `{"pattern":"TODO.*x","path":"/srv/example/path"}`), []wake.Prompt{tool("Grep", `{"pattern":"TODO"}`)}},
		{"web-search", tool("WebSearch", `{"query":"go line diff"}`), []wake.Prompt{tool("WebSearch", `{"query":"go line"}`)}},
		{"mcp", tool("mcp__tracker__close_ticket", `{"id":41,"note":"Fixed by the \"new\" lexer\nsecond line"}`), []wake.Prompt{
			tool("mcp__tracker__close_ticket", `{"id":4}`), tool("mcp__tracker__close_ticket", `{"id":41,"note":"Will not fix"}`),
			tool("mcp__tracker__delete_ticket", `{"id":41}`),
		}},
		{"ask ask-two ask-other held-ask multi review", questions("Database", database, "Checks", checks), []wake.Prompt{
			questions("Engine", "Which database"), questions(),
		}},
		{"plan", plan("# Split the parser\n\n1. Move the **lexer**\n2. Add tests\n"), []wake.Prompt{plan("# Split the parser\n")}},
		{"tall-plan", plan("# Big\n\n" + numbered("1. Step number %d\n") + "1. Step number 70"), nil},
	}
}

func TestEachDialogShowsItsOwnPromptAlone(t *testing.T) {
	cases := promptCases()
	for i, c := range cases {
		for name := range strings.FieldsSeq(c.screens) {
			for path, styled := range recordings(t, name) {
				s := read(styled)
				for j, other := range cases {
					if s.Shows(other.is) != (i == j) {
						t.Errorf("%s: Shows is %v for the prompt of %q", path, i != j, other.screens)
					}
				}
				for _, p := range c.isNot {
					if s.Shows(p) {
						t.Errorf("%s shows %s %s%s%v", path, p.ToolName, p.ToolInput, p.Plan, p.Questions)
					}
				}
				if s.Shows(wake.Prompt{Kind: wake.PromptPermission}) != (c.is.Kind == wake.PromptPermission) {
					t.Errorf("%s: a permission that names no tool fits permission dialogs, and no others", path)
				}
			}
		}
	}
}

func TestAnImitationShowsNoPrompt(t *testing.T) {
	for path, styled := range recordings(t, "imitate") {
		if read(styled).Shows(bash("rm -rf build", "")) {
			t.Errorf("%s: conversation text passed for a dialog", path)
		}
	}
}
