// Package markdown reads the Markdown that agents write, for one-line summaries.
//
// It is not CommonMark. Agents put file names, globs and formulas into prose without escaping them, and a
// conforming parser takes __init__.py or 2*3*4 for markup. This package removes only what is markup beyond doubt.
package markdown

import "strings"

// Kind is what a Block is.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Item
	Heading
	TableRow
	Code
)

// Block is a paragraph, list item, heading, table row or piece of code.
type Block struct {
	Kind   Kind
	Quoted bool
	// Source is without the block's own marker, and still has its inline markup.
	Source string
}

// Prose is true for a block that is made of sentences.
func (b Block) Prose() bool { return b.Kind == Paragraph || b.Kind == Item }

// Text is the block without markup.
func (b Block) Text() string {
	if b.Kind == Code {
		return b.Source
	}
	return Inline(b.Source)
}

// Blocks splits text into its blocks, and leaves out the empty ones. Callers bound the size of text.
func Blocks(text string) []Block {
	var (
		blocks []Block
		block  Block
		lines  []string
		fence  string
	)
	begin := func(kind Kind, quoted bool, first ...string) {
		if block.Source = strings.TrimSpace(strings.Join(lines, "\n")); block.Source != "" {
			blocks = append(blocks, block)
		}
		block, lines = Block{Kind: kind, Quoted: quoted}, first
	}
	for raw := range strings.Lines(text) {
		line, quoted := cutQuote(strings.TrimSpace(raw))
		inProse := block.Prose() && len(lines) > 0
		indented := strings.HasPrefix(raw, "    ") || raw[0] == '\t'
		item, isItem := cutItem(line)
		title := strings.TrimLeft(line, "#")
		switch {
		case fence != "" && strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "":
			fence = ""
			begin(Paragraph, false)
		case fence != "":
			lines = append(lines, strings.TrimRight(raw, "\r\n"))
		case Fence(item) != "":
			fence = Fence(item)
			begin(Code, quoted)
		case line == "":
			begin(Paragraph, false)
		case isRule(line):
			if len(lines) == 1 && block.Kind == Paragraph && strings.Trim(line, "=-") == "" && !strings.ContainsAny(lines[0], ".?。？") {
				block.Kind = Heading
			}
			begin(Paragraph, false)
		case title != line && strings.HasPrefix(title, " "):
			begin(Heading, quoted, strings.TrimSuffix(title, " "+line[:len(line)-len(title)]))
		case isItem:
			begin(Item, quoted, item)
		case line[0] == '|' && line[len(line)-1] == '|':
			if strings.Trim(line, "|-: ") != "" {
				begin(TableRow, quoted, strings.Trim(line, "|"))
			}
		case inProse && (block.Quoted || !quoted):
			lines = append(lines, line)
		case indented && (block.Kind == Code || len(blocks) > 0 && blocks[len(blocks)-1].Kind != Item):
			begin(Code, quoted, line)
		default:
			begin(Paragraph, quoted, line)
		}
	}
	begin(Paragraph, false)
	return blocks
}

// Fence is the run of backticks or tildes with which a line opens or closes a piece of code, or "".
func Fence(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	fence := run(line)
	if strings.Contains(line[len(fence):], line[:1]) {
		return ""
	}
	return fence
}

func cutQuote(line string) (rest string, quoted bool) {
	for line == ">" || strings.HasPrefix(line, "> ") {
		line, quoted = strings.TrimSpace(line[1:]), true
	}
	return line, quoted
}

// cutItem takes the bullet or number off a line, and a task's box with it.
func cutItem(line string) (rest string, isItem bool) {
	marker, rest, spaced := strings.Cut(line, " ")
	afterNumber := strings.TrimLeft(marker, "0123456789")
	numbered := (afterNumber == "." || afterNumber == ")") && (len(marker) == 2 || len(marker) == 3)
	if !spaced || !numbered && marker != "-" && marker != "*" && marker != "+" && marker != "•" {
		return line, false
	}
	for _, box := range [...]string{"[ ] ", "[x] ", "[X] "} {
		rest = strings.TrimPrefix(rest, box)
	}
	return strings.TrimSpace(rest), true
}

func isRule(line string) bool {
	return len(line) >= 3 && strings.Contains("-=*_", line[:1]) && strings.Trim(line, line[:1]+" ") == ""
}

// run is the repeats of the first byte that text starts with.
func run(text string) string { return text[:len(text)-len(strings.TrimLeft(text, text[:1]))] }
