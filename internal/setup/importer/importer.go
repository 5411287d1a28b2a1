// Package importer carries the settings of other tools into config.toml.
package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/files"
)

const maxSize = 1 << 20

// Result is an import that has not been written yet.
type Result struct {
	// Config is the whole new file; Added is what is new in it, with secrets hidden.
	Config []byte
	Added  string
	// Left names each thing that was not carried over, and why.
	Left []string
	// Notes are about what was carried over, but works differently here.
	Notes []string
}

// Import adds the settings in file to existing, the content of configFile.
func Import(kinds delivery.Kinds, file, configFile string, existing []byte) (Result, error) {
	config, err := kinds.Parse(configFile, existing)
	if err != nil {
		return Result{}, fmt.Errorf("mend the config first:\n%w", err)
	}
	source, err := os.Open(file)
	if err != nil {
		return Result{}, err
	}
	defer source.Close()
	data, err := io.ReadAll(io.LimitReader(source, maxSize+1))
	if err != nil {
		return Result{}, err
	}
	t, err := translate(data)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", file, err)
	}
	t.merge(kinds, existing, config)
	if _, err := kinds.Parse(configFile, t.Config); err != nil {
		return Result{}, fmt.Errorf("nothing was imported, because the config would break:\n%w", err)
	}
	return t.Result, nil
}

// translation collects tables from a JSON document, and remembers which parts of that it used.
type translation struct {
	Result
	tables []*table
	// used is true for a path that was dealt with, and false for one that only leads to such.
	used map[string]bool
}

func translate(data []byte) (*translation, error) {
	if len(data) > maxSize {
		return nil, errors.New("the file is larger than 1 MiB")
	}
	data = files.DecodeText(data)
	if line := files.FirstLineNotUTF8(data); line > 0 {
		return nil, fmt.Errorf("line %d is not UTF-8: save the file as UTF-8", line)
	}
	if invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:max(invalid.Offset-1, 0)], []byte("\n")), invalid)
	}
	t, root := &translation{used: map[string]bool{}}, node{Result: gjson.ParseBytes(data)}
	switch {
	case root.at("agents").IsArray() || root.at("hook_settings").IsObject():
		t.fromRecoveryRegistry(root)
	case root.at("notifications").IsObject() || root.at("statuses").IsObject():
		t.fromNotifications(root)
	default:
		return nil, errors.New("this is neither a recovery-registry.json, an agent-registry.json nor claude-notifications-go's config.json")
	}
	t.leaveUnused(root)
	return t, nil
}

// node is a JSON value that knows its place.
type node struct {
	gjson.Result
	name, path string
}

func (n node) children() []node {
	var children []node
	if n.Type != gjson.JSON {
		return nil
	}
	n.ForEach(func(key, value gjson.Result) bool {
		children = append(children, node{value, key.String(), strings.TrimPrefix(n.path+"."+key.String(), ".")})
		return true
	})
	return children
}

// at finds a member whatever its letter case.
func (n node) at(name string) node {
	var found node
	for _, child := range n.children() {
		if strings.EqualFold(child.name, name) {
			found = child
		}
	}
	return found
}

// empty is true for a value that asks for nothing, and for a "_comment".
func (n node) empty() bool {
	return n.String() == "" || n.Type == gjson.JSON && len(n.children()) == 0 || strings.HasPrefix(n.name, "_")
}

func (t *translation) use(n node) node {
	t.used[n.path] = true
	for i, r := range n.path {
		if r == '.' && !t.used[n.path[:i]] {
			t.used[n.path[:i]] = false
		}
	}
	return n
}

// leave reports a value by its name alone: it may be a secret.
func (t *translation) leave(n node, why string) {
	if !t.use(n).empty() {
		t.Left = append(t.Left, n.path+": "+why)
	}
}

func (t *translation) leaveUnused(n node) {
	for _, child := range n.children() {
		if whole, partly := t.used[child.path]; !partly {
			t.leave(child, "wakerelay has no such setting")
		} else if !whole {
			t.leaveUnused(child)
		}
	}
}

// copy sets key to a JSON string, number or boolean.
func (t *translation) copy(into *table, key string, from node) {
	switch {
	case t.use(from).empty():
	case from.Type == gjson.String:
		into.set(key, quote(from.Str))
	case from.Type == gjson.JSON:
		t.leave(from, "it is not a single value")
	default:
		into.set(key, from.Raw)
	}
}
