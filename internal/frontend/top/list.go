package top

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// listRows leaves the lower part of the screen to the selected agent's wake.
func (b *board) listRows() int {
	const frame = 5 // title, column heads, rule, note, keys
	return max(min(len(b.status.Agents), (b.height-frame)*2/3), 1)
}

func (b *board) list() []string {
	if len(b.status.Agents) == 0 {
		p := page{width: b.width - 2, lines: []string{""}}
		if b.loaded {
			p.add(normal, " ", " ", "No agents yet. They appear here once started after `wakerelay register-hooks`.")
		}
		return p.lines
	}
	names, branches, folders := len("AGENT"), len("BRANCH"), len("FOLDER")
	for _, agent := range b.status.Agents {
		names, branches = max(names, cells(nameOf(agent))), max(branches, cells(plain.Line(agent.GitBranch)))
		folders = max(folders, cells(plain.Line(agent.FolderName())))
	}
	names, branches, folders = min(names, b.width/4), min(branches, b.width/6), min(folders, b.width/8)
	folderColumn := func(text string) string {
		if b.width < roomForFolders {
			return ""
		}
		return cell(text, folders) + "  "
	}
	lines := []string{faint.Render(fmt.Sprintf("   %s %s  FOR  CTX  %s  %sLAST",
		cell("AGENT", names+1), cell("STATE", stateWidth), cell("BRANCH", branches), folderColumn("FOLDER")))}
	for _, agent := range b.status.Agents[b.firstRow:min(b.firstRow+b.listRows(), len(b.status.Agents))] {
		pointer, name := " ", normal
		if agent.Handle == b.selected {
			pointer, name = ">", reverse
		}
		last := plain.Line(agent.LastLine)
		if agent.State == wake.StateWorking && agent.Task != "" && !agent.NeedsSomeone() {
			last = faint.Render("task: ") + plain.Line(agent.Task)
		}
		last = cmp.Or(agent.Outlook(b.now()), last)
		if agent.Mute != nil {
			last = faint.Render("("+agent.Mute.Word()+") ") + last
		}
		word, style := stateOf(agent)
		lines = append(lines, fmt.Sprintf("%s%s %s  %s %4s %s  %s  %s%s", pointer, style.Render(agent.Mark()), name.Render(cell(nameOf(agent), names)),
			style.Render(cell(word, stateWidth)), fleet.Age(b.now().Sub(agent.Since)), pressureOf(agent),
			cyan.Render(cell(agent.GitBranch, branches)), folderColumn(agent.FolderName()), last))
	}
	return lines
}

// nameOf is the agent's handle, after its name if the handle does not begin with that.
func nameOf(agent fleet.Agent) string {
	if agent.AgentID == "" || strings.HasPrefix(agent.Handle, strings.ToLower(agent.AgentID)+"-") {
		return agent.Handle
	}
	return plain.Line(agent.AgentID) + " (" + agent.Handle + ")"
}

// roomForFolders is the width from which the list has a column for them. The rule under it always names the folder.
const roomForFolders = 100

const stateWidth = len("permission")

func stateOf(agent fleet.Agent) (string, lipgloss.Style) {
	word := agent.StateWord()
	switch word {
	case "lost", "error", "stalled", "looping":
		return word, red
	case "plan", "question", "permission", "menu":
		return word, yellow
	case "done":
		return word, green
	case "ended":
		return word, faint
	}
	return word, normal
}

func pressureOf(agent fleet.Agent) string {
	if agent.ContextPressure == nil {
		return "   -"
	}
	style := map[wake.PressureLevel]lipgloss.Style{wake.PressureWarning: yellow, wake.PressureCritical: red}[agent.ContextPressure.Level]
	return style.Render(fmt.Sprintf("%3d%%", agent.ContextPressure.Percent))
}

func (b *board) title() string {
	var waiting, failed int
	for _, agent := range b.status.Agents {
		if agent.NeedsSomeone() {
			waiting++
		}
	}
	for _, destination := range b.status.Destinations {
		failed += destination.Failed
	}
	parts := []string{bold.Render(" wakerelay")}
	if count := len(b.status.Agents); count > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d waiting", waiting, count))
	}
	if failed > 0 {
		parts = append(parts, red.Render(fmt.Sprintf("%d undelivered (R retries)", failed)))
	}
	if rows := b.listRows(); b.detail == nil && rows < len(b.status.Agents) {
		parts = append(parts, faint.Render(fmt.Sprintf("rows %d-%d", b.firstRow+1, b.firstRow+rows)))
	}
	return strings.Join(parts, "   ")
}

// problem is the first thing that a person has to mend.
func (b *board) problem() string {
	problem := cmp.Or(b.status.Problems...)
	for _, destination := range b.status.Destinations {
		if problem == "" && destination.Problem != "" {
			problem = destination.Name + ": " + destination.Problem
		}
	}
	return problem
}
