// Package effective says which configuration holds in one place, and where each value came from.
package effective

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const sourceDefault = "default"

// Value is one key, with secrets masked.
type Value struct {
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
	Source string          `json:"source"`
}

// View is the configuration of one agent in one folder.
type View struct {
	UserFile    string            `json:"user_file"`
	ProjectFile string            `json:"project_file,omitempty"`
	AgentID     string            `json:"agent_id"`
	Values      []Value           `json:"values"`
	Mistakes    registry.Mistakes `json:"mistakes"`
	Warnings    registry.Mistakes `json:"warnings,omitempty"`
}

// Read applies every layer. agent is an agent_id or a multiplexer session; without one the folder names the agent.
func Read(kinds delivery.Kinds, userFile, folder, agent string) View {
	config, userErr := kinds.Load(userFile)
	project, projectErr := registry.LoadProject(folder)
	entry := config.AgentFor(wake.Session{TmuxSessionName: agent, Folder: folder})
	if i := slices.IndexFunc(config.Agents, func(a registry.Agent) bool {
		return names.Match(agent, wake.Session{AgentID: a.AgentID}) == names.ByAgentID
	}); i >= 0 {
		entry = config.Agents[i]
	}
	layers := config.Layers(entry, project)
	// The files' own mistakes are already reported, with their lines.
	_, environmentErr := registry.Resolve(layers[len(layers)-1])

	view := View{UserFile: userFile, ProjectFile: project.File, AgentID: entry.AgentID, Mistakes: registry.Mistakes{}}
	for _, err := range []error{userErr, projectErr, environmentErr} {
		mistakes, _ := errors.AsType[registry.Mistakes](err)
		view.Mistakes = append(view.Mistakes, mistakes...)
	}
	view.Warnings = slices.Concat(config.Warnings, project.Warnings)
	view.warnOfLanguages(config, project, layers[len(layers)-1].Values)
	view.addSettings(layers)
	view.addFile(userFile, registry.SourceUser, "", reflect.ValueOf(config))
	view.addFile(project.File, registry.SourceProject, "guard", reflect.ValueOf(project.Guard))
	return view
}

func (v *View) addSettings(layers []registry.Layer) {
	settings, _ := registry.Resolve(layers...)
	var values map[string]json.RawMessage
	_ = json.Unmarshal(encode(reflect.ValueOf(settings)), &values) // Settings has the keys' names as its JSON names
	sources := map[string]string{}
	for _, layer := range layers {
		for key, value := range layer.Values {
			if _, err := registry.Resolve(registry.Layer{Values: registry.Overrides{key: value}}); err == nil {
				sources[strings.ToLower(key)] = layer.Source
			}
		}
	}
	for _, key := range registry.SettingKeys() {
		value := Value{"hook_settings." + key, values[key], sources[key]}
		if value.Source == "" {
			value.Source = sourceDefault
		}
		if value.Value == nil {
			value.Value = json.RawMessage(`""`)
		}
		v.Values = append(v.Values, value)
	}
}

// addFile leaves out the unset keys of lists and named tables: their defaults depend on the entry's type.
func (v *View) addFile(file, source, prefix string, root reflect.Value) {
	data, _ := files.ReadText(file)
	lines := registry.KeyLines(data)
	walk(prefix, root, source != registry.SourceUser, func(key string, value reflect.Value, optional bool) {
		_, written := lines[strings.ToLower(key)]
		switch {
		case key == "language" || strings.HasPrefix(key, "hook_settings."):
		case written:
			v.Values = append(v.Values, Value{key, encode(value), source})
		case !optional || !value.IsZero():
			v.Values = append(v.Values, Value{key, encode(value), sourceDefault})
		}
	})
}

// Secrets lists the secrets that a destination sets.
func Secrets(destination registry.Destination) (found []registry.Secret) {
	walk("", reflect.ValueOf(destination), true, func(_ string, value reflect.Value, _ bool) {
		if secret, _ := reflect.TypeAssert[registry.Secret](value); secret != "" {
			found = append(found, secret)
		}
	})
	return found
}

// walk visits each value under its dotted TOML key.
func walk(key string, value reflect.Value, optional bool, visit func(key string, value reflect.Value, optional bool)) {
	under := func(name string) string { return strings.Trim(key+"."+name, ".") }
	switch kind := value.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Interface:
		if !value.IsNil() {
			walk(key, value.Elem(), optional, visit)
		}
	case isTable(value.Type()):
		for field, inner := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); field.Type == reflect.TypeFor[registry.Keys]() {
				walk(key, inner, optional, visit) // a kind's own keys are in the destination's table
			} else if field.IsExported() && name != "-" {
				walk(under(name), inner, optional, visit)
			}
		}
	case kind == reflect.Map:
		entries := map[string]reflect.Value{}
		for name, inner := range value.Seq2() {
			entries[name.String()] = inner
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			walk(under(name), entries[name], true, visit)
		}
	case kind == reflect.Slice && isTable(value.Type().Elem()):
		for i := range value.Len() {
			walk(under(strconv.Itoa(i)), value.Index(i), true, visit)
		}
	default:
		visit(key, value, optional)
	}
}

func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// encode gives JSON, which for these values is TOML too. A registry.Secret hides itself;
// other text, such as a command's arguments, is searched for tokens.
func encode(value reflect.Value) json.RawMessage {
	if value.Kind() == reflect.Slice {
		items := make([][]byte, value.Len())
		for i := range items {
			items[i] = encode(value.Index(i))
		}
		return slices.Concat([]byte("["), bytes.Join(items, []byte(", ")), []byte("]"))
	}
	if text, ok := reflect.TypeAssert[string](value); ok {
		value = reflect.ValueOf(secrets.Mask(text))
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value.Interface()) != nil {
		return json.RawMessage("null") // nan and inf
	}
	return bytes.TrimSpace(out.Bytes())
}
