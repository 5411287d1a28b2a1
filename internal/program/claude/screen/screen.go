// Package screen reads Claude Code's terminal screen. Nothing else knows how that looks.
package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// Terminal implements program.Terminal.
type Terminal struct{}

// Read interprets a capture.
func (Terminal) Read(capture pane.Capture) program.Screen { return read(capture.Styled) }

// Lines is what a wake quotes of a capture.
func (Terminal) Lines(capture pane.Capture) []string { return contentLines(capture.Styled) }

func read(styled string) program.Screen {
	rows := split(styled)
	s := program.Screen{ContextPercent: -1}
	if s.Aside = agentsList(rows); s.Aside != nil {
		return s
	}
	box, found := findInput(rows)
	if !found {
		readPanel(&s, rows)
		s.Continuation = limitMenu(s)
		return s
	}
	footer := rows[box.bottom+1:]
	if slices.ContainsFunc(footer, isForeign) {
		return s // a shell has written below what the client left behind
	}
	if slices.ContainsFunc(footer, func(r row) bool { return hasAnyPrefix(r.trimmed(), "search prompts:", "no matching prompt:") }) {
		s.Menu = true
		return s
	}
	if s.Aside = box.aside(rows); s.Aside != nil {
		return s
	}
	s.Input, s.Draft, s.ContextPercent = true, box.draft(rows), contextPercent(footer)
	s.HiddenRows, s.Inserting = rows[box.top].hiddenRows()+rows[box.bottom].hiddenRows(), showsMode(footer, "INSERT")
	s.Obstacle = func(text string) string { return box.obstacle(rows, text) }
	s.Queued = s.Draft == "" && strings.Contains(rows[box.top+1].text, queuedHint)
	s.Busy = strings.Contains(join(footer), " to interrupt")
	s.Continuation = continuation(rows[:box.top], footer)
	if last := lastIndex(rows[:box.top], row.flush); last >= 0 {
		readLatest(&s, rows[last])
	}
	if readHeldDialog(&s, rows[:box.top]); s.Dialog == nil {
		readSandboxQuestion(&s, rows[:box.top+1])
	}
	return s
}

// isForeign is true for a row below the input that is not the client's. It indents all its own, except for a cursor.
func isForeign(r row) bool { return r.flush() && !isSelectedThread(r) }

// showsMode is true when the footer names this mode of the vim editor. NORMAL is never named.
func showsMode(footer []row, mode string) bool {
	return slices.ContainsFunc(footer, func(r row) bool { return strings.HasPrefix(r.trimmed(), "-- "+mode) })
}

// readLatest reads the first row of the conversation's newest entry.
func readLatest(s *program.Screen, r row) {
	s.Busy = s.Busy || r.spinner() && strings.Contains(r.text, "…")
	for _, lead := range []string{"∷ Unknown command: /", cursor + " Unknown skill: "} {
		if rest, ok := strings.CutPrefix(r.text, lead); ok {
			name, _, _ := strings.Cut(rest, " ")
			s.UnknownCommand = strings.TrimSuffix(name, ".")
		}
	}
}

// contentLines is a capture's text without escape codes, the banner, rules, blank rows, and whatever changes while the state does not.
func contentLines(styled string) []string {
	rows := withoutBanner(split(styled))
	lines := []string{}
	box, found := findInput(rows)
	if !found {
		rows = withoutClosingRule(rows)
		if last := lastIndex(rows, func(r row) bool { return !r.blank() }); last >= 0 && isKeyHint(rows[last]) {
			rows = rows[:last]
		}
		return appendContent(lines, rows)
	}
	above := rows[:box.top]
	for len(above) > 0 && isNotice(above[len(above)-1]) {
		above = above[:len(above)-1]
	}
	lines = appendContent(lines, above)
	if draft := box.draft(rows); draft != "" {
		lines = append(lines, strings.Split(cursor+" "+strings.ReplaceAll(draft, "\n", "\n  "), "\n")...)
	}
	below := rows[box.bottom+1:]
	if shell := slices.IndexFunc(below, isForeign); shell >= 0 {
		lines = appendContent(lines, below[shell:])
	}
	return lines
}

func appendContent(lines []string, rows []row) []string {
	inTip := false
	for _, r := range rows {
		result, isResult := strings.CutPrefix(r.trimmed(), "⎿")
		const wrappedResult = 4
		inTip = isResult && hasAnyPrefix(strings.TrimSpace(result), "Tip:", "Running…") ||
			inTip && !isResult && r.indent() >= wrappedResult
		if inTip || r.blank() || r.rule() || r.edge() || r.spinner() {
			continue
		}
		// The bullet blinks while a tool runs or waits.
		if text, ok := r.message(); ok {
			r.text = "  " + text
		}
		lines = append(lines, strings.TrimRight(strings.ReplaceAll(r.text, nbsp, " "), " "))
	}
	return lines
}

// isNotice is true for the passing remarks that are set flush right on top of the input box.
func isNotice(r row) bool {
	const flushRight = 16
	return r.indent() >= flushRight || strings.HasSuffix(r.text, "· /effort")
}

func isKeyHint(r row) bool {
	return containsAny(strings.ToLower(r.text), "esc to ", "ctrl+o to toggle", "ctrl-g to edit")
}
