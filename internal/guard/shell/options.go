package shell

import (
	"slices"
	"strings"
)

// Options is a command line as getopt_long and git read it.
type Options struct {
	given    []option
	Operands []string
}

type option struct{ name, value string }

// ParseOptions reads combined short options, abbreviated long ones and --no-NAME.
// In spec, "m,message= q,quiet S,gpg-sign? t=", "=" marks an option with a value and "?" one whose
// value must be attached. An option is known by its long name if it has one; one not in spec has no value.
func ParseOptions(args []string, spec string) Options { return parseOptions(args, spec, false) }

// ParseLeadingOptions is ParseOptions for a program whose options end at its first operand.
func ParseLeadingOptions(args []string, spec string) Options { return parseOptions(args, spec, true) }

func parseOptions(args []string, spec string, leading bool) Options {
	var options Options
	for len(args) > 0 {
		arg := args[0]
		isOption := len(arg) > 1 && arg[0] == '-'
		if arg == "--" {
			args = args[1:]
			break
		}
		if leading && !isOption {
			break
		}
		args = args[1:]
		takesNext := false
		switch {
		case !isOption:
			options.Operands = append(options.Operands, arg)
		case arg[1] == '-':
			takesNext = options.addLong(arg[2:], spec)
		default:
			takesNext = options.addShort(arg[1:], spec)
		}
		if takesNext && len(args) > 0 {
			options.given[len(options.given)-1].value, args = args[0], args[1:]
		}
	}
	if options.Operands == nil {
		options.Operands = slices.Clip(args)
	} else {
		options.Operands = append(options.Operands, args...)
	}
	return options
}

// splitEntry reads one entry of a spec; kind is "=", "?" or "".
func splitEntry(entry string) (short, name, kind string) {
	names := strings.TrimRight(entry, "=?")
	if len(names) > 2 && names[1] == ',' {
		return names[:1], names[2:], entry[len(names):]
	}
	return names, names, entry[len(names):]
}

func (o *Options) addShort(letters, spec string) (takesNext bool) {
	for i := range len(letters) {
		name, kind := letters[i:i+1], ""
		for entry := range strings.FieldsSeq(spec) {
			if short, long, takes := splitEntry(entry); short == name {
				name, kind = long, takes
				break
			}
		}
		if kind != "" {
			o.given = append(o.given, option{name, letters[i+1:]})
			return kind == "=" && i+1 == len(letters)
		}
		o.given = append(o.given, option{name: name})
	}
	return false
}

func (o *Options) addLong(arg, spec string) (takesNext bool) {
	written, value, attached := strings.Cut(arg, "=")
	name, kind := resolveLong(written, spec)
	o.given = append(o.given, option{name, value})
	return kind == "=" && !attached
}

// resolveLong finds the one option that written starts; an ambiguous one stays as written.
func resolveLong(written, spec string) (name, kind string) {
	candidates := 0
	for entry := range strings.FieldsSeq(spec) {
		_, long, takes := splitEntry(entry)
		for _, form := range [...]option{{long, takes}, {opposite(long), ""}} {
			if form.name == written {
				return form.name, form.value
			}
			if strings.HasPrefix(form.name, written) && form.name != name {
				name, kind = form.name, form.value
				candidates++
			}
		}
	}
	if candidates != 1 {
		return written, ""
	}
	return name, kind
}

func opposite(name string) string {
	if positive, ok := strings.CutPrefix(name, "no-"); ok {
		return positive
	}
	return "no-" + name
}

// Has is true when one of names was given and not taken back by its opposite.
func (o Options) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(o.Values(name)) > 0 })
}

// Values has one entry for each time that name was given.
func (o Options) Values(name string) []string {
	var values []string
	undo := opposite(name)
	for _, given := range o.given {
		switch given.name {
		case name:
			values = append(values, given.value)
		case undo:
			values = nil
		}
	}
	return values
}

// Value is the last of Values.
func (o Options) Value(name string) string {
	values := o.Values(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
