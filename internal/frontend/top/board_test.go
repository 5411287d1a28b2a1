package top

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

func TestKeysFollowTheAgentAndNotTheRow(t *testing.T) {
	inRig(t, func(r *rig) {
		ann, bob, cy := r.waiting("ann", "A", nil), r.waiting("bob", "B", nil), r.waiting("cy", "C", nil)
		r.agents(ann, bob, cy)
		r.keys("j")
		bob.Mute = &fleet.Mute{}
		r.agents(bob, cy, ann)
		r.hurry("m", "f", "x", "r", "R")
		r.did("mute bob false; focus bob; ack B; retry B; retry")

		r.hurry("j", "m") // aimed at the rows as they were
		r.did("")
		r.shows("that key did nothing")
		r.keys("m")
		r.did("mute cy true")

		r.agents(bob, ann)
		r.keys("m", "x", "f", "enter")
		r.did("")
		r.keys("G", "m")
		r.did("mute ann true")

		r.agents(bob, r.waiting("ann", "A2", nil))
		r.hurry("x")
		r.did("")
	})
}

func TestKeysNeverReachAPromptThatWasNotSeen(t *testing.T) {
	inRig(t, func(r *rig) {
		r.agents(r.waiting("ann", "1", bash("make")))
		r.keys("y")
		r.hurry("enter", "y", "A", "d", "enter", "esc")
		r.did("")

		r.agents(r.waiting("ann", "2", bash("make clean")))
		r.keys("y", "A")
		r.did("")
		r.keys("j")
		r.shows("has moved on")
		r.keys("d", "no", "enter")
		r.did("answer 1 deny no")

		r.keys("enter")
		r.agents(r.waiting("ann", "3", bash("make dist")))
		r.keys("N")
		r.hurry("y")
		r.did("")
		r.shows("make dist")
		r.keys("A")
		r.did("answer 3 always")
	})
}

func TestAllowNeedsEveryLineToHaveBeenShown(t *testing.T) {
	long := strings.Repeat("echo 日本語\n", 70) + "touch last"
	for _, prompt := range []*wake.Prompt{bash(long), bash(strings.ReplaceAll(long, "\n", strings.Repeat(" ", 50))), {Kind: wake.PromptPlan, Plan: long}} {
		inRig(t, func(r *rig) {
			r.agents(r.waiting("ann", "1", prompt))
			r.keys("enter", "y", "G", "y", "g", "space")
			r.give(tea.WindowSizeMsg{Width: 79, Height: 24})
			r.shows("lines 1-", "scroll through")
			r.hurry("space", "space", "space", "space", "y")
			r.did("")
			r.look()
			r.shows("last", "y allow")
			r.keys("y")
			r.did("answer 1 allow")
		})
	}
}

func TestWhatCannotBeShownCannotBeAllowed(t *testing.T) {
	inRig(t, func(r *rig) {
		cut := bash("make")
		cut.Truncated = true
		ann, bob := r.waiting("ann", "1", cut), r.waiting("bob", "2", nil)
		bob.OpenPrompts, r.records["2"] = []string{"2"}, fleet.Record{Wake: wake.Wake{ID: "2", Prompt: &wake.Prompt{Kind: wake.PromptPermission}}}
		r.agents(ann, bob, r.waiting("cy", "3", bash("make")))
		r.keys("enter", "y", "A")
		r.shows("too long to show whole")
		r.keys("esc", "j", "enter")
		r.shows("only in its pane")
		r.keys("y", "esc", "j", "enter", "?")
		r.shows("deny, with a reason")
		r.keys("y")
		r.give(tea.WindowSizeMsg{Width: 30, Height: 5})
		r.keys("y")
		r.shows("top needs 40x10")
		r.did("")
	})
}

func TestARequestHidesNothing(t *testing.T) {
	inRig(t, func(r *rig) {
		prompt := bash("")
		prompt.ToolInput = []byte(`{"command":"ls \u001b]0;touch x\u0007\r\u202e\u200b ⚠️\ndate","dangerouslyDisableSandbox":true}`)
		r.agents(r.waiting("ann", "1", prompt))
		r.keys("enter")
		r.shows("│ ls <U+001B>]0;touch x<U+0007><U+000D><U+202E><U+200B> ⚠️\n │ date", "dangerouslyDisableSandbox\n │ true")
	})
}

func TestAnsweringSeveralQuestions(t *testing.T) {
	options := []wake.Option{{Label: "Lint"}, {Label: "Unit"}, {Label: "E2E"}}
	prompt := &wake.Prompt{Kind: wake.PromptQuestion, Questions: []wake.Question{{Options: options}, {Options: options, MultiSelect: true}}}
	for keys, want := range map[string]string{
		"y enter 9 2 enter 3 1 2 2 enter": "2 | 1,3",
		"1 2 left 3 1 enter":              "3 | 1",
		"t enter 한글 enter 2 t fuzz enter": "한글 | Unit, fuzz",
	} {
		inRig(t, func(r *rig) {
			r.agents(r.waiting("ann", "Q", prompt))
			r.keys("enter")
			r.keys(strings.Fields(keys)...)
			r.did("answer Q reply " + want)
			r.shows("ann has your answer", "BRANCH")
		})
	}
	inRig(t, func(r *rig) {
		r.agents(r.waiting("ann", "Q", prompt))
		r.keys("enter", "1")
		r.hurry("1", "enter")
		r.shows("Question 2 of 2", "1. [ ] Lint")
		r.keys("t", "late")
		r.agents(r.waiting("ann", "Q2", prompt))
		r.keys("enter")
		r.did("")
	})
}

func TestTypedTextGoesWhereItWasMeantAndSurvivesARefusal(t *testing.T) {
	inRig(t, func(r *rig) {
		r.agents(r.waiting("ann", "A", nil))
		r.keys("enter", "d")
		r.shows("not a prompt")
		r.keys("esc", "s", "junk", "ctrl+u", "xrun all wrong ", "ctrl+w", "👩‍💻", "backspace", "home", "delete", "right", "left", "end")
		r.give(tea.PasteMsg{Content: "\x1b[31mof\r\nit"})
		r.shows("Send to ann: run all of⏎it")
		r.agents(r.waiting("bob", "B", nil), r.waiting("ann", "A2", nil))
		r.refusal = errors.New("a dialog is open")
		r.hurry("enter")
		r.did("send ann run all of\nit")
		r.shows("a dialog is open")
		r.refusal = nil
		r.keys("s", "enter", "s", "enter")
		r.did("send ann run all of\nit")

		r.give(tea.PasteMsg{Content: strings.Repeat("語", 40_000) + "end"})
		r.keys("enter")
		r.shows("the limit is 100000", "語end")
		r.keys("esc")
		r.give(tea.PasteMsg{Content: "mq"})
		r.did("")
		if r.keys("q"); !r.quit {
			t.Error("q did not quit")
		}
	})
}

func TestRowsNameEachStateAndScroll(t *testing.T) {
	inRig(t, func(r *rig) {
		r.give(fleet.Status{Destinations: []fleet.Destination{{Name: "team", Failed: 2, Problem: "circuit open"}}})
		r.shows("No agents yet", "2 undelivered", "team: circuit open")
		var agents []fleet.Agent
		rows := [][3]string{
			{"terminated", "session_lost", "lost"},
			{"terminated", "session_end", "ended"},
			{"awaiting_user_input", "plan_ready", "plan"},
			{"awaiting_user_input", "question", "question"},
			{"menu", "", "menu"},
			{"error", "api_error", "error"},
			{"working", "stalled", "stalled"},
			{"answer_submitted", "answered", "working"},
			{"working", "task_complete", "working"},
			{"idle", "task_complete", "done"},
			{"idle", "question", "question"},
			{"idle", "interrupted", "idle"},
			{"permission_prompt", "permission", "permission"},
			{"idle", "", "idle"},
		}
		for i, row := range rows {
			agent := r.waiting(fmt.Sprintf("agent%02d", i), fmt.Sprint(i), nil)
			agent.State, agent.Status = wake.State(row[0]), wake.Status(row[1])
			agents = append(agents, agent)
		}
		r.agents(agents...)
		for i, row := range rows {
			r.shows(fmt.Sprintf("agent%02d  %s ", i, row[2]), fmt.Sprint("response ", i))
			r.keys("j")
		}
		r.shows("rows 3-14")
	})
}

var ownStyles = regexp.MustCompile("\x1b\\[[0-9;]*m")

func FuzzAgentTextStaysTextInsideTheScreen(f *testing.F) {
	f.Add("한글 日本語 👩‍💻 ⚠️ 🇯🇵"+strings.Repeat("語", 200), uint8(40), uint8(14))
	f.Add(strings.Repeat("👩‍💻", 12), uint8(40), uint8(14))
	f.Add("\x1b[5m\x1b[2J\x1b]0;title\a\r\t\u009b\u202e\xff\n\n", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, width, height uint8) {
		inRig(t, func(r *rig) {
			r.give(tea.WindowSizeMsg{Width: leastWidth + int(width), Height: leastHeight + int(height%40)})
			question := wake.Question{Question: text, Header: text, Options: []wake.Option{{Label: text, Description: text}}}
			for i, prompt := range []*wake.Prompt{nil, bash(text), {Kind: wake.PromptQuestion, Questions: []wake.Question{question, question}}} {
				id := fmt.Sprint(i)
				agent := r.waiting("ann", id, prompt)
				agent.GitBranch, agent.LastLine = text, text
				r.records[id] = fleet.Record{
					Wake:       wake.Wake{ID: id, Prompt: prompt, Response: text, Answers: []wake.Answer{{Question: text, Answer: text}}},
					Settled:    &fleet.Settlement{By: text, Reply: &fleet.Reply{Reason: text}},
					Deliveries: []fleet.Delivery{{Destination: text, Detail: text, State: fleet.Failed}},
				}
				r.give(fleet.Status{Agents: []fleet.Agent{agent}, Problems: []string{text}})
				for _, key := range []string{"enter", "G", "s", "left", "esc", "esc"} {
					r.keys(key)
					r.give(tea.PasteMsg{Content: text})
					lines := strings.Split(r.View().Content, "\n")
					for _, line := range lines {
						bare := ownStyles.ReplaceAllString(line, "")
						if cells(line) > r.width || len(lines) != r.height || plain.Text(bare) != bare || strings.Contains(line, "\x1b[5m") {
							t.Fatalf("%d lines, with %q", len(lines), line)
						}
					}
				}
			}
		})
	})
}

func FuzzWrapDropsNothing(f *testing.F) {
	f.Add("a few  words, 日本語日本語日本語 ⚠️⚠️⚠️⚠️⚠️⚠️ and aaaaaaaaaaaaaaaaaaaaaaaa", uint8(0))
	f.Fuzz(func(t *testing.T, text string, more uint8) {
		line, width := plain.Line(text), 8+int(more)
		rows := wrap(line, width)
		for _, row := range rows {
			if max(cells(row), ansi.StringWidth(row)) > width && len(characters(row)) > 1 {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
		if strings.Join(rows, "") != line {
			t.Fatalf("%q became %q", line, rows)
		}
	})
}

func TestTheBoardShowsNamePlaceTaskAndWhatAlwaysWouldAdd(t *testing.T) {
	inRig(t, func(r *rig) {
		prompt := bash("git reset --hard")
		prompt.Always = []wake.Grant{{Rule: "Bash(git reset *)"}}
		asking := r.waiting("night-db86", "1", prompt)
		asking.AgentID, asking.GitBranch, asking.Folder = "api", "fix/login", "/src/shop-api"
		record := r.records["1"]
		record.Wake.Task = "Undo the\nlast commit"
		r.records["1"] = record
		r.agents(asking, fleet.Agent{Session: wake.Session{Handle: "web-1", AgentID: "web"}, State: wake.StateWorking, Since: r.clock, Task: "Style it"})
		r.shows("api (night-db86)", "fix/login", "shop-api", " web-1 ", "task: Style it", "Task: Undo the last commit")
		r.keys("enter")
		r.shows("Task: Undo the last commit", "A (always) would also allow", "│ Bash(git reset *)")
	})
}
