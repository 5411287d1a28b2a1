package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
)

// table is a TOML table to be added. Its values are TOML already.
type table struct {
	name string
	// agentID makes it an entry of [[agents]].
	agentID string
	// needed counts the first keys, without which the others mean nothing.
	// Such a table is added whole or not at all, never mixed into one of the same name.
	needed int
	keys   []pair
}

type pair struct {
	key, value string
	secret     bool
}

// table finds or starts a table.
func (t *translation) table(name string) *table {
	if i := slices.IndexFunc(t.tables, func(tb *table) bool { return tb.name == name }); i >= 0 {
		return t.tables[i]
	}
	t.tables = append(t.tables, &table{name: name})
	return t.tables[len(t.tables)-1]
}

func (tb *table) set(key, value string) { tb.keys = append(tb.keys, pair{key: key, value: value}) }

func (tb *table) label() string {
	if tb.agentID != "" {
		return "agent " + tb.agentID
	}
	return tb.name
}

func (tb *table) header() string {
	if tb.agentID != "" {
		return "[[agents]]\n"
	}
	return "[" + tb.name + "]\n"
}

func body(keys []pair, hideSecrets bool) string {
	var text strings.Builder
	for _, each := range keys {
		if each.secret && hideSecrets {
			each.value = `"<hidden>"`
		}
		fmt.Fprintf(&text, "%s = %s\n", each.key, each.value)
	}
	return text.String()
}

// quote makes a TOML string, which is written as JSON's is.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}

// bare is a name as a TOML key.
func bare(name string) string {
	if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return name
	}
	return quote(name)
}

// problem is why the loader refuses keys in this table, or "".
func (tb *table) problem(kinds delivery.Kinds, keys []pair) string {
	_, err := kinds.Parse("", []byte(tb.header()+body(keys, false)))
	if mistakes, ok := errors.AsType[registry.Mistakes](err); ok {
		return mistakes[0].Problem
	}
	return ""
}

// keepValid drops each key that the loader refuses, so that one bad value costs no other.
func (t *translation) keepValid(kinds delivery.Kinds, tb *table) {
	valid := slices.Clone(tb.keys[:tb.needed])
	if problem := tb.problem(kinds, valid); problem != "" {
		t.Left, tb.keys = append(t.Left, tb.label()+": "+problem), nil
		return
	}
	for _, each := range tb.keys[tb.needed:] {
		if problem := tb.problem(kinds, append(valid, each)); problem != "" {
			t.Left = append(t.Left, tb.label()+": "+each.key+": "+problem)
		} else {
			valid = append(valid, each)
		}
	}
	tb.keys = valid
}

// existingFile is the user's config, whose lines are only ever added to.
type existingFile struct {
	lines  []string
	keys   registry.Lines
	config *registry.Config
}

// place is the line of the table's header, or 0 for the end of the file; ok is false if the table cannot be added.
func (f existingFile) place(tb *table) (line int, ok bool) {
	name := strings.ToLower(tb.name)
	if tb.agentID != "" {
		_, inline := f.keys[name]
		return 0, !inline && !slices.ContainsFunc(f.config.Agents, func(a registry.Agent) bool { return a.AgentID == tb.agentID })
	}
	isHeader := func(line int) bool { return strings.HasPrefix(strings.TrimSpace(f.lines[line-1]), "[") }
	if line, written := f.keys[name]; written {
		return line, tb.needed == 0 && isHeader(line)
	}
	// Written with dots or inside braces, a table cannot be opened again.
	for key, line := range f.keys {
		if strings.HasPrefix(key, name+".") || strings.HasPrefix(name, key+".") && !isHeader(line) {
			return 0, false
		}
	}
	return 0, true
}

func (t *translation) merge(kinds delivery.Kinds, existing []byte, config *registry.Config) {
	text := strings.ReplaceAll(string(existing), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	file := existingFile{strings.SplitAfter(text, "\n"), registry.KeyLines(existing), config}
	var appended, added strings.Builder
	for _, tb := range t.tables {
		if t.keepValid(kinds, tb); len(tb.keys) == 0 {
			continue
		}
		line, ok := file.place(tb)
		if !ok {
			t.Left = append(t.Left, tb.label()+": the config already has it")
			continue
		}
		tb.keys = slices.DeleteFunc(tb.keys, func(each pair) bool {
			_, written := file.keys[strings.ToLower(tb.name+"."+each.key)]
			if written {
				t.Left = append(t.Left, tb.name+"."+each.key+": the config already has it")
			}
			return written
		})
		if len(tb.keys) == 0 {
			continue
		}
		added.WriteString("\n" + tb.header() + body(tb.keys, true))
		if line > 0 {
			file.lines[line-1] += body(tb.keys, false)
		} else {
			appended.WriteString("\n" + tb.header() + body(tb.keys, false))
		}
	}
	if text = strings.Join(file.lines, ""); text == "" {
		text = fmt.Sprintf("version = %d\n", registry.Version)
	}
	t.Left = slices.Compact(t.Left) // an agent can have two entries
	t.Config, t.Added = []byte(text+appended.String()), strings.TrimPrefix(added.String(), "\n")
	if bytes.Contains(existing, []byte("\r\n")) {
		t.Config = bytes.ReplaceAll(t.Config, []byte("\n"), []byte("\r\n"))
	}
}
