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
	if wrapper, ok := wrapperNamed(command.Name); ok {
		return w.unwrap(wrapper, *command)
	}
	switch command.Name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		return w.shell(command)
	case "eval":
		return w.source(strings.Join(command.Args, " "), command.Stdin)
	case "trap":
		w.source(first(command.Args), Unknown)
	case "source", ".":
		return w.source(w.read(command.Dir, first(command.Args)), command.Stdin)
	case "su":
		return w.child(ParseOptions(command.Args, "c,command= s,shell=").Value("command"), nil, *command)
	case "find":
		w.find(command)
	case "cd", "pushd", "popd":
		w.changeDir(command)
		return ""
	case "unset", "read":
		for _, name := range command.Args {
			delete(w.variables, name)
		}
	default:
		if script := w.read(command.Dir, argv[0]); strings.Contains(argv[0], "/") && IsScript(script) {
			return w.child(script, command.Args, *command)
		}
		w.changeFiles(command)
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

// wrapper is a program that runs its arguments, after its options and some operands of its own.
type wrapper struct {
	name, options string
	operands      int
}

var wrappers = [...]wrapper{
	{"sudo", "u,user= g,group= h,host= p,prompt= C,close-from= D,chdir= R,chroot= r,role= t,type= T,command-timeout= U,other-user= l,list", 0},
	{"env", "u,unset= C,chdir= S,split-string= P= a,argv0=", 0},
	{"xargs", "a,arg-file= d,delimiter= E= I= L= n,max-args= P,max-procs= s,max-chars= i,replace?", 0},
	{"command", "v,list V,list", 0},
	{"timeout", "k,kill-after= s,signal=", 1},
	{"flock", "w,timeout= E,conflict-exit-code=", 1},
	{"doas", "u= C=", 0},
	{"exec", "a=", 0},
	{"nice", "n,adjustment=", 0},
	{"ionice", "c,class= n,classdata=", 0},
	{"stdbuf", "i,input= o,output= e,error=", 0},
	{"time", "f,format= o,output=", 0},
	{"caffeinate", "t= w=", 0},
	{"builtin", "", 0},
	{"busybox", "", 0},
	{"nohup", "", 0},
	{"setsid", "", 0},
}

func wrapperNamed(name string) (wrapper, bool) {
	for _, wrapper := range wrappers {
		if wrapper.name == name {
			return wrapper, true
		}
	}
	return wrapper{}, false
}

func (w *walker) unwrap(wrapper wrapper, command Command) string {
	options := ParseLeadingOptions(command.Args, wrapper.options)
	if options.Has("list") {
		return Unknown
	}
	argv := options.Operands[min(wrapper.operands, len(options.Operands)):]
	for len(argv) > 0 && (argv[0] == "-" || strings.Contains(argv[0], "=")) {
		command.Env, argv = append(slices.Clip(command.Env), argv[0]), argv[1:]
	}
	for _, name := range options.Values("unset") {
		command.Env = append(slices.Clip(command.Env), name+"=")
	}
	if options.Has("chdir") {
		command.Dir = Resolve(command.Dir, options.Value("chdir"))
	}
	switch {
	case options.Has("split-string"):
		return w.child(options.Value("split-string")+` "$@"`, argv, command)
	case first(argv) == "-c": // flock FILE -c SCRIPT
		return w.child(first(argv[1:]), nil, command)
	case wrapper.name == "xargs" && len(argv) > 0:
		argv, command.Stdin = xargs(argv, options, command.Stdin), Unknown
	}
	return w.run(argv, command)
}

func xargs(argv []string, options Options, stdin string) []string {
	mark := options.Value("I")
	if options.Has("replace") {
		mark = "{}"
	}
	if mark == "" {
		return slices.Concat(argv, strings.Fields(stdin))
	}
	if stdin = strings.TrimSpace(stdin); len(stdin) > 255 || strings.Contains(stdin, "\n") {
		stdin = Unknown
	}
	return replaced(argv, mark, stdin)
}

func replaced(argv []string, mark, value string) []string {
	argv = slices.Clone(argv)
	for i := range argv {
		argv[i] = strings.Replace(argv[i], mark, value, 4)
	}
	return argv
}

func (w *walker) find(command *Command) {
	for args := command.Args; len(args) > 0; args = args[1:] {
		if args[0] != "-exec" && args[0] != "-execdir" {
			continue
		}
		end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			return
		}
		w.run(replaced(args[1:end], "{}", Unknown), *command)
		args = args[end:]
	}
}

func (w *walker) shell(command *Command) string {
	options := ParseLeadingOptions(command.Args, "o= O= rcfile= init-file=")
	operands := options.Operands
	switch {
	case options.Has("n"):
		return ""
	case options.Has("c"):
		return w.child(first(operands), operands[min(2, len(operands)):], *command)
	case len(operands) == 0 || options.Has("s") || operands[0] == "-":
		return w.child(command.Stdin, operands, Command{Env: command.Env, Dir: command.Dir, Stdin: Unknown})
	}
	return w.child(w.read(command.Dir, operands[0]), operands[1:], *command)
}

// child follows source in a new shell.
func (w *walker) child(source string, positional []string, parent Command) string {
	return w.subshell(func() string {
		w.scope = scope{dir: parent.Dir, positional: positional}
		w.importEnv(parent.Env)
		return w.source(source, parent.Stdin)
	})
}

func (w *walker) changeDir(command *Command) {
	to := first(ParseOptions(command.Args, "").Operands)
	switch {
	case command.Name == "popd" || to == "-":
		to = w.oldDir
	case to == "":
		to = first(w.lookup("HOME"))
	}
	w.dir, w.oldDir = Resolve(w.dir, to), w.dir
}
