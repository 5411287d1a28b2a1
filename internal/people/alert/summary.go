package alert

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/wakerelay/wakerelay/internal/text/markdown"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/question"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// SummaryLimit is the most characters in a summary.
	SummaryLimit = 150
	// readLimit is how many bytes of a long text are searched for its opening.
	readLimit = 16 << 10
)

// Summary is the wake in one line, or "" when it has no text.
func Summary(w wake.Wake) string {
	message := plain.Line(plain.Clip(w.Message, readLimit))
	switch {
	case w.Prompt != nil:
		return cmp.Or(promptSummary(w.Prompt), shorten(message, ""))
	case len(w.Answers) > 0:
		answers := make([]string, len(w.Answers))
		for i, answer := range w.Answers {
			answers[i] = plain.Line(answer.Answer)
		}
		return shorten(join("; ", answers...), "")
	case w.Status == wake.StatusSessionEnd, w.Status == wake.StatusSessionStart, w.Status == wake.StatusCompacting:
		return "" // their message is the client's own code word, such as "prompt_input_exit"
	case message != "":
		return shorten(message, "")
	case w.Tool != nil:
		return shorten(plain.Line(cmp.Or(w.Tool.Summary, w.Tool.Name)), "")
	case w.Status == wake.StatusQuestion:
		if asked := question.Closing(w.Response); asked != "" {
			return shorten(asked, "")
		}
	}
	return shorten(firstSentence(opening(w.Response)), "")
}

func promptSummary(prompt *wake.Prompt) string {
	switch {
	case len(prompt.Questions) > 0:
		var parts []string
		for _, block := range blocks(prompt.Questions[0].Question) {
			parts = append(parts, block.Text())
		}
		return shorten(plain.Line(strings.Join(parts, " ")), "")
	case prompt.Kind == wake.PromptPlan:
		if found := blocks(prompt.Plan); len(found) > 0 {
			line, _, _ := strings.Cut(found[0].Text(), "\n")
			return shorten(plain.Line(line), "")
		}
	case prompt.ToolName != "":
		text, _ := request(prompt)
		return text
	}
	return ""
}

func blocks(text string) []markdown.Block {
	return markdown.Blocks(plain.Text(plain.Clip(text, readLimit)))
}

// opening is the first prose of an answer: a heading such as "Summary" says nothing.
func opening(answer string) string {
	found := blocks(answer)
	for _, block := range found {
		if block.Prose() {
			return plain.Line(block.Text())
		}
	}
	if len(found) > 0 {
		return plain.Line(found[0].Text())
	}
	return ""
}

// firstSentence follows Unicode's rules, except that the "?" of a URL or the "!" of "!=" ends nothing.
func firstSentence(text string) string {
	for rest := text; rest != ""; {
		var sentence string
		sentence, rest, _ = uniseg.FirstSentenceInString(rest, -1)
		if last, _ := utf8.DecodeLastRuneInString(sentence); last == ' ' || last > unicode.MaxASCII {
			return text[:len(text)-len(rest)]
		}
	}
	return text
}

// shorten fits prose and a suffix into SummaryLimit, ending at a sentence if that keeps half of it.
func shorten(text, suffix string) string {
	limit := SummaryLimit - uniseg.GraphemeClusterCount(suffix)
	text = strings.TrimSpace(text)
	room := len(prefix(text, limit-2))
	if prefix(text, limit) == text {
		return text + suffix
	}
	end := 0
	for next := len(firstSentence(text)); next <= room; next += len(firstSentence(text[next:])) {
		end = next
	}
	if end > room/2 {
		return strings.TrimSpace(text[:end]) + " …" + suffix
	}
	return Cut(text, limit) + suffix
}

// Cut fits text into limit characters, its closing ellipsis included.
// It cuts at a word where one ends in the second half, and never inside a character.
func Cut(text string, limit int) string {
	if prefix(text, limit) == text {
		return text
	}
	kept := prefix(text, limit-1)
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)/2 && text[len(kept)] != ' ' {
		kept = kept[:space]
	}
	return strings.TrimRight(kept, " ") + "…"
}

// prefix is the first count characters as a reader sees them.
// One character can pile up marks without end, so their bytes are bounded too.
func prefix(text string, count int) string {
	const bytesPerCharacter = 8
	end, state := 0, -1
	for range count {
		var character string
		character, _, _, state = uniseg.FirstGraphemeClusterInString(text[end:], state)
		if character == "" || end+len(character) > count*bytesPerCharacter {
			break
		}
		end += len(character)
	}
	return text[:end]
}
