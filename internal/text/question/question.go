// Package question finds the question with which an agent ends its turn, in English, Japanese, Korean or Chinese.
// The hook links it, so it does no work at start-up and reads only the end of a response.
package question

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/markdown"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const (
	// readLimit is how many bytes at the end of a response are read.
	readLimit = 4 << 10
	// mostRemarks is how many statements may follow a question, such as a recommendation and its reason.
	mostRemarks = 2
)

// Closing is the question that the response leaves its reader with, on one line and without Markdown, or "".
// Options, a few remarks and courtesies may follow the question. Code and quotations ask nothing.
func Closing(response string) string {
	blocks := markdown.Blocks(plain.Text(ending(response)))
	total, remarks, followed := len(blocks), 0, false
	for len(blocks) > 0 && remarks <= mostRemarks {
		last := blocks[len(blocks)-1]
		rest := len(blocks) - 1
		switch {
		case last.Quoted || last.Kind == markdown.Code || last.Kind == markdown.TableRow:
			followed = true
		case last.Kind == markdown.Heading && len(blocks) < total:
			return "" // What follows a heading answers it.
		case last.Kind == markdown.Item:
			for rest > 0 && blocks[rest-1].Kind == markdown.Item {
				rest--
			}
			if asked := inList(blocks[:rest], blocks[rest:]); asked != "" {
				return asked
			}
			followed = true
		default:
			all := sentences(last.Source)
			for i, each := range slices.Backward(all) {
				switch {
				case remarks > mostRemarks || each.courtesy():
				case each.asks(followed):
					return withEarlierQuestions(all[:i+1])
				case !each.aside():
					remarks, followed = remarks+1, true
				}
			}
		}
		blocks = blocks[:rest]
	}
	return ""
}

// ending is the last readLimit bytes, without the rest of a piece of code that began before them.
func ending(response string) string {
	if len(response) <= readLimit {
		return response
	}
	tail := strings.ToValidUTF8(response[len(response)-readLimit:], "")
	fences, afterFirst, read := 0, 0, 0
	for line := range strings.Lines(tail) {
		if read += len(line); markdown.Fence(line) != "" {
			if fences++; fences == 1 {
				afterFirst = read
			}
		}
	}
	if fences%2 == 1 {
		return tail[afterFirst:]
	}
	return tail
}

// inList finds the question of a list that asks. A checklist has question marks too, so the line
// before the list must announce questions. If that line is the question itself, the items are its options.
func inList(before, items []markdown.Block) string {
	var lead sentence
	if len(before) > 0 {
		if all := sentences(before[len(before)-1].Source); len(all) > 0 {
			lead = all[len(all)-1]
		}
	}
	if lead.hasMark() && before[len(before)-1].Kind != markdown.Heading {
		return ""
	}
	for _, item := range items {
		for _, each := range sentences(item.Source) {
			switch {
			case item.Quoted || !each.hasMark() || each.courtesy():
			case lead.says(offers):
				return lead.text() + " " + textOf(items)
			case lead.says(announcesQuestions) || each.says(offers):
				return each.text()
			}
		}
	}
	return ""
}

func textOf(items []markdown.Block) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Text()
	}
	return plain.Line(strings.Join(texts, " "))
}

// withEarlierQuestions is the last sentence with the questions right before it: "Or remove it?" says little alone.
// A bare "Let me know which." after a question adds nothing, and is left out.
func withEarlierQuestions(all []sentence) string {
	start := len(all) - 1
	for start > 0 && all[start-1].hasMark() && all[start-1].asks(false) && !all[start-1].courtesy() {
		start--
	}
	if start < len(all)-1 && !all[len(all)-1].hasMark() {
		all = all[:len(all)-1]
	}
	var source strings.Builder
	for _, each := range all[start:] {
		source.WriteString(each.source)
	}
	return sentence{source: source.String()}.text()
}
