package foreign

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// PowerShell is a shell script that does what source does, as far as that is understood:
// it runs the same programs, and removes, moves and writes the same files. unread names the first thing that is not understood.
func PowerShell(source string) (script, unread string) {
	reader := powerShellReader{rest: source, variables: map[string]bool{}}
	for reader.rest != "" {
		reader.statement()
	}
	return reader.script.String(), reader.unread
}

// PowerShellCode is the code that a call of pwsh is given on its command line, or "".
func PowerShellCode(command *shell.Command) string {
	if command.Name != "pwsh" && command.Name != "powershell" {
		return ""
	}
	for at, arg := range command.Args {
		rest := command.Args[at+1:]
		if isParameter(arg, "-command", 2) {
			return strings.Join(rest, " ")
		}
		if !isParameter(arg, "-encodedcommand", 2) || len(rest) == 0 {
			continue
		}
		if utf16, err := base64.StdEncoding.DecodeString(rest[0]); err == nil {
			return strings.ReplaceAll(string(utf16), "\x00", "")
		}
	}
	return ""
}

// isParameter is true when written is name, or an abbreviation of it with at least that many characters.
func isParameter(written, name string, least int) bool {
	return len(written) >= least && strings.HasPrefix(name, strings.ToLower(written))
}

// cmdlet translates one command. It returns "" for one that changes nothing.
func (r *powerShellReader) cmdlet(words []word, piped bool) string {
	name := strings.ToLower(words[0].text)
	verb, _, hasVerb := strings.Cut(name, "-")
	args := readArguments(words[1:])
	paths := joined(args.paths)
	switch {
	case args.whatIf:
		return ""
	case slices.Contains([]string{"remove-item", "ri", "rm", "del", "erase", "rd", "rmdir"}, name):
		remove := "rm "
		if args.recurse {
			remove = "rm -r "
		}
		if piped && paths == "" {
			remove = "xargs " + remove
		}
		return remove + "--" + paths
	case slices.Contains([]string{"move-item", "mi", "move", "mv", "rename-item", "ren"}, name):
		return "mv --" + paths + joined(args.destination)
	case slices.Contains([]string{"copy-item", "cpi", "copy", "cp"}, name):
		return "cp --" + paths + joined(args.destination)
	case slices.Contains([]string{"set-location", "sl", "cd", "chdir", "push-location", "pushd"}, name):
		return "cd" + paths
	case name == "pop-location" || name == "popd":
		return "popd"
	case name == "get-location" || name == "gl" || name == "pwd":
		return "pwd"
	case name == "get-item" || name == "gi" || name == "resolve-path":
		return "echo" + paths
	case slices.Contains([]string{"get-childitem", "gci", "dir", "ls"}, name):
		return listing(args)
	case slices.Contains([]string{"set-content", "out-file", "clear-content", "add-content"}, name) && len(args.paths) > 0:
		write := "tee "
		if args.appends || name == "add-content" {
			write = "tee -a "
		}
		if write += args.paths[0]; !piped {
			return "echo" + joined(args.paths[1:]) + joined(args.value) + " | " + write
		}
		return write
	case slices.Contains([]string{"format-volume", "clear-disk", "remove-partition", "initialize-disk"}, name):
		return "mkfs /dev/disk"
	case name == "write-output" || name == "echo":
		return "echo" + paths
	case slices.Contains([]string{"get", "test", "select", "where", "sort", "measure", "write", "format", "out", "join", "split", "compare", "convertto", "convertfrom", "foreach"}, verb),
		slices.Contains([]string{"if", "else", "elseif", "try", "catch", "finally", "for", "while", "?", "%", "start-sleep"}, name),
		name == "new-item" && len(args.value) == 0:
		return ""
	case name == "iex" || name == "cmd" || name == "cmd.exe" || name[0] == '[' || words[0].hasVariable,
		hasVerb && words[0].text[0] < 'a' && !strings.ContainsAny(name, `/\.`) || verb == "invoke" || verb == "remove":
		r.unread = cmp.Or(r.unread, words[0].text)
		return ""
	}
	// The empty quotes keep the shell from taking a name such as "do" for its own keyword.
	line := []string{"''" + pathIn(words[0])}
	for _, each := range words[1:] {
		if each.quoted {
			line = append(line, each.shell)
		} else {
			line = append(line, withSlashes(each.shell))
		}
	}
	return strings.Join(line, " ")
}

// withSlashes turns the backslashes in a word of the shell, but not the one with which it spells an apostrophe.
func withSlashes(quoted string) string {
	const apostrophe = `'\''`
	pieces := strings.Split(quoted, apostrophe)
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(piece, `\`, "/")
	}
	return strings.Join(pieces, apostrophe)
}

func listing(args arguments) string {
	root := "."
	if len(args.paths) > 0 {
		root = args.paths[0]
	}
	switch {
	case args.filtered:
		return ""
	case strings.Contains(root, "*"):
		return "echo " + root
	case args.recurse:
		return "find " + root
	}
	return "echo " + root + "/*"
}

// arguments are those of a cmdlet, each as a word of the shell.
type arguments struct {
	// paths are the values of -Path, and those that have no parameter before them.
	paths, destination, value          []string
	recurse, whatIf, appends, filtered bool
}

func readArguments(words []word) arguments {
	var args arguments
	var ignored []string
	into := &args.paths
	for _, each := range words {
		text, _, _ := strings.Cut(each.text, ":")
		switch {
		case each.quoted || !strings.HasPrefix(text, "-"):
			*into = append(*into, pathIn(each))
			if !each.listGoesOn {
				into = &args.paths
			}
		case isParameter(text, "-recurse", 2) || text == "-rf" || text == "-fr":
			args.recurse = true
		case isParameter(text, "-whatif", 3):
			args.whatIf = true
		case isParameter(text, "-append", 3):
			args.appends = true
		case isParameter(text, "-destination", 4) || isParameter(text, "-newname", 4):
			into = &args.destination
		case isParameter(text, "-value", 3):
			into = &args.value
		case isParameter(text, "-filter", 3) || isParameter(text, "-include", 3):
			args.filtered, into = true, &ignored
		case isParameter(text, "-exclude", 3) || isParameter(text, "-erroraction", 4) || isParameter(text, "-encoding", 3) || strings.EqualFold(text, "-ea"):
			into = &ignored
		}
	}
	if args.filtered {
		args.paths = []string{shell.Unknown}
	}
	return args
}

// pathIn writes a path as the shell would: with slashes, and with the root in place of a drive.
func pathIn(w word) string {
	if w.hasVariable {
		return withSlashes(w.shell)
	}
	path := strings.ReplaceAll(w.text, `\`, "/")
	if len(path) >= 2 && path[1] == ':' {
		path = "/" + strings.TrimPrefix(path[2:], "/")
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = shell.Home() + path[1:]
	}
	return plain.Quote(path)
}

func joined(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return " " + strings.Join(words, " ")
}
