// Package screen reads OpenCode's terminal screen. Nothing else knows how that looks.
package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// commands are those that OpenCode runs only from its list of completions, which a closing space would close.
const commands = `agents clear compact connect continue copy debug diff editor exit export fork help mcps models move new q quit redo
	rename resume sessions share skills status summarize themes thinking timeline timestamps undo unshare update variants`

// Terminal implements program.Terminal.
type Terminal struct{}

// Read interprets a capture.
func (Terminal) Read(capture pane.Capture) program.Screen {
	r, s := split(capture.Styled), program.Screen{ContextPercent: -1}
	// A menu is drawn over the rest, so the input box stays in sight although it takes no keys.
	if s.Menu = slices.ContainsFunc(r, isMenuTitle); s.Menu {
		return s
	}
	box, footer := r.lastBox()
	if !box.isInput() {
		readDialog(&s, box)
		return s
	}
	s.Input, s.Draft, s.Obstacle = true, box.draft(), obstacle
	s.StopAsksFirst = strings.Contains(footer, "esc interrupt")
	s.Busy = s.StopAsksFirst || strings.Contains(footer, "esc again to")
	if before, _, found := strings.Cut(footer, "%)"); found {
		if percent, err := strconv.Atoi(before[strings.LastIndexByte(before, '(')+1:]); err == nil && percent >= 0 {
			s.ContextPercent = min(percent, 100)
		}
	}
	return s
}

// isMenuTitle is true for a row with a lone "esc" at the right of a title.
func isMenuTitle(row string) bool { return strings.Contains(row+"  ", "     esc  ") }

func obstacle(text string) string {
	if word := strings.TrimSpace(text); word == "exit" || word == "quit" || word == ":q" {
		return fmt.Sprintf("OpenCode quits at the message %q; say it in more words, or use `wakerelay end`", word)
	}
	return ""
}

// Lines is what a wake quotes of a capture.
func (Terminal) Lines(capture pane.Capture) []string {
	r := split(capture.Styled)
	if box, _ := r.lastBox(); box.isInput() {
		r = append(r[:box.top], strings.Split(box.draft(), "\n")...)
	}
	lines := []string{}
	for _, row := range r {
		row = strings.TrimPrefix(strings.Replace(row, bar, " ", 1), "     ")
		// The row that closes a reply counts its seconds.
		if strings.Trim(row, " █▀▄") != "" && !strings.HasPrefix(row, "▣  ") {
			lines = append(lines, row)
		}
	}
	return lines
}

// Habits are those of the version that was tried. Rows are erased by the word, because Ctrl+U loses the cursor in a draft of several.
func (Terminal) Habits() program.Habits {
	return program.Habits{
		CommandPrefix: "/", Clear: "/new", ClearsSilently: true, ShellKey: pane.Bang, EraseRow: []pane.Key{"C-w"},
		// The input box is drawn while the rest is still loading, and the first prompt waits for that.
		LoadTime: 30 * time.Second,
	}
}

// Padded closes an @word at the end, or a lone /word that is no command. Enter would otherwise complete it.
func (Terminal) Padded(text string) string {
	last := text[strings.LastIndexAny(text, " \n\t")+1:]
	name, slashed := strings.CutPrefix(last, "/")
	if strings.HasPrefix(last, "@") || slashed && last == text && !slices.Contains(strings.Fields(commands), name) {
		return text + " "
	}
	return text
}

// DraftIs allows for a long paste, which shows as the number of its lines.
func (Terminal) DraftIs(s program.Screen, text string) bool {
	shown := s.Draft
	if strings.HasPrefix(text, "!") {
		shown = strings.TrimPrefix(shown, "!")
	}
	return s.Input && (s.DraftSpells(text) || shown == fmt.Sprintf("[Pasted ~%d lines]", strings.Count(strings.TrimSpace(text), "\n")+1))
}

// DraftWasSent is false, because OpenCode leaves an interrupted prompt in the conversation.
func (Terminal) DraftWasSent(program.Screen, []string) bool { return false }
