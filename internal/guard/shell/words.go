package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These are the characters that a backslash escapes between double quotes and in a heredoc.
const (
	escapedInQuotes  = "$`\\\"\n"
	escapedInHeredoc = "$`\\\n"
)

// fields expands words to arguments. Globs stay as they are written.
func (w *walker) fields(words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		if word == nil {
			continue
		}
		braced := *word // SplitBraces rewrites the word, and a loop comes back to it
		syntax.SplitBraces(&braced)
		for _, parts := range w.alternatives(braced.Parts) {
			fields = append(fields, w.split(parts)...)
		}
	}
	w.steps += len(fields) / 16
	return fields
}

// alternatives expands a{b,c}.
func (w *walker) alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	for i, part := range parts {
		braces, ok := part.(*syntax.BraceExp)
		if !ok || braces.Sequence {
			continue
		}
		var all [][]syntax.WordPart
		for _, element := range braces.Elems {
			if w.steps += 1 + len(parts)/16; w.exhausted() {
				break
			}
			all = append(all, w.alternatives(slices.Concat(parts[:i], element.Parts, parts[i+1:]))...)
		}
		return all
	}
	return [][]syntax.WordPart{parts}
}

// split expands one word, and parts it at the blanks that its unquoted expansions bring.
func (w *walker) split(parts []syntax.WordPart) []string {
	if len(parts) == 1 {
		if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			if parameter, ok := quoted.Parts[0].(*syntax.ParamExp); ok {
				return w.parameter(parameter)
			}
		}
	}
	if !slices.ContainsFunc(parts, isExpansion) {
		return []string{w.join(parts)}
	}
	var text strings.Builder
	for i, part := range parts {
		piece := w.parts(parts[i:i+1], "")
		if isExpansion(part) {
			piece = strings.Map(blankToNul, piece)
		}
		text.WriteString(piece)
	}
	if text.Len() == 0 && slices.ContainsFunc(parts, func(part syntax.WordPart) bool { return !isExpansion(part) }) {
		return []string{""} // quotes keep an empty word
	}
	return strings.FieldsFunc(w.withHome(parts, text.String()), func(r rune) bool { return r == 0 })
}

func isExpansion(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.ParamExp, *syntax.CmdSubst:
		return true
	}
	return false
}

// blankToNul marks where a word parts, with the one character that no argument can hold.
func blankToNul(r rune) rune {
	if r == ' ' || r == '\t' || r == '\n' {
		return 0
	}
	return r
}

// text expands a word that is not split, such as a variable's value.
func (w *walker) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return w.join(word.Parts)
}

func (w *walker) join(parts []syntax.WordPart) string { return w.withHome(parts, w.parts(parts, "")) }

// withHome expands the unquoted tilde that text, the value of parts, may start with.
func (w *walker) withHome(parts []syntax.WordPart, text string) string {
	if !strings.HasPrefix(text, "~") {
		return text
	}
	if start, unquoted := parts[0].(*syntax.Lit); !unquoted || !strings.HasPrefix(start.Value, "~") {
		return text
	}
	tilde, _, _ := strings.Cut(text, "/")
	home := strings.Join(w.lookup("HOME"), "")
	switch user := tilde[1:]; {
	case user == "" || user == os.Getenv("USER"):
	case user == "+":
		home = w.dir
	case user == "root":
		home = "/root"
	default:
		// Another user's home is taken to lie beside ours.
		if home = filepath.Join(filepath.Dir(home), user); !isFolder(home) {
			return text
		}
	}
	return home + text[len(tilde):]
}

func (w *walker) parts(parts []syntax.WordPart, escaped string) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, escaped))
		case *syntax.SglQuoted:
			if part.Dollar {
				out.WriteString(unescapeC(part.Value))
			} else {
				out.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			out.WriteString(w.parts(part.Parts, escapedInQuotes))
		case *syntax.ParamExp:
			out.WriteString(strings.Join(w.parameter(part), " "))
		case *syntax.CmdSubst:
			out.WriteString(w.substitute(part))
		case *syntax.BraceExp:
			out.WriteString(Unknown)
		case *syntax.ExtGlob:
			if part.Op == syntax.GlobExcept && w.simulates() {
				out.WriteString("*") // all but a few names
			} else {
				out.WriteString(Unknown)
			}
		default:
			w.inside(part)
			out.WriteString(Unknown)
		}
	}
	w.expanded += out.Len()
	return out.String()
}

func (w *walker) substitute(substitution *syntax.CmdSubst) string {
	out := strings.TrimRight(w.subshell(func() string { return w.statements(substitution.Stmts, Unknown) }), "\n")
	if !substitution.Backquotes {
		return out
	}
	w.script.HasBackticks = true
	if out == CurrentBranch || w.simulates() {
		return out
	}
	return Backticks
}

func (w *walker) parameter(parameter *syntax.ParamExp) []string {
	index, _ := parameter.Index.(*syntax.Word)
	whole := parameter.Index == nil || index != nil && index.Lit() == "@"
	altered := parameter.Excl || parameter.Length || parameter.Slice != nil || parameter.Repl != nil
	if parameter.Param == nil || !whole || altered {
		w.inside(parameter)
		return []string{Unknown}
	}
	values := w.lookup(parameter.Param.Value)
	for _, value := range values {
		w.expanded += len(value) + 16
	}
	if w.exhausted() {
		return []string{Unknown}
	}
	if parameter.Exp == nil {
		return values
	}
	// ${name:-word} is taken to be word unless the script set name.
	fallback := w.text(parameter.Exp.Word)
	switch op := parameter.Exp.Op; {
	case op != syntax.DefaultUnset && op != syntax.DefaultUnsetOrNull:
		if w.simulates() {
			return []string{w.expand(parameter.Param.Value, first(values), op, fallback)}
		}
		return []string{Unknown}
	case len(values) == 0 || values[0] == Unknown || values[0] == "":
		return []string{fallback}
	}
	return values
}

func (w *walker) lookup(name string) []string {
	if values, ok := w.variables[name]; ok {
		return values
	}
	if n, err := strconv.Atoi(name); err == nil && 0 < n && n <= len(w.positional) {
		return w.positional[n-1 : n]
	}
	switch name {
	case "@", "*":
		return w.positional
	case "PWD":
		return []string{w.dir}
	case "HOME":
		return []string{Home()}
	}
	return []string{w.inherited(name)}
}

func (w *walker) heredoc(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	body := redirect.Hdoc.Lit()
	if delimiter := redirect.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		body = w.parts(redirect.Hdoc.Parts, escapedInHeredoc)
	}
	if redirect.Op != syntax.DashHdoc {
		return body
	}
	var out strings.Builder
	for line := range strings.Lines(body) {
		out.WriteString(strings.TrimLeft(line, "\t"))
	}
	return out.String()
}

// unescape drops the backslash before the characters of escaped, or before any when that is empty.
func unescape(text, escaped string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escaped == "" || strings.IndexByte(escaped, text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// unescapeC reads the escapes of $'…', printf and echo -e.
func unescapeC(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], '\'')
		if err != nil {
			r, rest = '\\', after
		}
		out.WriteRune(r)
		text = rest
	}
}
