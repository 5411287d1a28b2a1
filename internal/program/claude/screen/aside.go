package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// While subagents or teammates exist, the footer lists the threads. A filled bullet marks the one in view.
const (
	inView    = "● "
	outOfView = "◯ "
)

func isSelectedThread(r row) bool {
	return hasAnyPrefix(r.text, cursor+" "+inView, cursor+" "+outOfView)
}

// aside finds what has the keys, if that is not the main thread's input.
func (b inputBox) aside(rows []row) *program.Aside {
	footer := rows[b.bottom+1:]
	entry := func(r row) string { return strings.TrimSpace(strings.TrimPrefix(r.text, cursor)) }
	main := lastIndex(footer, func(r row) bool { return strings.HasPrefix(entry(r)+" ", outOfView+"main ") })
	listed := main >= 0 && slices.ContainsFunc(footer[main+1:], func(r row) bool { return hasAnyPrefix(entry(r), inView, outOfView) })
	first, draft := rows[b.top+1], b.draft(rows)
	hinted := strings.HasPrefix(entry(first), "Message @") && (draft == "" || first.styled == first.text && strings.HasSuffix(draft, "…"))
	selected := slices.IndexFunc(footer, isSelectedThread)
	switch {
	case listed || hinted:
		// Escape would stop that agent, so the way back leads through the list.
		view := &program.Aside{Name: "the view of a subagent or teammate"}
		switch {
		case !listed:
		case selected == main:
			view.Back = pane.Enter
		case selected > main:
			view.Back = pane.Up
		case draft == "" || hinted:
			view.Back = pane.Down
		}
		return view
	case selected >= 0 || strings.Contains(strings.ToLower(join(footer)), "enter to view"):
		return &program.Aside{Name: "a selected row of the footer", Back: pane.Escape}
	case showsMode(footer, "VISUAL"):
		return &program.Aside{Name: "vim's VISUAL mode", Back: pane.Escape}
	}
	return nil
}

// agentsList finds the list of background sessions. It has an input box of its own, which starts a new session.
func agentsList(rows []row) *program.Aside {
	bottom := lastIndex(rows, row.edge)
	if bottom < 1 {
		return nil
	}
	if containsAny(join(rows[bottom+1:]), "space to reply", "ctrl+x to remove") ||
		rows[bottom-1].flush() && strings.HasSuffix(rows[bottom-1].text, " describe a task for a new session") {
		return &program.Aside{Name: "the list of background sessions", Back: pane.Escape}
	}
	return nil
}
