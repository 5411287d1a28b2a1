package alert

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// block is a paragraph, list item, heading, table row or piece of code, without its markup.
type block struct {
	text  string
	prose bool
}

func blocks(markdown string) []block {
	source := []byte(plain.Text(plain.Clip(markdown, readLimit)))
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList, extension.Strikethrough)).Parser()
	var found []block
	_ = ast.Walk(parser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		var next block
		switch first := node.FirstChild(); {
		case node.IsRaw():
			next.text = string(node.Lines().Value(source))
		case first != nil && first.Type() == ast.TypeInline:
			next = block{inlineText(node, source), node.Kind() == ast.KindParagraph || node.Kind() == ast.KindTextBlock}
		default:
			return ast.WalkContinue, nil
		}
		if next.text = strings.TrimSpace(next.text); next.text != "" {
			found = append(found, next)
		}
		return ast.WalkSkipChildren, nil
	})
	return found
}

func inlineText(parent ast.Node, source []byte) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			value := node.Value(source)
			if !node.IsRaw() {
				value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
			}
			out.Write(value)
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.AutoLink:
			out.Write(node.Label(source))
		case *ast.RawHTML: // more often a type such as Vec<String> than a tag
			out.Write(node.Segments.Value(source))
		default:
			out.WriteString(inlineText(node, source))
		}
	}
	return out.String()
}
