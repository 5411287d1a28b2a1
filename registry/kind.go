package registry

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Kind is what the loader must know of one kind of destination.
type Kind struct {
	// Type is the value of `type` that chooses the kind.
	Type string
	// NewKeys returns a pointer to a new struct, whose fields with toml tags are the kind's own keys.
	NewKeys func() Keys
	// Default gives a user who configured no destination of this kind one that is named after it.
	Default bool
	// Advice says what to write in place of each word, in lower case, that people take for a type.
	Advice map[string]string
}

// Keys is the part of a destination's table that belongs to its kind.
type Keys interface {
	// Check reports what is wrong with the values. It may also correct their letter case and fill in defaults.
	Check(report *Report)
}

// rawTable is a destination's table before its kind has given it a shape.
type rawTable map[string]any

// decodeKinds gives each destination its own keys and its fingerprint. data is known to be valid TOML.
func (c *Config) decodeKinds(report *Report, data []byte, kinds []Kind) {
	var file struct{ Destinations map[string]rawTable }
	_ = toml.Unmarshal(data, &file) // the same tables were decoded a moment ago
	known := schema{}
	for name, destination := range c.Destinations {
		table := rawTable{}
		for _, key := range slices.Sorted(maps.Keys(file.Destinations[name])) {
			table[strings.ToLower(key)] = file.Destinations[name][key]
		}
		canonical, _ := toml.Marshal(table) // its keys are sorted
		destination.fingerprint = fmt.Sprintf("%.16x", sha256.Sum256(canonical))
		in := report.In("destinations." + name)
		in.table = table
		destination.decodeKeys(in, kinds, known)
		c.Destinations[name] = destination
	}
}

func (d *Destination) decodeKeys(report *Report, kinds []Kind, known schema) {
	d.chooseKind(report, kinds)
	sound := d.Keys != nil
	for _, key := range slices.Sorted(maps.Keys(report.table)) {
		switch {
		case known.typeOfKey(reflect.TypeFor[Destination](), key) != nil:
		case d.Keys != nil && known.typeOfKey(reflect.TypeOf(d.Keys).Elem(), key) != nil:
			sound = decodeKey(report, key, d.Keys) && sound
		default:
			d.reportStrayKey(report, key, kinds, known)
		}
	}
	if sound {
		d.Keys.Check(report)
	}
}

// chooseKind leaves Keys nil when the type names no kind.
func (d *Destination) chooseKind(report *Report, kinds []Kind) {
	var types []string
	for _, kind := range kinds {
		if strings.EqualFold(kind.Type, strings.TrimSpace(d.Type)) {
			d.Type, d.Keys = kind.Type, kind.NewKeys()
			return
		}
		types = append(types, kind.Type)
	}
	for _, kind := range kinds {
		if advice := kind.Advice[strings.ToLower(d.Type)]; advice != "" {
			report.Add("type", "%s", advice)
			return
		}
	}
	report.Word("type", &d.Type, types...)
}

// decodeKey decodes one key by itself, so that a mistake in it has a name and hides no other.
func decodeKey(report *Report, key string, into Keys) (ok bool) {
	root := reflect.TypeOf(into).Elem()
	text, _ := toml.Marshal(rawTable{key: report.table[key]}) // it was read from TOML
	mistakes, _ := checkAsWritten(root, text)                 // its warnings were given for the whole file
	if err := toml.Unmarshal(text, into); err != nil {
		mistakes = Mistakes{decodingMistake(text, root, err)}
	}
	for _, mistake := range mistakes {
		if strings.HasPrefix(mistake.Key, key+".") {
			report.Add(mistake.Key, "%s", mistake.Problem)
		} else {
			report.Add(key, "%s", mistake.Problem)
		}
	}
	return len(mistakes) == 0
}

// reportStrayKey only warns of a key that another kind has, because format 1 allows it in any destination.
func (d *Destination) reportStrayKey(report *Report, key string, kinds []Kind, known schema) {
	candidates := known.keyNames(reflect.TypeFor[Destination]())
	var owners []string
	for _, kind := range kinds {
		names := known.keyNames(reflect.TypeOf(kind.NewKeys()).Elem())
		if slices.Contains(names, key) {
			owners = append(owners, kind.Type)
		}
		if d.Keys == nil || kind.Type == d.Type {
			candidates = append(candidates, names...)
		}
	}
	if owners == nil {
		report.Add(key, "unknown key%s", Suggest(key, candidates))
	} else if d.Keys != nil {
		report.Warn(key, "has no effect on a destination of type %s; it is a key of %s", d.Type, strings.Join(owners, ", "))
	}
}

// Forbid makes it a mistake, not only a warning, to ask for something with another kind's key.
// It is for keys that promise safety or a way to answer, which must not be ignored.
func (r *Report) Forbid(key, why string) {
	value := r.table[key]
	if list, isList := value.([]any); value != nil && value != false && value != "" && (!isList || len(list) > 0) {
		r.Add(key, "%s", why)
	}
}

func (c *Config) addDefaultDestinations(kinds []Kind) {
	for _, kind := range kinds {
		_, configured := c.Destinations[kind.Type]
		for _, destination := range c.Destinations {
			configured = configured || strings.EqualFold(destination.Type, kind.Type)
		}
		if kind.Default && !configured {
			if c.Destinations == nil {
				c.Destinations = map[string]Destination{}
			}
			c.Destinations[kind.Type] = Destination{Type: kind.Type, Keys: kind.NewKeys(), fingerprint: "default"}
		}
	}
}
