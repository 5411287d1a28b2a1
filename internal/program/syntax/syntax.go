// Package syntax reads an agent program's command line, to find the arguments that a restart repeats.
package syntax

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
)

// Syntax describes a program's options. Each field is a list of words with spaces between them.
// An option that is not listed takes the next word as its value, unless that starts with a dash.
type Syntax struct {
	// Switches take no value, Valued take the next word whatever it is, and Lists take every word up to the next option.
	Switches, Valued, Lists string
	// Once are the options that a restart drops: those that give a prompt, pick a conversation or make a folder.
	Once string
	// Private are the options whose values are never stored.
	Private string
	// NoAgent are the options and subcommands of a run that is no agent at a terminal.
	NoAgent string
}

func has(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// Invocation implements the method of program.Launch. It drops every word that belongs to no option, since that may be a prompt.
func (s Syntax) Invocation(commandLine []string) (program.Invocation, bool) {
	words := withoutInterpreter(commandLine)
	if len(words) == 0 {
		return program.Invocation{}, false
	}
	found := program.Invocation{Executable: words[0]}
	for words = words[1:]; len(words) > 0 && words[0] != "--"; {
		if !isOption(words[0]) {
			if has(s.NoAgent, words[0]) {
				return found, false
			}
			words = words[1:]
			continue
		}
		option := words[:s.length(words)]
		words = words[len(option):]
		switch name := s.name(option[0]); {
		case has(s.NoAgent, name):
			return found, false
		case has(s.Once, name):
		case has(s.Private, name) || mayHoldSecret(option):
			found.LeftOut = append(found.LeftOut, name)
		default:
			found.Args = append(found.Args, option...)
		}
	}
	return found, true
}

func withoutInterpreter(words []string) []string {
	if len(words) == 0 || !has("node nodejs bun sh bash dash python3", filepath.Base(words[0])) {
		return words
	}
	if script := slices.IndexFunc(words[1:], func(word string) bool { return !isOption(word) }); script >= 0 {
		return words[1+script:]
	}
	return nil
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// name is an option without a value that is joined to it, as in --model=x or -mx.
func (s Syntax) name(word string) string {
	if !strings.HasPrefix(word, "--") {
		return word[:2]
	}
	name, _, _ := strings.Cut(word, "=")
	return name
}

// length counts the words of the option that comes first.
func (s Syntax) length(words []string) int {
	values := len(words) - 1
	if next := slices.IndexFunc(words[1:], isOption); next >= 0 {
		values = next
	}
	switch option := words[0]; {
	case s.name(option) != option, has(s.Switches, option):
		return 1
	case has(s.Valued, option):
		return min(2, len(words))
	case has(s.Lists, option):
		return 1 + values
	}
	return 1 + min(values, 1)
}

// mayHoldSecret is true for all inline JSON, because a secret in that need not look like one.
func mayHoldSecret(option []string) bool {
	name, joined, _ := strings.Cut(option[0], "=")
	afterLetter := option[0][len("-m"):]
	return slices.ContainsFunc(append([]string{joined, afterLetter}, option[1:]...), func(value string) bool {
		assignment := strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_") + "=" + value
		return strings.HasPrefix(strings.TrimSpace(value), "{") || len(secrets.Find(value)) > 0 || len(secrets.Find(assignment)) > 0
	})
}
