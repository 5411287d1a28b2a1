package guard

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/registry"
)

// policy is the user's settings with the project's additions. It copes with settings that have mistakes.
type policy struct {
	settings.Guard
	project settings.Project
	// cwd is the agent's folder, for patterns with a folder in them.
	cwd string
}

func newPolicy(s Setup, cwd string) *policy {
	if s.Config == nil {
		s.Config = registry.Defaults()
	}
	p := &policy{Guard: s.Config.Guard, cwd: cwd}
	if s.Project != nil {
		p.project = s.Project.Guard
	}
	p.Rules = slices.Concat(p.Rules, p.project.Rules)
	p.ProtectedBranches = slices.Concat(p.ProtectedBranches, p.project.ProtectedBranches)
	return p
}

func (p *policy) ruleEntries() []code.Entry {
	var entries []code.Entry
	for _, rule := range p.Rules {
		level, ok := code.ParseLevel(rule.Level)
		if !ok {
			level = code.Deny
		}
		entries = append(entries, code.Entry{Code: strings.ToUpper(rule.Code), Default: level, Finds: rule.Message, Hint: rule.Hint})
	}
	return entries
}

func (p *policy) level(entry code.Entry) code.Level {
	return code.Stricter(levelIn(p.Codes, entry.Code, entry.Default), levelIn(p.project.Codes, entry.Code, code.Off))
}

// levelIn prefers the code itself, then the longest glob.
func levelIn(levels map[string]code.Level, name string, level code.Level) code.Level {
	longest := 0
	for pattern, written := range levels {
		set, ok := code.ParseLevel(written)
		switch {
		case !ok || !code.Fits(pattern, name):
		case strings.EqualFold(pattern, name):
			return set
		case len(pattern) > longest:
			level, longest = set, len(pattern)
		case len(pattern) == longest:
			level = code.Stricter(level, set)
		}
	}
	return level
}

func (p *policy) exceptable(name string) bool {
	return slices.ContainsFunc(p.Exceptions.Codes, func(pattern string) bool { return code.Fits(pattern, name) })
}

func (p *policy) protects(branch string) bool { return anyFits(p.ProtectedBranches, branch) }

// blocks asks each list by itself, so that a project's "!" cannot undo the user's entry.
func (p *policy) blocks(path string) bool {
	return p.lists(p.BlockedFiles, path) && !p.isPublicByDefault(path) || p.lists(p.project.BlockedFiles, path)
}

// isPublicByDefault is true for a certificate or a public key that only the default list's "*.pem" blocks.
func (p *policy) isPublicByDefault(path string) bool {
	if filepath.Ext(path) != ".pem" || !slices.Equal(p.BlockedFiles, settings.Defaults().BlockedFiles) {
		return false
	}
	content, _ := readFile(path)
	return !strings.Contains(content, "PRIVATE KEY") && (strings.Contains(content, "BEGIN CERTIFICATE") || strings.Contains(content, "PUBLIC KEY"))
}

func fits(pattern, name string) bool {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == name
	}
	ok, _ := doublestar.Match(pattern, name)
	return ok
}

func anyFits(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return fits(pattern, name) })
}

// lists is listed below the project that path is in, so that "tmp/" does not fit all of a project kept in /tmp.
func (p *policy) lists(patterns []string, path string) bool {
	root := ""
	if slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Contains(pattern, "/") }) {
		if root = cmp.Or(repositoryRoot(p.cwd), p.cwd); !within(path, root) {
			root = repositoryRoot(path)
		}
	}
	return listed(patterns, path, root)
}

// listed reads patterns much as .gitignore does: one that does not start with "/" or "~/" fits at any depth below root,
// "!" excepts, and the last that fits decides. Case is ignored, as it is on many disks.
func listed(patterns []string, path, root string) bool {
	below := strings.ToLower(filepath.ToSlash(strings.TrimPrefix(path, root)))
	path = strings.ToLower(filepath.ToSlash(path))
	for _, pattern := range slices.Backward(patterns) {
		pattern, excepts := strings.CutPrefix(pattern, "!")
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		pattern = strings.ToLower(filepath.ToSlash(registry.ExpandHome(strings.TrimPrefix(pattern, "./"))))
		subject := path
		switch {
		case !strings.Contains(pattern, "/"):
			subject = path[strings.LastIndexByte(path, '/')+1:]
		case pattern[0] != '/':
			pattern, subject = "**/"+pattern, below
		}
		if fits(pattern, subject) {
			return !excepts
		}
	}
	return false
}

// firstMatch is the first of expressions that text matches. Bad ones are the config's mistakes, reported there.
func firstMatch(expressions []string, text string) (string, bool) {
	for _, expression := range expressions {
		if matches, _ := regexp.MatchString(expression, text); matches && expression != "" {
			return expression, true
		}
	}
	return "", false
}
