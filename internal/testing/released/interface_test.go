//go:build linux

package released

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

var flagInHelp = regexp.MustCompile(`(?m)^ +(-\w, )?(--[\w-]+)(?:\[=\S+\])?( \S+)?  .*?(\(default .*\))?$`)

// flags has each flag of a command, with its short form, whether it takes a value, and its default.
func flags(h *testrig.Home, command []string) (found []string) {
	_, help, _ := strings.Cut(h.Must(append(slices.Clone(command), "--help")...), "\nFlags:\n")
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		found = append(found, match[2]+match[4], match[2], match[1]+match[2], fmt.Sprintf("%s (takes a value: %t)", match[2], match[3] != ""))
	}
	return found
}

func subcommands(h *testrig.Home, command []string) (names []string) {
	for line := range strings.Lines(h.Must(slices.Concat([]string{"__complete"}, command, []string{""})...)) {
		if name, _, described := strings.Cut(line, "\t"); described && name != "help" && name[0] != '-' {
			names = append(names, name)
		}
	}
	return names
}

func TestEveryCommandAndFlagRemains(t *testing.T) {
	t.Parallel()
	old, today := newUser(t)
	var visit func(command []string)
	visit = func(command []string) {
		what := "wakerelay " + strings.Join(command, " ")
		requireAll(t, what, flags(old, command), flags(today, command))
		if names := subcommands(old, command); len(names) > 0 || command == nil {
			requireAll(t, what, names, subcommands(today, command))
			for _, name := range names {
				visit(append(slices.Clone(command), name))
			}
		}
	}
	visit(nil)
}

// outline has a line for each type and allowed value of a JSON schema, and apart from those the properties that it requires.
func outline(path string, schema gjson.Result) (allowed, required []string) {
	for _, keyword := range []string{"type", "enum", "const"} {
		for _, value := range schema.Get(keyword).Array() {
			allowed = append(allowed, path+" with the "+keyword+" "+value.String())
		}
	}
	for _, name := range schema.Get("required").Array() {
		required = append(required, "the requirement of "+path+"."+name.Str)
	}
	parts := schema.Get("properties").Map()
	if items := schema.Get("items"); items.Exists() {
		parts["[]"] = items
	}
	for name, part := range parts {
		partAllowed, partRequired := outline(path+"."+name, part)
		allowed, required = append(allowed, partAllowed...), append(required, partRequired...)
	}
	return allowed, required
}

func TestTheWakeSchemaOnlyGrows(t *testing.T) {
	t.Parallel()
	release, today := builds(t)
	h := testrig.NewBareHome(t)
	oldAllowed, oldRequired := outline("wake", gjson.Parse(h.Read(release.source+"/wake/schema.json")))
	allowed, required := outline("wake", gjson.Parse(h.Read(today.source+"/wake/schema.json")))
	requireAll(t, "the schema", append(oldAllowed, oldRequired...), append(allowed, required...))
}

func connect(h *testrig.Home) *mcp.ClientSession {
	h.T.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(h.T.Context(), &mcp.CommandTransport{Command: h.Command("wakerelay", "mcp")}, nil)
	check(h.T, err)
	h.T.Cleanup(func() { _ = session.Close() })
	return session
}

func inputSchemas(h *testrig.Home) map[string]gjson.Result {
	schemas := map[string]gjson.Result{}
	for tool, err := range connect(h).Tools(h.T.Context(), nil) {
		check(h.T, err)
		schema, err := json.Marshal(tool.InputSchema)
		check(h.T, err)
		schemas[tool.Name] = gjson.ParseBytes(schema)
	}
	return schemas
}

func TestEveryMCPToolTakesWhatItTook(t *testing.T) {
	t.Parallel()
	old, today := newUser(t)
	released, current := inputSchemas(old), inputSchemas(today)
	if len(released) == 0 {
		t.Fatal("the release lists no tools")
	}
	for name, schema := range released {
		oldAllowed, oldRequired := outline(name, schema)
		allowed, required := outline(name, current[name])
		requireAll(t, "MCP", oldAllowed, allowed)
		if more := slices.DeleteFunc(required, func(line string) bool { return slices.Contains(oldRequired, line) }); len(more) > 0 {
			t.Errorf("MCP adds %q", more)
		}
	}
}
