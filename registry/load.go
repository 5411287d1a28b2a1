package registry

import (
	"errors"
	"io/fs"
	"reflect"

	guard "github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/pelletier/go-toml/v2"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// These keep a stray file from slowing every hook. The decoder compares each key with all the others.
const (
	maxFileSize = 1 << 20
	maxKeys     = 10_000
)

// Load reads the user's file; a missing one gives the defaults.
// When the error is Mistakes, the config still holds all that could be read, and the hook carries on with that.
//
// Each destination's own keys are decoded and checked by the one of kinds that its type names.
// Without kinds, only the keys that every destination has are read.
func Load(file string, kinds ...Kind) (*Config, error) {
	data, readErr := readFile(file)
	config, err := Parse(file, data, kinds...)
	if readErr != nil {
		err = readErr
	}
	return config, err
}

// Parse is Load for text that is not in a file yet; name stands for the file in Mistakes.
func Parse(name string, data []byte, kinds ...Kind) (config *Config, err error) {
	config = Defaults()
	config.Warnings, err = parse(name, data, config, func(report *Report) {
		config.check(report)
		if len(kinds) > 0 {
			config.decodeKinds(report, mendUTF8(data), kinds)
		}
	})
	config.addDefaultDestinations(kinds)
	config.Guard.Rules = soundRules(config.Guard.Rules, data, err)
	guard.Mend(config.Guard.Lists())
	return config, err
}

// readFile takes a missing file for an empty one.
func readFile(file string) ([]byte, error) {
	data, err := files.ReadText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Mistakes{{File: file, Problem: err.Error()}}
	}
	return data, nil
}

// parse decodes a file, and runs check unless decoding stopped part of the way.
func parse[Root any](file string, data []byte, into *Root, check func(*Report)) (warnings Mistakes, err error) {
	switch {
	case len(data) == 0:
		return nil, nil
	case len(data) > maxFileSize:
		return nil, Mistakes{{File: file, Problem: "the file is larger than 1 MiB"}}
	}
	found := encodingMistakes(data)
	if data = mendUTF8(data); hasMoreKeys(data, maxKeys) {
		return nil, Mistakes{{File: file, Problem: "the file has more than 10,000 different keys"}}
	}
	if err := toml.Unmarshal(data, into); err != nil {
		found = append(found, decodingMistake(data, reflect.TypeFor[Root](), err))
	} else {
		unknown, garbled := checkAsWritten(reflect.TypeFor[Root](), data)
		found, warnings = append(found, unknown...), garbled
		check(&Report{found: &found, warnings: &warnings})
	}
	if len(found)+len(warnings) == 0 {
		return nil, nil
	}
	lines := KeyLines(data)
	for i, mistake := range found {
		if mistake.Key == "" && mistake.Problem != notUTF8 {
			found[i].Key = lines.keyAt(mistake.Line)
		}
	}
	lines = lines.withImplied()
	found.place(file, lines)
	warnings.place(file, lines)
	return warnings, found.orNil()
}
