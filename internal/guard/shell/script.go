// Package shell works out, without running anything, which commands a script would run and which files it would change.
package shell

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These noncharacters stand in a word for what only running it would tell.
// Being text, they follow a value through variables, pipes, files and `sh -c`.
const (
	// Unknown is any expansion whose value is not known.
	Unknown = "\ufdd0"
	// Backticks is the output of a `command`.
	Backticks = "\ufdd1"
	// CurrentBranch is the output of a command that prints the name of the git branch.
	CurrentBranch = "\ufdd2"
)

// Known is true when text is all that the shell will make of it.
func Known(text string) bool {
	return !strings.Contains(text, Unknown) && !strings.Contains(text, Backticks) && !strings.Contains(text, CurrentBranch)
}

// Show writes the unknown parts of text as an ellipsis.
func Show(text string) string {
	for _, mark := range [...]string{Unknown, Backticks, CurrentBranch} {
		text = strings.ReplaceAll(text, mark, "…")
	}
	return text
}

// Command is one program with its arguments, after quotes, variables and wrappers such as sudo.
type Command struct {
	// Name is the program without its folder; it is empty for a bare redirection.
	Name string
	Args []string
	// Env holds the NAME=value pairs that the script gives it, the latest last.
	Env   []string
	Dir   string
	Stdin string
	// Changes are the files that it writes or removes.
	Changes []Change
	Harms   []Harm
}

// Getenv is the value that the script gives a variable of the command.
func (c *Command) Getenv(name string) string {
	value := ""
	for _, pair := range c.Env {
		if rest, ok := strings.CutPrefix(pair, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Change is what a command does to one file.
type Change struct {
	Path, Content    string
	Appends, Removes bool
}

// Script is what a command line would do, in order. Every branch counts as taken.
type Script struct {
	Commands []*Command
	// Comments are those of the command line itself, without their "#".
	Comments     []string
	HasBackticks bool
	// Err says why a part could not be followed; Commands still has the rest.
	Err error
}

// MaxSource is the longest command line that Parse should be given.
const MaxSource = 512 << 10

// These bound the work for loops, recursion and values that double.
const (
	maxSteps    = 50_000
	maxDepth    = 200
	maxExpanded = 32 << 20
)

var errTooComplex = errors.New("it is too deeply nested or too long to follow")

// Parse follows source as bash would run it in dir, with the variables of env.
func Parse(source, dir string, env []string) *Script { return new(walker).walk(source, dir, env) }

func (w *walker) walk(source, dir string, env []string) *Script {
	w.script, w.dir = &Script{}, dir
	w.importEnv(env)
	w.source(source, Unknown)
	return w.script
}

// Resolve is the path of name for a command that runs in dir.
func Resolve(dir, name string) string {
	if !filepath.IsAbs(name) && !path.IsAbs(name) && !strings.HasPrefix(name, Unknown) && dir != "" {
		name = dir + "/" + name
	}
	resolved := filepath.Clean(name)
	if Known(resolved) && !Known(name) {
		return Unknown // ".." cannot undo a part that may be several folders
	}
	return resolved
}

// parse returns the statements before a syntax error too, since the shell runs those.
func parse(source string) (*syntax.File, error) {
	read := func(source string, variant syntax.LangVariant) (*syntax.File, error) {
		return syntax.NewParser(syntax.KeepComments(true), syntax.Variant(variant)).Parse(strings.NewReader(source), "")
	}
	file, err := read(source, syntax.LangBash)
	if err == nil {
		return file, nil
	}
	// The shell survives a syntax error between backticks, as in "use `Vec<T>`", and runs the command around them.
	if blanked := blankBackticks(source); blanked != source {
		if file, err := read(blanked, syntax.LangBash); err == nil {
			return file, nil
		}
	}
	if file, err := read(source, syntax.LangZsh); err == nil {
		return file, nil
	}
	return file, err
}

func blankBackticks(source string) string {
	var out strings.Builder
	inside := false
	for i := 0; i < len(source); i++ {
		piece := source[i : i+1]
		if piece == `\` && i+1 < len(source) {
			piece = source[i : i+2]
			i++
		}
		if piece == "`" {
			inside = !inside
		}
		if piece == "`" || !inside {
			out.WriteString(piece)
		}
	}
	return out.String()
}

// Home is the user's home folder, or Unknown.
func Home() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return Unknown
	}
	return home
}
