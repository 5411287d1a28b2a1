package screen

import (
	"slices"
	"strings"
)

// inputBox is the places of the two rules around the input.
type inputBox struct{ top, bottom int }

func findInput(rows []row) (inputBox, bool) {
	bottom := lastIndex(rows, row.edge)
	top := lastIndex(rows[:max(bottom, 0)], row.edge)
	if top < 0 || bottom-top < 2 || !strings.HasPrefix(rows[bottom].text, "─") {
		return inputBox{}, false
	}
	// An earlier prompt has an ordinary space after its mark. zellij trims either kind.
	first := rows[top+1].text
	marked := hasAnyPrefix(first, cursor+nbsp, "!"+nbsp) || first == cursor || first == "!"
	return inputBox{top, bottom}, marked && !slices.ContainsFunc(rows[top+2:bottom], row.flush)
}

func (b inputBox) draft(rows []row) string {
	first := rows[b.top+1]
	var lines []string
	for _, r := range rows[b.top+1 : b.bottom] {
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(r.solid(), "  "), " "))
	}
	draft := strings.TrimSpace(strings.Join(lines, "\n"))
	mark := cursor
	if strings.HasPrefix(first.text, "!") {
		mark = "!"
	}
	draft = strings.TrimSpace(strings.TrimPrefix(draft, mark))
	if first.styled == first.text && isStockHint(draft) {
		draft = ""
	}
	if mark == "!" {
		return mark + draft
	}
	return draft
}

// isStockHint knows the client's own hints, for a capture that has no styles to tell them by.
func isStockHint(text string) bool {
	return text == "Press up to edit queued messages" ||
		strings.HasPrefix(text, `Try "`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2
}
