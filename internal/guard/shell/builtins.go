package shell

import (
	"os"
	"slices"
	"strings"
)

// include follows code that runs in the current shell.
func (w *walker) include(source, stdin string) string {
	w.sourcedUnknown = w.sourcedUnknown || !Known(source)
	return w.source(source, stdin)
}

// trap follows code that runs later, when the variables that are empty now may have their values.
func (w *walker) trap(source string) {
	w.subshell(func() string {
		w.sourcedUnknown = true
		return w.source(source, Unknown)
	})
}

func (w *walker) changeDir(command *Command) {
	operands := ParseOptions(command.Args, "").Operands
	to := first(operands)
	switch {
	case command.Name == "popd" || to == "-":
		to = w.oldDir
	case len(operands) == 0:
		to = first(w.lookup("HOME"))
	}
	w.dir, w.oldDir = Resolve(w.dir, to), w.dir
	if w.stuckIn == "" && !w.exitsOnError && w.isMissing(w.dir) {
		w.stuckIn = w.oldDir
	}
}

// isMissing is true for a folder that does not exist, and that no command so far can have made.
func (w *walker) isMissing(dir string) bool {
	mayHaveMade := func(command *Command) bool {
		return !slices.Contains([]string{"cd", "pushd", "echo", "ls", "pwd", "set", "sh", "bash", "sudo"}, command.Name)
	}
	w.steps += len(w.script.Commands) / 256
	if !Known(dir) || strings.ContainsAny(dir, "*?[") || slices.ContainsFunc(w.script.Commands, mayHaveMade) {
		return false
	}
	_, err := os.Stat(dir)
	return os.IsNotExist(err)
}

func (w *walker) setOptions(args []string) {
	options := ParseOptions(args, "o=")
	w.exitsOnError = w.exitsOnError || options.Has("e") || slices.Contains(options.Values("o"), "errexit")
	w.noUnset = w.noUnset || options.Has("u") || slices.Contains(options.Values("o"), "nounset")
	if at := slices.Index(args, "--"); at >= 0 {
		w.positional = args[at+1:]
	}
}

func (w *walker) alias(definitions []string) {
	if w.aliases == nil {
		w.aliases = map[string]string{}
	}
	for _, definition := range definitions {
		if name, text, ok := strings.Cut(definition, "="); ok {
			w.aliases[name] = text
		}
	}
}

func (w *walker) readInto(command *Command) {
	names := ParseOptions(command.Args, "d= p= n= N= u=").Operands
	value := Unknown
	if line, _, _ := strings.Cut(command.Stdin, "\n"); w.simulates() && command.Name == "read" && len(names) == 1 && line != "" {
		value = strings.TrimSpace(line)
	}
	for _, name := range names {
		w.set(name, value)
	}
}
