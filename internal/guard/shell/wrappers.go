package shell

import (
	"slices"
	"strings"
)

// wrapper is a program that runs its arguments, after its options and some operands of its own.
type wrapper struct {
	// name is the program, with its subcommand if it has one.
	name, options string
	operands      int
}

var wrappers = [...]wrapper{
	{"sudo", "u,user= g,group= h,host= p,prompt= C,close-from= D,chdir= R,chroot= r,role= t,type= T,command-timeout= U,other-user= l,list", 0},
	{"env", "u,unset= C,chdir= S,split-string= P= a,argv0=", 0},
	{"xargs", "a,arg-file= d,delimiter= E= I= J= L= n,max-args= P,max-procs= s,max-chars= i,replace?", 0},
	{"parallel", "j,jobs= n,max-args= I= dry-run", 0},
	{"command", "v,list V,list", 0},
	{"timeout", "k,kill-after= s,signal=", 1},
	{"gtimeout", "k,kill-after= s,signal=", 1},
	{"flock", "w,timeout= E,conflict-exit-code=", 1},
	{"doas", "u= C=", 0},
	{"pkexec", "user=", 0},
	{"run0", "u,user= D,chdir=", 0},
	{"exec", "a=", 0},
	{"nice", "n,adjustment=", 0},
	{"ionice", "c,class= n,classdata=", 0},
	{"taskset", "", 1},
	{"chrt", "", 1},
	{"stdbuf", "i,input= o,output= e,error=", 0},
	{"time", "f,format= o,output=", 0},
	{"watch", "n,interval=", 0},
	{"strace", "e= o= p= s=", 0},
	{"caffeinate", "t= w=", 0},
	{"builtin", "", 0},
	{"busybox", "", 0},
	{"nohup", "", 0},
	{"setsid", "", 0},
	{"unbuffer", "", 0},
	{"shx", "", 0},
	{"npx", "p,package=", 0},
	{"bunx", "p,package=", 0},
	{"uvx", "from= with= p,python=", 0},
	{"npm exec", "p,package=", 0},
	{"pnpm exec", "", 0},
	{"pnpm dlx", "", 0},
	{"uv run", "with= p,python= extra= group= package= project=", 0},
	{"poetry run", "", 0},
	{"pipenv run", "", 0},
	{"bundle exec", "", 0},
	{"direnv exec", "", 1},
}

func wrapperOf(command *Command) (wrapper, bool) {
	for i := range wrappers {
		sub, ok := strings.CutPrefix(wrappers[i].name, command.Name)
		if ok && (sub == "" || sub[0] == ' ' && sub[1:] == first(command.Args)) {
			return wrappers[i], true
		}
	}
	return wrapper{}, false
}

func (w *walker) unwrap(wrapper wrapper, command Command) string {
	options := ParseLeadingOptions(command.Args[strings.Count(wrapper.name, " "):], wrapper.options)
	if options.Has("list", "dry-run") {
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
	case len(argv) == 0 && !options.Has("split-string"):
		return ""
	case options.Has("split-string"):
		return w.child(options.Value("split-string")+` "$@"`, argv, command)
	case argv[0] == "-c": // flock FILE -c SCRIPT
		return w.child(first(argv[1:]), nil, command)
	case wrapper.name == "watch":
		return w.child(strings.Join(argv, " "), nil, command)
	case wrapper.name == "xargs" || wrapper.name == "parallel":
		return w.xargs(argv, options, command)
	}
	return w.run(argv, command)
}

func (w *walker) xargs(argv []string, options Options, command Command) string {
	input, mark := command.Stdin, options.Value("I")+options.Value("J")
	if at := slices.Index(argv, ":::"); at >= 0 {
		argv, input = argv[:at], lines(argv[at+1:])
	}
	if options.Has("replace") || command.Name == "parallel" && slices.Contains(argv, "{}") {
		mark = "{}"
	}
	command.Stdin = Unknown
	if mark == "" {
		return w.run(slices.Concat(argv, strings.Fields(strings.ReplaceAll(input, "\x00", " "))), command)
	}
	if len(input) > 4096 {
		input = Unknown
	}
	for line := range strings.Lines(input) {
		w.run(replaced(argv, mark, strings.TrimSpace(line)), command)
	}
	return Unknown
}

func replaced(argv []string, mark, value string) []string {
	argv = slices.Clone(argv)
	for i := range argv {
		argv[i] = strings.Replace(argv[i], mark, value, 4)
	}
	return argv
}
