package registry

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// Mistake is one thing wrong in a configuration. It never repeats a secret.
type Mistake struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Key     string `json:"key,omitempty"`
	Problem string `json:"problem"`
}

func (m Mistake) String() string {
	place := m.File
	if m.Line > 0 {
		place = fmt.Sprintf("%s:%d", m.File, m.Line)
	}
	if m.Key != "" {
		place += ": " + m.Key
	}
	return place + ": " + m.Problem
}

// Mistakes is the error of a configuration, in the order of the file.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, mistake := range m {
		lines[i] = mistake.String()
	}
	return strings.Join(lines, "\n")
}

// place adds the file and the lines, and puts the mistakes in the order of the file.
func (m Mistakes) place(file string, lines Lines) {
	for i := range m {
		m[i].File = file
		if m[i].Line == 0 {
			m[i].Line = lines.Nearest(m[i].Key)
		}
		m[i].Key, m[i].Problem = shown(m[i].Key, longestKey), shown(m[i].Problem, longestProblem)
	}
	slices.SortStableFunc(m, func(a, b Mistake) int { return a.Line - b.Line })
}

// The most bytes that a mistake repeats of a file.
const longestKey, longestProblem = 200, 2000

// shown keeps text from a file on one line, and spells out what a terminal would obey. A project's file arrives with a clone.
func shown(text string, limit int) string {
	return plain.Clip(strings.ReplaceAll(wake.SpelledOut(plain.Clip(text, limit)), "\n", `\n`), limit)
}

func (m Mistakes) orNil() error {
	if len(m) == 0 {
		return nil
	}
	return m
}

// Report collects the mistakes and warnings under one table; the loader adds the file and line.
type Report struct {
	prefix string
	found  *Mistakes
	// warnings is nil in a report that wants only mistakes.
	warnings *Mistakes
	// table is set in the report that a kind's Check is given.
	table rawTable
}

// In reports on a table below this one. An array's entries are "name.0", "name.1".
func (r *Report) In(table string) *Report {
	return &Report{prefix: r.prefix + table + ".", found: r.found, warnings: r.warnings}
}

// Add records a mistake in key.
func (r *Report) Add(key, format string, args ...any) {
	*r.found = append(*r.found, Mistake{Key: r.prefix + key, Problem: fmt.Sprintf(format, args...)})
}

// Warn records a likely slip in key. The config stays good.
func (r *Report) Warn(key, format string, args ...any) {
	if r.warnings != nil {
		*r.warnings = append(*r.warnings, Mistake{Key: r.prefix + key, Problem: fmt.Sprintf(format, args...)})
	}
}

// List warns of an entry such as "a, b" in a list of names or globs, where two entries were probably meant.
// A comma between braces is part of a glob.
func (r *Report) List(key string, entries []string) {
	for _, entry := range entries {
		if before, _, found := strings.Cut(entry, ","); found && !strings.ContainsAny(before, "{[") {
			r.Warn(key, "%q is one entry; for several, write [%s]", entry, quoteAll(splitAtCommas(entry)))
		}
	}
}

func splitAtCommas(entry string) []string {
	parts := strings.FieldsFunc(entry, func(r rune) bool { return r == ',' })
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}

func quoteAll[W ~string](values []W) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(string(value))
	}
	return strings.Join(quoted, ", ")
}

// Word checks that a value, when set, is one of allowed, and corrects its letter case.
func (r *Report) Word(key string, value *string, allowed ...string) {
	if *value == "" {
		return
	}
	if err := setWord(value, *value, allowed...); err != nil {
		r.Add(key, "%v", err)
	}
}

// Glob checks a pattern.
func (r *Report) Glob(key, pattern string) {
	if _, err := path.Match(pattern, ""); err != nil {
		r.Add(key, "%q is not a valid pattern", pattern)
	}
}

// words is Report.Word for a list.
func words[W ~string](report *Report, key string, values, allowed []W) {
	for i, value := range values {
		word, err := oneOf(value, allowed)
		if err != nil && strings.Contains(string(value), ",") {
			err = fmt.Errorf("%q is one entry; for several, write [%s]", value, quoteAll(splitAtCommas(string(value))))
		}
		if err != nil {
			report.Add(key, "%v", err)
			continue
		}
		values[i] = word
	}
}

func oneOf[W ~string](written W, allowed []W) (W, error) {
	names := make([]string, len(allowed))
	for i, word := range allowed {
		if strings.EqualFold(string(word), strings.TrimSpace(string(written))) {
			return word, nil
		}
		names[i] = string(word)
	}
	return "", fmt.Errorf("%q is not one of %s%s", written, strings.Join(names, ", "), Suggest(string(written), names))
}

// Suggest is `; did you mean "x"?` for the nearest of known, or "" when none is near.
func Suggest(written string, known []string) string {
	best, least := "", max(len(written)/3, 2)+1
	for _, name := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(written), strings.ToLower(name)); distance < least {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
