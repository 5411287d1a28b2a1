package shell

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// Simulate is Parse with the likeliest value in place of Unknown, where there is one. A variable that the script
// does not set has the value that it has in this process, and so is empty if it is unset. ls and find print
// globs that stand for their files. askGit gives what a git command prints, or Unknown.
func Simulate(source, dir string, env []string, askGit func(*Command) string) *Script {
	return (&walker{askGit: askGit}).walk(source, dir, env)
}

func (w *walker) simulates() bool { return w.askGit != nil }

// inherited is the value of a variable that the script has not set.
func (w *walker) inherited(name string) string {
	if !w.simulates() {
		return Unknown
	}
	switch name {
	case "_":
		return cmp.Or(w.lastArgument, Unknown)
	case "OLDPWD":
		return cmp.Or(w.oldDir, Unknown)
	}
	const setByShell = " 0 $ ! ? # - RANDOM SECONDS UID EUID PPID BASHPID BASH_SOURCE HOSTNAME OSTYPE LINENO EPOCHSECONDS REPLY OPTARG "
	value := os.Getenv(name)
	if value == "" && (w.noUnset || w.sourcedUnknown || strings.Contains(setByShell, " "+name+" ")) {
		return Unknown
	}
	return value
}

// tested notes that the script looks at the variables within node, and so may not go on with an empty
// value, or with every file of a glob.
func (w *walker) tested(node syntax.Node) {
	if !w.simulates() {
		return
	}
	passesMost := false // as [ "$f" != keep ] and [ -e "$f" ] do
	looksInside := false
	var names []string
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil {
				names = append(names, node.Param.Value)
			}
		case *syntax.BinaryTest:
			passesMost = passesMost || node.Op == syntax.TsNoMatch
		case *syntax.Lit:
			passesMost = passesMost || node.Value == "!=" || node.Value == "-e" || node.Value == "-f" || node.Value == "-d"
			looksInside = looksInside || strings.Contains(node.Value, "/")
		}
		return true
	})
	for _, name := range names {
		if value := first(w.lookup(name)); value == "" || (!passesMost || looksInside) && strings.Contains(value, "*") {
			w.set(name, Unknown)
		}
	}
}

// sifted is tested for a statement that may pick files by what is in them.
func (w *walker) sifted(statement *syntax.Stmt) {
	if w.simulates() && mentions(statement, "grep", "rg", "cmp", "diff", "file") {
		w.tested(statement)
	}
}

func mentions(node syntax.Node, words ...string) (found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		literal, ok := node.(*syntax.Lit)
		found = found || ok && slices.Contains(words, literal.Value)
		return !found
	})
	return found
}

// onDisk expands the globs among names.
func (w *walker) onDisk(names []string) []string {
	var paths []string
	for _, name := range names {
		matches, _ := filepath.Glob(Resolve(w.dir, name))
		if !strings.Contains(name, "*") || len(matches) == 0 {
			paths = append(paths, name)
			continue
		}
		paths = append(paths, slices.DeleteFunc(matches, func(match string) bool {
			return strings.HasPrefix(path.Base(match), ".") && !strings.HasPrefix(path.Base(name), ".")
		})...)
	}
	return paths
}

// counted notes that arithmetic gives values to the variables within node.
func (w *walker) counted(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if name, ok := node.(*syntax.Lit); ok && w.simulates() && syntax.ValidName(name.Value) {
			w.set(name.Value, Unknown)
		}
		return true
	})
}

// expand carries out ${name:?}, ${name:=word}, ${name%glob} and their like.
func (w *walker) expand(name, value string, op syntax.ParExpOperator, word string) string {
	switch op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if op == syntax.ErrorUnset || op == syntax.ErrorUnsetOrNull {
			word = Unknown // the script ends here if the variable is empty
		}
		w.set(name, cmp.Or(value, word))
		return cmp.Or(value, word)
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if value == "" || Known(value+word) && !strings.Contains(value, "*") {
			return trimmed(value, op, word)
		}
	}
	return Unknown
}

func trimmed(value string, op syntax.ParExpOperator, glob string) string {
	mode, around := pattern.Mode(0), "^(.*?)(?:%s)$"
	switch op {
	case syntax.RemSmallSuffix:
		around = "^(.*)(?:%s)$"
	case syntax.RemSmallPrefix:
		mode, around = pattern.Shortest, "^(?:%s)(.*)$"
	case syntax.RemLargePrefix:
		around = "^(?:%s)(.*)$"
	}
	inner, err := pattern.Regexp(glob, mode)
	if err != nil {
		return Unknown
	}
	expression, err := regexp.Compile(strings.Replace(around, "%s", inner, 1))
	if err != nil {
		return Unknown
	}
	return expression.ReplaceAllString(value, "$1")
}

func lines(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return strings.Join(list, "\n") + "\n"
}

// likelyOutput is what the programs that name, list and filter paths would print.
func (w *walker) likelyOutput(command *Command) string {
	operands := ParseOptions(command.Args, "").Operands
	switch name := first(operands); command.Name {
	case "git":
		return w.askGit(command)
	case "ls":
		return listing(command)
	case "realpath", "readlink":
		return Resolve(command.Dir, name) + "\n"
	case "dirname", "basename":
		switch {
		case !Known(name) || strings.Contains(name, "*") || name == "":
		case command.Name == "dirname":
			return path.Dir(path.Clean(name)) + "\n"
		default:
			return strings.TrimSuffix(path.Base(name), first(operands[1:])) + "\n"
		}
	case "mktemp":
		return "/tmp/tmp.XXXXXXXXXX\n"
	case "whoami":
		return cmp.Or(os.Getenv("USER"), Unknown) + "\n"
	case "sort", "uniq", "tac":
		if len(operands) == 0 {
			return command.Stdin
		}
	case "grep", "egrep", "awk", "sed", "tr", "cut":
		if filter := lineFilter(command); filter != nil && Known(command.Stdin) {
			var kept []string
			for line := range strings.Lines(command.Stdin) {
				if line = filter(strings.TrimSuffix(line, "\n")); line != "" {
					kept = append(kept, line)
				}
			}
			return lines(kept)
		}
	}
	return Unknown
}

func listing(command *Command) string {
	options := ParseOptions(command.Args, "d,directory I,ignore=")
	switch {
	case options.Has("directory"):
		return lines(options.Operands)
	case len(options.Operands) == 0:
		return "*\n"
	case strings.ContainsAny(options.Operands[0], "*?["):
		return lines(options.Operands)
	}
	return Unknown
}

// lineFilter does to one line what the command would, an empty result dropping the line. It is nil for all but the plainest uses.
func lineFilter(command *Command) func(string) string {
	args := strings.Join(command.Args, " ")
	switch command.Name {
	case "grep", "egrep":
		return grep(command)
	case "awk":
		if strings.ReplaceAll(args, " ", "") == "{print$1}" {
			return func(line string) string { return first(strings.Fields(line)) }
		}
	case "cut":
		from, err := strconv.Atoi(strings.Trim(args, "-c "))
		if err == nil && from > 0 && strings.HasSuffix(args, "-") {
			return func(line string) string { return line[min(from-1, len(line)):] }
		}
	case "tr", "sed":
		// These only drop the mark and the indent that git puts before a branch.
		if slices.Contains([]string{"-d*", "-d", `s/\*//`, `s/*//`, `s/^\*//`, "s/^*//", "s/^..//", "s/^[*]*//"}, strings.TrimSuffix(strings.ReplaceAll(args, " ", ""), "g")) {
			return func(line string) string { return strings.TrimLeft(line, "* ") }
		}
	}
	return nil
}

func grep(command *Command) func(string) string {
	options := ParseOptions(command.Args, "e,regexp= v,invert-match E,extended-regexp P,extended-regexp F,fixed-strings i,ignore-case w,word-regexp x,line-regexp")
	patterns := slices.Concat(options.Values("regexp"), options.Operands)
	if len(patterns) != max(1, len(options.Values("regexp"))) || options.Has("o", "c", "l", "q", "n", "f") {
		return nil
	}
	for i, each := range patterns {
		switch {
		case options.Has("fixed-strings"):
			patterns[i] = regexp.QuoteMeta(each)
		case command.Name == "grep" && !options.Has("extended-regexp"):
			patterns[i] = strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", "|", `\|`, "(", `\(`, ")", `\)`, "+", `\+`, "?", `\?`).Replace(each)
		}
	}
	// grep reads a star that has nothing before it as a star.
	text := strings.NewReplacer("(*", `(\*`, "|*", `|\*`, "^*", `^\*`).Replace("(" + strings.Join(patterns, "|") + ")")
	switch {
	case options.Has("line-regexp"):
		text = "^" + text + "$"
	case options.Has("word-regexp"):
		text = `\b` + text + `\b`
	}
	if options.Has("ignore-case") {
		text = "(?i)" + text
	}
	expression, err := regexp.Compile(text)
	if err != nil || !Known(text) {
		return nil
	}
	inverts := options.Has("invert-match")
	return func(line string) string {
		if expression.MatchString(line) == inverts {
			return ""
		}
		return line
	}
}
