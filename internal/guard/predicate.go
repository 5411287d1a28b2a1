package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/program"
)

// subject is what a predicate is asked about: one step, and one of its files if it has any.
// So `command` and `not.command` speak of the same command, not of two in one line.
type subject struct {
	call *inspection
	step *step
	file file
}

// selects is true when when holds for the step, with any of its files.
func selects(when *settings.Predicate, call *inspection, s *step) bool {
	if len(s.files) == 0 {
		return subject{call: call, step: s}.holds(when)
	}
	return slices.ContainsFunc(s.files, func(f file) bool { return subject{call, s, f}.holds(when) })
}

func (s subject) holds(p *settings.Predicate) bool {
	holds := func(inner settings.Predicate) bool { return s.holds(&inner) }
	return some(p.Event, func(event string) bool { return strings.EqualFold(event, settings.Event) }) &&
		some(p.Tool, s.call.isTool) &&
		some(p.Command, s.step.runs) &&
		some(p.Extension, s.hasExtension) &&
		(len(p.Path) == 0 || s.file.Path != "" && s.call.lists(p.Path, s.file.Path)) &&
		!slices.ContainsFunc(p.And, func(inner settings.Predicate) bool { return !holds(inner) }) &&
		some(p.Or, holds) &&
		(p.Not == nil || !s.holds(p.Not)) &&
		(len(p.Content) == 0 || s.hasContent(p.Content))
}

// some is true for an absent list too.
func some[T any](list []T, holds func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, holds)
}

func (c *inspection) isTool(pattern string) bool {
	return fits(strings.ToLower(pattern), strings.ToLower(c.Tool))
}

func (s subject) hasExtension(extension string) bool {
	return strings.HasSuffix(strings.ToLower(filepath.Base(s.file.Path)), "."+strings.ToLower(strings.TrimLeft(extension, "*."))) && s.file.Path != ""
}

func (s subject) hasContent(expressions []string) bool {
	text := s.call.text
	if s.call.Kind == program.CallCommand {
		text = strings.TrimSpace(s.step.Name+" "+strings.Join(s.step.Args, " ")) + "\n" + s.file.Content
		if s.step.Stdin != shell.Unknown && s.step.Stdin != s.file.Content {
			text += s.step.Stdin
		}
	}
	_, found := firstMatch(expressions, strings.TrimSuffix(text, "\n"))
	return found
}

// runs reads pattern as a program, then words that its arguments have in that order, and options that it has anywhere.
func (s *step) runs(pattern string) bool {
	program, rest, _ := strings.Cut(strings.TrimSpace(pattern), " ")
	if s.Name == "" || !fits(program, s.Name) {
		return false
	}
	args, wantsSubcommand := s.Args, s.git != nil
	if wantsSubcommand {
		args = s.git.Args
	}
	for word := range strings.FieldsSeq(rest) {
		at := 0
		switch {
		case word[0] == '-':
			if !s.hasOption(word) {
				return false
			}
		case wantsSubcommand:
			if wantsSubcommand = false; !fits(word, s.git.Sub) {
				return false
			}
		default:
			if at = slices.IndexFunc(args, func(arg string) bool { return fits(word, arg) }) + 1; at == 0 {
				return false
			}
		}
		args = args[at:]
	}
	return true
}

// hasOption finds --long also as --long=value, and each letter of -rf in any group of short options.
func (s *step) hasOption(option string) bool {
	if s.git != nil && s.git.Has(strings.TrimPrefix(option, "--")) {
		return true
	}
	letters := ""
	for _, arg := range s.Args {
		if arg == "--" {
			break
		}
		if fits(option, arg) || strings.HasPrefix(arg, option+"=") {
			return true
		}
		if len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && !strings.Contains(arg, "=") {
			letters += arg[1:]
		}
	}
	return len(option) > 1 && strings.Trim(option[1:], letters) == ""
}

// toolsNamed lists the tools that a predicate asks for.
func toolsNamed(p *settings.Predicate) []string {
	tools := slices.Clone(p.Tool)
	for _, inner := range slices.Concat(p.And, p.Or) {
		tools = append(tools, toolsNamed(&inner)...)
	}
	return tools
}
