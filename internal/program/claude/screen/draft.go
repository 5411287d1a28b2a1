package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

// The starts of the placeholders that the client shows for what was pasted.
const (
	imageMark  = "[Image #"
	foldedMark = "[Pasted text #"
)

// DraftIs is true when the input holds this pasted text and nothing else. The client folds a long paste into a placeholder,
// moves images to the front, and shows only the end of a draft that is taller than the box.
func (Terminal) DraftIs(s program.Screen, text string) bool {
	if !s.Input || s.Draft == "" {
		return false
	}
	text = strings.ReplaceAll(text, "\t", "    ")
	if s.DraftSpells(text) || s.Draft == withoutArgumentHint(text) {
		return true
	}
	draft := s.Draft
	if strings.HasPrefix(text, "!") {
		draft, text = strings.TrimPrefix(draft, "!"), text[1:]
	}
	if end, scrolled := strings.CutPrefix(draft, program.Elision); scrolled && s.HiddenRows > 0 {
		left, _ := matchEnd(end, text)
		return left == ""
	}
	images := 0
	for ; strings.HasPrefix(draft, imageMark); images++ {
		_, draft, _ = strings.Cut(draft, "]")
		draft = strings.TrimSpace(draft)
	}
	if isFolded(draft) {
		const shortestFolded = 400
		paths := slices.DeleteFunc(pieces(text), func(piece string) bool { return !isImagePath(piece) })
		return images <= len(paths) && (strings.Contains(text, "\n") || len(text) >= shortestFolded)
	}
	left, unseen := matchEnd(draft, text)
	// Beside an image that it has attached, the old client drops the path of one that does not exist.
	return left == "" && images > 0 && images <= len(unseen) && !slices.ContainsFunc(unseen, func(piece string) bool { return !isImagePath(piece) })
}

func isFolded(draft string) bool {
	return strings.HasPrefix(draft, foldedMark) && strings.IndexByte(draft, ']') == len(draft)-1
}

// matchEnd takes the pieces of text off the end of draft. It returns what is left of the draft, and the pieces that it lacks.
func matchEnd(draft, text string) (left string, unseen []string) {
	left = program.Visible(draft)
	for _, piece := range slices.Backward(pieces(text)) {
		shown := program.Visible(piece)
		if rest, found := strings.CutSuffix(left, shown); found {
			left = rest
			continue
		}
		if strings.HasSuffix(shown, left) {
			left = ""
		} else if !isImagePath(piece) {
			break
		}
		unseen = append(unseen, piece)
	}
	return left, unseen
}

// pieces splits text where the client looks for images: into lines, and a line of paths before each path.
func pieces(text string) (all []string) {
	for line := range strings.Lines(text) {
		if isImagePath(line) {
			line = strings.NewReplacer(" /", "\n/", " '/", "\n'/", ` "/`, "\n\"/").Replace(line)
		}
		all = slices.AppendSeq(all, strings.Lines(line))
	}
	return all
}

func isImagePath(piece string) bool {
	piece = strings.ToLower(strings.Trim(piece, " \n'\""))
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, path.Ext(piece))
}

// DraftWasSent is true when the draft is a prompt that the client took back out of the conversation,
// given the Lines from before that. A long one is folded again, or shows only its end.
func (Terminal) DraftWasSent(s program.Screen, earlier []string) bool {
	if strings.HasSuffix(s.Draft, "]") && isFolded(s.Draft[max(strings.LastIndex(s.Draft, foldedMark), 0):]) {
		return true
	}
	start := 0
	for i, line := range earlier {
		if strings.HasPrefix(line, cursor+" ") {
			start = i
		}
	}
	// Attached files and images are listed below the prompt. The conversation renders Markdown, and the input does not.
	sent, _, _ := strings.Cut(strings.Join(earlier[start:], "\n"), "\n  ⎿")
	draft := alphanumerics(s.Draft)
	return draft != "" && strings.HasSuffix(alphanumerics(sent), draft)
}
