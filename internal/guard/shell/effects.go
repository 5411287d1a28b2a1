package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// output is what the few programs that only pass text along would print.
func (w *walker) output(command *Command) string {
	args := command.Args
	switch command.Name {
	case "echo":
		return echo(args)
	case "printf":
		if len(args) > 1 && args[0] == "-v" {
			w.set(args[1], printf(args[2:]))
			return ""
		}
		return printf(args)
	case "tee":
		return command.Stdin
	case "pwd":
		return command.Dir + "\n"
	case "true", ":":
		return ""
	case "which":
		return first(args) + "\n"
	case "cat":
		if len(args) == 0 || args[0] == "-" {
			return command.Stdin
		}
		if len(args) == 1 {
			return w.read(command.Dir, args[0])
		}
	case "git":
		if len(args) > 3 {
			break
		}
		switch strings.Join(args, " ") {
		case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
			return CurrentBranch + "\n"
		}
	}
	if w.simulates() {
		return w.likelyOutput(command)
	}
	return Unknown
}

func echo(args []string) string {
	flags := ""
	for len(args) > 0 && len(args[0]) > 1 && strings.TrimRight(args[0], "neE") == "-" {
		flags, args = flags+args[0], args[1:]
	}
	text := strings.Join(args, " ")
	if strings.Contains(flags, "e") {
		text = unescapeC(text)
	}
	if strings.Contains(flags, "n") {
		return text
	}
	return text + "\n"
}

// printf knows %s; any other verb makes its place unknown.
func printf(args []string) string {
	if first(args) == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	format, args := unescapeC(args[0]), args[1:]
	var out strings.Builder
	for out.Len() < MaxSource {
		unused := len(args)
		for i := 0; i < len(format); i++ {
			if format[i] != '%' || i+1 == len(format) {
				out.WriteByte(format[i])
				continue
			}
			switch i++; format[i] {
			case '%':
				out.WriteByte('%')
				continue
			case 's':
				out.WriteString(first(args))
			default:
				out.WriteString(Unknown)
			}
			args = args[min(1, len(args)):]
		}
		if len(args) == 0 || len(args) == unused {
			return out.String()
		}
	}
	return Unknown
}

// changeFiles records what the common file commands do.
func (w *walker) changeFiles(command *Command) {
	each := func(names []string, change Change) {
		for _, name := range names {
			change.Path = Resolve(command.Dir, name)
			w.change(command, change)
		}
	}
	switch command.Name {
	case "tee":
		options := ParseOptions(command.Args, "a,append")
		each(options.Operands, Change{Content: command.Stdin, Appends: options.Has("append")})
	case "touch":
		each(ParseOptions(command.Args, "d,date= r,reference= t=").Operands, Change{Appends: true})
	case "rm", "unlink":
		each(ParseOptions(command.Args, "").Operands, Change{Removes: true})
	case "sed":
		options := ParseOptions(command.Args, "i,in-place? e,expression= f,expression=")
		names := slices.DeleteFunc(options.Operands, func(name string) bool { return name == "" })
		if !options.Has("expression") {
			names = names[min(1, len(names)):]
		}
		if options.Has("in-place") {
			each(names, Change{Content: Unknown})
		}
	case "truncate":
		if options := ParseOptions(command.Args, "s,size= r,reference="); options.Value("size") == "0" {
			each(options.Operands, Change{})
		}
	case "cp", "mv", "ln", "install":
		sources, to := copyOperands(command.Args)
		intoFolder := strings.HasSuffix(to, "/") || isFolder(Resolve(command.Dir, to))
		for _, source := range sources {
			name := to
			if intoFolder {
				name = filepath.Join(to, filepath.Base(source))
			}
			each([]string{name}, Change{Content: w.read(command.Dir, source)})
		}
		if command.Name == "mv" {
			each(sources, Change{Removes: true})
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
