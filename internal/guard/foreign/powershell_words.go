package foreign

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// word is one argument in PowerShell.
type word struct {
	// text has no quotes, and shell is the same word as the shell would be given it.
	text, shell         string
	quoted, hasVariable bool
	// listGoesOn marks a word that a comma follows.
	listGoesOn bool
}

type powerShellReader struct {
	rest   string
	script strings.Builder
	unread string
	// variables has the names that were given a value.
	variables map[string]bool
	// depth counts the open parentheses, and closed is set at the end of the innermost.
	depth  int
	closed bool
}

// statement translates one pipeline. Braces only part statements, so every block counts as run.
func (r *powerShellReader) statement() {
	var stages []string
	for more := true; more; {
		words, redirections := r.words()
		stages = append(stages, cmp.Or(r.command(words, len(stages) > 0), shell.Unknown)+strings.Join(redirections, ""))
		more = strings.HasPrefix(r.rest, "|") && !strings.HasPrefix(r.rest, "||")
		r.closed = strings.HasPrefix(r.rest, ")")
		r.rest = r.rest[min(1, len(r.rest)):]
	}
	if line := strings.Join(stages, " | "); line != shell.Unknown {
		r.script.WriteString(line + "\n")
	}
}

func (r *powerShellReader) command(words []word, piped bool) string {
	if len(words) == 0 {
		return ""
	}
	if name, isVariable := strings.CutPrefix(words[0].text, "$"); isVariable && len(words) > 1 && words[1].text == "=" {
		value := shell.Unknown
		if words = words[2:]; len(words) == 1 && (words[0].quoted || words[0].hasVariable || strings.Trim(words[0].text, "0123456789") == "") {
			value = pathIn(words[0])
		} else if len(words) < 2 || words[1].text != "=" {
			value = `"$(` + cmp.Or(r.command(words, false), shell.Unknown) + `)"`
		}
		if strings.HasPrefix(strings.ToLower(name), "env:") {
			return "export " + variableName(name) + "=" + value
		}
		r.variables[variableName(name)] = true
		return variableName(name) + "=" + value
	}
	if strings.Contains(words[0].text, "::") || words[0].hasVariable && strings.Contains(words[0].text, ".Delete") {
		r.unread = cmp.Or(r.unread, words[0].text)
	}
	if head := words[0]; head.text == "" || (head.quoted || head.hasVariable) && (len(words) == 1 || words[1].text == "in" || strings.HasPrefix(words[1].text, "-") && !head.quoted) {
		return "echo " + head.shell // a value or a comparison, not a call
	}
	return r.cmdlet(words, piped)
}

// variableName is the shell's name for a variable. PowerShell ignores the case of its own.
func variableName(name string) string {
	name = strings.ToUpper(name)
	outer, fromEnvironment := strings.CutPrefix(name, "ENV:")
	switch {
	case outer == "USERPROFILE" || outer == "HOME":
		return "HOME"
	case !syntax.ValidName(outer):
		return "UNNAMED"
	case fromEnvironment || name == "PWD":
		return outer
	}
	return "PS_" + name
}

// words reads up to the end of a command, and returns its redirections apart.
func (r *powerShellReader) words() (words []word, redirections []string) {
	for {
		r.rest = strings.TrimLeft(r.rest, " \t\r,")
		switch {
		case r.rest == "" || strings.ContainsAny(r.rest[:1], ";\n|{})"):
			return words, redirections
		case strings.HasPrefix(r.rest, "&&"):
			r.rest = r.rest[1:]
			return words, redirections
		case r.rest[0] == '&':
			r.rest = r.rest[1:]
		case r.rest[0] == '#':
			r.rest = r.rest[lineLength(r.rest):]
		case strings.HasPrefix(r.rest, "<#"):
			_, r.rest, _ = strings.Cut(r.rest, "#>")
		case strings.HasPrefix(r.rest, "`\n") || strings.HasPrefix(r.rest, "`\r\n"):
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		case strings.HasPrefix(strings.TrimLeft(r.rest, "123456*"), ">"):
			_, r.rest, _ = strings.Cut(r.rest, ">")
			operator := " >"
			if strings.HasPrefix(r.rest, ">") {
				operator = " >>"
			}
			r.rest = strings.TrimLeft(r.rest, "> ")
			if target := r.word(); target.text != "" && target.text[0] != '&' && target.text != "$null" {
				redirections = append(redirections, operator+pathIn(target))
			}
		case r.rest[0] == '=':
			words, r.rest = append(words, word{text: "=", shell: "="}), r.rest[1:]
		default:
			words = append(words, r.word())
		}
	}
}

func (r *powerShellReader) word() word {
	var w word
	var text, translated, literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			text.WriteString(literal.String())
			translated.WriteString(plain.Quote(literal.String()))
			literal.Reset()
		}
	}
	inQuotes := false
	for r.rest != "" {
		c := r.rest[0]
		// "$a=1" is an assignment, but "--a=1" is one word.
		if !inQuotes && (strings.IndexByte(" \t\r\n;|{}),>", c) >= 0 || c == '=' && w.hasVariable && literal.Len() == 0) {
			break
		}
		r.rest = r.rest[1:]
		switch {
		case c == '`' && r.rest != "":
			literal.WriteString(strings.NewReplacer("n", "\n", "t", "\t").Replace(r.rest[:1]))
			r.rest = r.rest[1:]
		case c == '"':
			inQuotes, w.quoted = !inQuotes, true
		case !inQuotes && (c == '\'' || c == '@' && (strings.HasPrefix(r.rest, "'") || strings.HasPrefix(r.rest, `"`))):
			end := "'"
			if c == '@' {
				end, r.rest = "\n"+r.rest[:1]+"@", strings.TrimLeft(r.rest[1:], "\r\n")
			}
			var content string
			content, r.rest, _ = strings.Cut(r.rest, end)
			literal.WriteString(content)
			w.quoted = true
		case c == '(' && !inQuotes, c == '$' && strings.HasPrefix(r.rest, "("):
			if c == '$' {
				r.rest = r.rest[1:]
			}
			flush()
			translated.WriteString(r.parenthesis())
			w.hasVariable = true
		case c == '$' && r.rest != "" && (isNameByte(r.rest[0]) || r.rest[0] == '{'):
			flush()
			name := r.variable()
			text.WriteString("$" + name)
			// A loop's variable gets its values in ways that are not followed.
			if shellName := variableName(name); !strings.HasPrefix(shellName, "PS_") || r.variables[shellName] {
				translated.WriteString(`"${` + shellName + `}"`)
			} else {
				translated.WriteString(shell.Unknown)
			}
			w.hasVariable = true
		default:
			literal.WriteByte(c)
		}
	}
	flush()
	w.text, w.shell, w.listGoesOn = text.String(), cmp.Or(translated.String(), "''"), strings.HasPrefix(r.rest, ",")
	return w
}

func (r *powerShellReader) variable() string {
	if rest, braced := strings.CutPrefix(r.rest, "{"); braced {
		name, after, _ := strings.Cut(rest, "}")
		r.rest = after
		return name
	}
	length := 0
	for length < len(r.rest) && (isNameByte(r.rest[length]) || r.rest[length] == ':' && strings.EqualFold(r.rest[:length], "env")) {
		length++
	}
	name := r.rest[:length]
	r.rest = strings.TrimPrefix(r.rest[length:], ".Path")
	return name
}

// parenthesis translates what stands in parentheses to a command substitution.
func (r *powerShellReader) parenthesis() string {
	const deepest = 20
	if r.depth == deepest {
		r.unread = cmp.Or(r.unread, "(")
		return shell.Unknown
	}
	inner := powerShellReader{rest: r.rest, depth: r.depth + 1, variables: r.variables}
	for inner.rest != "" && !inner.closed {
		inner.statement()
	}
	r.rest, r.unread = strings.TrimPrefix(inner.rest, ".Path"), cmp.Or(r.unread, inner.unread)
	return `"$(` + cmp.Or(inner.script.String(), shell.Unknown) + `)"`
}
