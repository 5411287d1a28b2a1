package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// everything is the selection of a find whose tests leave out little or nothing.
const everything = "**"

// Many ends the path of a harm that takes a folder's files by age, size or owner, whatever their names.
const Many = Unknown + "many"

// finder reads the expression of one find. A selection is a list of globs below the starting folder.
type finder struct {
	*walker
	command *Command
	root    string
	args    []string
	// skipsTop is set when the entries of the starting folder itself are not tested.
	skipsTop bool
	acted    bool
	printed  []string
}

func (w *walker) find(command *Command) string {
	args := command.Args
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "--"}, args[0]) {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if count < 0 {
		count = len(args)
	}
	roots := args[:count]
	if count == 0 {
		roots = []string{"."}
	}
	var printed []string
	for _, root := range roots {
		if w.steps += 1 + len(args)/16; root == "" || w.exhausted() {
			continue
		}
		f := &finder{walker: w, command: command, root: strings.TrimSuffix(root, "/") + "/", args: args[count:]}
		if selected := f.expression([]string{everything}); !f.acted {
			f.printed = f.paths(selected)
		}
		printed = append(printed, f.printed...)
	}
	if !w.simulates() {
		return Unknown
	}
	return lines(printed)
}

func (f *finder) next() string {
	arg := first(f.args)
	f.args = f.args[min(1, len(f.args)):]
	return arg
}

// expression reads up to a closing parenthesis, and returns what is selected there out of outer.
func (f *finder) expression(outer []string) []string {
	f.depth++
	defer func() { f.depth-- }()
	var alternatives []string
	selected, negated := outer, false
	for len(f.args) > 0 && !f.exhausted() {
		f.steps += len(selected) / 4
		var narrowed []string
		switch arg := f.next(); arg {
		case ")":
			return append(alternatives, selected...)
		case "!", "-not":
			negated = !negated
			continue
		case "-o", "-or", ",":
			alternatives, selected = append(alternatives, selected...), outer
		case "(":
			narrowed = f.expression(selected)
		default:
			narrowed = f.primary(arg, selected)
		}
		// All but a few names is still nearly all.
		if narrowed != nil && !negated && (slices.Contains(selected, everything) || slices.Contains(selected, Many)) {
			selected = narrowed
		}
		negated = false
	}
	return append(alternatives, selected...)
}

// primary carries out an action, or returns what a test selects. It returns nil for a test that most files pass.
func (f *finder) primary(name string, selected []string) []string {
	switch name {
	case "-name", "-iname":
		glob := f.next()
		if glob == "*" || glob == "*.*" {
			return nil
		}
		return []string{glob}
	case "-path", "-ipath", "-wholename":
		glob := f.next()
		if glob = strings.TrimPrefix(strings.TrimPrefix(glob, f.root), "*/"); glob == "*" {
			return nil
		}
		return []string{glob}
	case "-type":
		if !strings.ContainsAny(f.next(), "fd") {
			return []string{Unknown}
		}
	case "-regex", "-iregex", "-lname", "-samefile", "-inum", "-xtype", "-perm":
		f.next()
		return []string{Unknown}
	case "-empty", "-false", "-nouser", "-nogroup", "-executable":
		return []string{Unknown}
	case "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-size", "-newer", "-newermt", "-user", "-group":
		if value := f.next(); name == "-size" && strings.TrimRight(value, "ck") == "0" {
			return []string{Unknown}
		}
		return []string{Many}
	case "-mindepth":
		depth := f.next()
		f.skipsTop = depth != "0" && depth != "1"
	case "-print", "-print0":
		f.acted, f.printed = true, append(f.printed, f.paths(selected)...)
	case "-delete":
		f.acted = true
		f.command.harm(RemovesFile, f.paths(selected)...)
	case "-exec", "-execdir", "-ok", "-okdir":
		f.acted = true
		f.execute(selected)
		return []string{Unknown}
	}
	return nil
}

func (f *finder) execute(selected []string) {
	end := slices.IndexFunc(f.args, func(arg string) bool { return arg == ";" || arg == "+" })
	if end < 0 {
		return
	}
	paths := []string{Unknown}
	if f.simulates() {
		paths = f.paths(selected)
	}
	for _, each := range paths {
		f.run(replaced(f.args[:end], "{}", each), *f.command)
	}
	f.args = f.args[end+1:]
}

func (f *finder) paths(selected []string) []string {
	var paths []string
	for _, glob := range selected {
		switch {
		case path.IsAbs(glob):
			paths = append(paths, glob)
		case f.skipsTop && glob != everything:
			paths = append(paths, f.root+Unknown+"/"+glob)
		default:
			paths = append(paths, f.root+glob)
		}
	}
	return paths
}

// fd follows the command that fd runs for its files.
func (w *walker) fd(command *Command) {
	at := slices.IndexFunc(command.Args, func(arg string) bool { return arg == "-x" || arg == "-X" || strings.HasPrefix(arg, "--exec") })
	if at < 0 {
		return
	}
	options := ParseOptions(command.Args[:at], "e,extension= t,type= E,exclude= d,max-depth= S,size= changed-before= changed-within=")
	files := Unknown
	if pattern := first(options.Operands); w.simulates() && (pattern == "" || pattern == ".") && !options.Has("extension", "size", "changed-before", "changed-within") {
		files = cmp.Or(first(options.Operands[min(1, len(options.Operands)):]), ".") + "/" + everything
	}
	argv := command.Args[at+1:]
	if !slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "{") }) {
		argv = append(slices.Clip(argv), "{}")
	}
	w.run(replaced(argv, "{}", files), *command)
}
