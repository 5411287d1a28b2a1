package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) call(call *syntax.CallExpr, stdin string) string {
	argv := w.fields(call.Args)
	var env []string
	for _, assign := range call.Assigns {
		if len(call.Args) == 0 {
			w.assign(assign)
		} else if assign.Name != nil {
			env = append(env, assign.Name.Value+"="+w.text(assign.Value))
		}
	}
	if len(argv) == 0 {
		return ""
	}
	defer func() { w.lastArgument = argv[len(argv)-1] }()
	if argv[0] == "[" || argv[0] == "test" {
		w.tested(call)
	}
	if alias, ok := w.aliases[argv[0]]; ok {
		delete(w.aliases, argv[0]) // an alias may use the program of its own name
		defer func() { w.aliases[argv[0]] = alias }()
		return w.child(alias+` "$@"`, argv[1:], Command{Env: append(w.environment(), env...), Dir: w.dir, Stdin: stdin})
	}
	if body, ok := w.functions[argv[0]]; ok {
		outer := w.positional
		w.positional = argv[1:]
		defer func() { w.positional = outer }()
		return w.statement(body, stdin)
	}
	return w.run(argv, Command{Env: append(w.environment(), env...), Dir: w.dir, Stdin: stdin})
}

// run records argv, started with the Env, Dir and Stdin of parent, and follows it into what it starts.
func (w *walker) run(argv []string, parent Command) string {
	w.steps += 1 + len(argv)/16
	if len(argv) == 0 || w.exhausted() {
		return ""
	}
	command := &Command{
		Name: strings.TrimSuffix(path.Base(argv[0]), ".exe"), Args: argv[1:],
		Env: parent.Env, Dir: parent.Dir, Stdin: parent.Stdin,
	}
	w.script.Commands = append(w.script.Commands, command)
	if wrapper, ok := wrapperOf(command); ok {
		return w.unwrap(wrapper, *command)
	}
	switch command.Name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish":
		return w.shell(command)
	case "eval":
		return w.include(strings.Join(command.Args, " "), command.Stdin)
	case "trap":
		w.trap(first(command.Args))
	case "source", ".":
		return w.include(w.read(command.Dir, first(command.Args)), command.Stdin)
	case "su":
		return w.child(ParseOptions(command.Args, "c,command= s,shell=").Value("command"), nil, *command)
	case "find":
		return w.find(command)
	case "fd", "fdfind":
		w.fd(command)
	case "cd", "pushd", "popd":
		w.changeDir(command)
		return ""
	case "exit", "return":
		w.stuckIn = ""
	case "set":
		w.setOptions(command.Args)
	case "alias":
		w.alias(command.Args)
	case "unset":
		for _, name := range command.Args {
			delete(w.variables, name)
			if w.simulates() {
				w.set(name, "")
			}
		}
	case "read", "mapfile", "readarray", "getopts":
		w.readInto(command)
	default:
		if script := w.read(command.Dir, argv[0]); strings.Contains(argv[0], "/") && IsScript(script) {
			return w.child(script, command.Args, *command)
		}
		w.changeFiles(command)
		command.noteHarms()
		w.followLinks(command)
		return w.output(command)
	}
	return Unknown
}

// IsScript is true when the first line of content names a shell.
func IsScript(content string) bool {
	line, _, _ := strings.Cut(content, "\n")
	return strings.HasPrefix(line, "#!") && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh"}, path.Base(word))
	})
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

func (w *walker) shell(command *Command) string {
	options := ParseLeadingOptions(command.Args, "o= O= rcfile= init-file=")
	operands := options.Operands
	switch {
	case options.Has("n"):
		return ""
	case options.Has("c"):
		prelude := ""
		for _, letter := range [...]string{"e", "u"} {
			if options.Has(letter) {
				prelude += "set -" + letter + ";"
			}
		}
		parent := *command
		if len(operands) > 1 {
			parent.Env = append(slices.Clip(parent.Env), "0="+operands[1])
		}
		return w.child(prelude+first(operands), operands[min(2, len(operands)):], parent)
	case len(operands) == 0 || options.Has("s") || operands[0] == "-":
		return w.child(command.Stdin, operands, Command{Env: command.Env, Dir: command.Dir, Stdin: Unknown})
	}
	return w.child(w.read(command.Dir, operands[0]), operands[1:], *command)
}

// child follows source in a new shell.
func (w *walker) child(source string, positional []string, parent Command) string {
	return w.subshell(func() string {
		w.scope = scope{dir: parent.Dir, positional: positional, sourcedUnknown: w.sourcedUnknown}
		w.importEnv(parent.Env)
		return w.source(source, parent.Stdin)
	})
}
