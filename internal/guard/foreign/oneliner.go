// Package foreign puts what it understands of code in other languages into the shell's, so that one set of checks serves all.
package foreign

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// OneLiner is a shell script with the removals and the commands in the code that a call of
// python, node, ruby or perl is given: on its command line, as its input, or in a file whose content
// written knows. It is empty for any other call.
func OneLiner(command *shell.Command, written func(name string) string) string {
	var spec string
	switch strings.TrimRight(command.Name, "0123456789.") {
	case "python", "pypy":
		spec = "c,code= m= W= X="
	case "node", "nodejs", "bun", "deno", "tsx":
		spec = "e,code= p,code= eval= r,require="
	case "ruby", "perl":
		spec = "e,code= E,code= r= M= I= i?"
	default:
		return ""
	}
	options := shell.ParseLeadingOptions(command.Args, spec)
	code := strings.Join(append(options.Values("code"), options.Values("eval")...), "\n")
	switch {
	case code != "" || options.Has("m"):
	case command.Name == "deno" && len(options.Operands) > 1 && options.Operands[0] == "eval":
		code = options.Operands[len(options.Operands)-1]
	case len(options.Operands) == 0 || options.Operands[0] == "-":
		code = command.Stdin
	default:
		code = written(options.Operands[0])
	}
	if !slices.ContainsFunc([]string{"rm", "remove", "unlink", "system", "exec", "spawn", "subprocess", "popen", "move", "rename", "/dev/"},
		func(word string) bool { return strings.Contains(code, word) }) {
		return ""
	}
	reader := codeReader{tokens: codeTokens(code), dir: command.Dir, variables: map[string]string{}}
	return reader.script()
}

// A codeToken is a name, one mark, or the content of a string.
type codeToken struct {
	text     string
	isString bool
}

func isNameByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

func codeTokens(code string) []codeToken {
	var tokens []codeToken
	for code != "" {
		length := 1
		switch c := code[0]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '$':
		case c == '#' || strings.HasPrefix(code, "// "):
			length = lineLength(code)
		case c == '"' || c == '\'' || c == '`':
			quote := code[:1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(code, triple) {
				quote = triple
			}
			end := len(quote)
			for ; end < len(code) && !strings.HasPrefix(code[end:], quote); end++ {
				if code[end] == '\\' {
					end++
				}
			}
			end = min(end, len(code))
			text := strings.NewReplacer(`\"`, `"`, `\'`, "'", `\n`, "\n").Replace(code[len(quote):end])
			tokens, length = append(tokens, codeToken{text, true}), min(end+len(quote), len(code))
		default:
			for isNameByte(c) && length < len(code) && isNameByte(code[length]) {
				length++
			}
			tokens = append(tokens, codeToken{text: code[:length]})
		}
		code = code[length:]
	}
	return tokens
}

// longestScript is where a translation stops. Variables let short code stand for far more, and shell.Parse reports a script of this length as too long.
const longestScript = 8 * shell.MaxSource

type codeReader struct {
	tokens []codeToken
	dir    string
	// variables has the names that were given a path.
	variables map[string]string
}

// is says whether the token at an index is one of these names or marks.
func (r *codeReader) is(at int, texts ...string) bool {
	return 0 <= at && at < len(r.tokens) && !r.tokens[at].isString && slices.Contains(texts, r.tokens[at].text)
}

func (r *codeReader) script() string {
	var script strings.Builder
	for at, token := range r.tokens {
		if script.Len() > longestScript {
			break
		}
		argument := at + 1
		if r.is(argument, "(") {
			argument++
		}
		switch {
		case token.isString:
		case r.is(at+1, "=") && !r.is(at+2, "=") && isNameByte(token.text[0]):
			r.variables[token.text] = r.path(r.expression(at + 2))
		case r.is(at, "rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry", "rm", "rmSync", "rmdirSync", "removeSync", "emptyDirSync"):
			script.WriteString("rm -r -- " + plain.Quote(r.path(r.expression(argument))) + "\n")
		case r.is(at, "renameSync") || r.is(at, "move", "rename") && r.is(at-2, "shutil", "os"):
			from := r.expression(argument)
			script.WriteString("mv -- " + plain.Quote(r.path(from)) + " " + plain.Quote(r.path(r.expression(argument+len(from)+1))) + "\n")
		case r.is(at, "open", "writeFileSync"):
			file := r.expression(argument)
			writes := token.text != "open" || strings.ContainsAny(r.path(r.expression(argument+len(file)+1)), "w+")
			if path := r.path(file); writes && shell.IsDisk(path) {
				script.WriteString("tee " + plain.Quote(path) + "\n")
			}
		case r.is(at, "chdir"):
			script.WriteString("cd -- " + plain.Quote(r.path(r.expression(argument))) + " || exit\n")
			r.dir = possiblePath(shell.Resolve(r.dir, r.path(r.expression(argument))))
		case r.is(at, "unlink", "unlinkSync") || r.is(at, "remove") && r.is(at-2, "os"):
			script.WriteString("rm -- " + plain.Quote(r.path(r.expression(argument))) + "\n")
		case r.is(at, "system", "popen", "execSync", "spawnSync", "execFileSync"),
			r.is(at, "run", "call", "check_call", "check_output", "Popen") && r.is(at-2, "subprocess"):
			// The line is a script of its own, so that a mistake in it does not hide what follows.
			if line := r.commandLine(argument); line != "" {
				script.WriteString("sh -c " + plain.Quote(line) + "\n")
			}
		}
	}
	return script.String()
}

// expression is the tokens from an index to the end of that argument or statement.
func (r *codeReader) expression(from int) []codeToken {
	const longest = 64
	depth, at := 0, from
	for ; at < min(len(r.tokens), from+longest); at++ {
		if depth == 0 && r.is(at, ",", ";", "\n", ")", "]", "}") {
			break
		}
		if r.is(at, "(", "[", "{") {
			depth++
		} else if r.is(at, ")", "]", "}") {
			depth--
		}
	}
	return r.tokens[min(from, at, len(r.tokens)):min(at, len(r.tokens))]
}

// path is the value of an expression that joins strings and well-known folders.
func (r *codeReader) path(expression []codeToken) string {
	const glue = " os path Path pathlib join resolve abspath realpath expanduser expandvars expand_path str require " +
		"process env environ get getenv ENV File Dir r "
	home := shell.Home()
	var parts []string
	for _, token := range expression {
		value, isVariable := r.variables[token.text]
		switch text := token.text; {
		case text == "HOME" || !token.isString && !isVariable && (text == "home" || text == "homedir"):
			parts = append(parts, home)
		case token.isString && slices.Contains([]string{"os", "path", "node:os", "node:path"}, text):
		case token.isString && (text == "~" || strings.HasPrefix(text, "~/")):
			parts = append(parts, home+text[1:])
		case token.isString:
			parts = append(parts, text)
		case isVariable:
			parts = append(parts, value)
		case text == "cwd" || text == "getcwd" || text == "pwd":
			parts = append(parts, r.dir)
		case text == "parent":
			parts = append(parts, "..")
		case isNameByte(text[0]) && !strings.Contains(glue, " "+text+" "):
			return shell.Unknown
		}
	}
	return possiblePath(strings.Join(parts, "/"))
}

func possiblePath(path string) string {
	const longest = 4096
	if len(path) > longest {
		return shell.Unknown
	}
	return path
}

// commandLine reads "a b", ["a", "b"] or "a", ["b"].
func (r *codeReader) commandLine(at int) string {
	if at >= len(r.tokens) || !r.tokens[at].isString && !r.is(at, "[") {
		return ""
	}
	var line strings.Builder
	if r.tokens[at].isString {
		if line.WriteString(r.tokens[at].text); r.is(at+1, "+", "%", ".") {
			return ""
		}
		at += 2
	}
	for more := r.is(at, "["); more && line.Len() <= longestScript; more = r.is(at, ",") {
		element := r.expression(at + 1)
		word := r.path(element)
		if len(element) == 1 && element[0].isString {
			word = element[0].text
		}
		line.WriteString(" " + plain.Quote(word))
		at += 1 + len(element)
	}
	return line.String()
}
