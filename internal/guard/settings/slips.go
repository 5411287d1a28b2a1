package settings

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// List is one of the guard's lists of names or globs. An entry that is written wrongly would protect nothing,
// and nobody would notice. So each list knows the common slips, and what was meant by them.
type List struct {
	// Key is the list's place below [guard].
	Key     string
	Entries *[]string
	meaning func(entry string) []string
}

// Meant is what a slip in entry stands for, or nil if entry means what it says.
func (l List) Meant(entry string) []string {
	if isPlain(entry) {
		return nil
	}
	meant := l.meaning(entry)
	if len(meant) == 1 && meant[0] == entry {
		return nil
	}
	return meant
}

// isPlain is true of the default entries and their like, which every hook would otherwise search for slips.
func isPlain(entry string) bool {
	inBraces := false
	for _, r := range entry {
		switch {
		case r == '{' || r == '}':
			inBraces = r == '{'
		case r == ',' && inBraces, strings.ContainsRune("._*-!", r), unicode.IsLower(r), unicode.IsDigit(r):
		default:
			return false
		}
	}
	return true
}

// Mend adds what was meant after each entry with a slip. The entry stays, in case it was no slip.
func Mend(lists []List) {
	for _, list := range lists {
		for at, entry := range slices.Backward(*list.Entries) {
			if meant := list.Meant(entry); meant != nil {
				*list.Entries = slices.Insert(*list.Entries, at+1, meant...)
			}
		}
	}
}

// Lists are those of the user's settings, their rules' included.
func (g *Guard) Lists() []List {
	return append(
		ruleLists(g.Rules),
		List{"protected_branches", &g.ProtectedBranches, branchesMeant},
		List{"blocked_files", &g.BlockedFiles, pathsMeant},
		List{"allowed_remotes", &g.AllowedRemotes, namesMeant},
		List{"secrets.allow_paths", &g.Secrets.AllowPaths, pathsMeant},
		List{"commit.types", &g.Commit.Types, typesMeant},
	)
}

// Lists are those of a project's settings, their rules' included.
func (p *Project) Lists() []List {
	return append(
		ruleLists(p.Rules),
		List{"protected_branches", &p.ProtectedBranches, branchesMeant},
		List{"blocked_files", &p.BlockedFiles, pathsMeant},
	)
}

func ruleLists(rules []Rule) []List {
	var lists []List
	for i := range rules {
		lists = append(lists, rules[i].When.lists("rules."+strconv.Itoa(i)+".when")...)
	}
	return lists
}

func (p *Predicate) lists(key string) []List {
	lists := []List{
		{key + ".tool", &p.Tool, namesMeant},
		{key + ".extension", &p.Extension, namesMeant},
		{key + ".command", &p.Command, commandsMeant},
		{key + ".path", &p.Path, pathsMeant},
	}
	for i := range p.And {
		lists = append(lists, p.And[i].lists(key+".and."+strconv.Itoa(i))...)
	}
	for i := range p.Or {
		lists = append(lists, p.Or[i].lists(key+".or."+strconv.Itoa(i))...)
	}
	if p.Not != nil {
		lists = append(lists, p.Not.lists(key+".not")...)
	}
	return lists
}

// split parts entry at the separators that are not inside a glob's braces or brackets, and gives each part to mend.
func split(entry, separators string, mend func(string) string) []string {
	var parts []string
	depth, start := 0, 0
	for at, r := range entry + separators[:1] {
		switch {
		case r == '{' || r == '[':
			depth++
		case r == '}' || r == ']':
			depth--
		case depth <= 0 && strings.ContainsRune(separators, r):
			if part := strings.TrimSpace(entry[start:at]); part != "" {
				parts = append(parts, mend(part))
			}
			start = at + 1
		}
	}
	return parts
}

// asGlob reads the plainest regular expressions, such as `^release/.*$` and `\.pem$`.
func asGlob(name string) string {
	if !strings.HasPrefix(name, "^") && !strings.HasSuffix(name, "$") && !strings.Contains(name, `\.`) {
		return name
	}
	if strings.HasPrefix(name, `\.`) {
		name = "*" + name
	}
	return strings.NewReplacer(`\.`, ".", ".*", "*", ".+", "*").Replace(strings.Trim(name, "^$"))
}

// asAlternatives reads "(a|b)" as the glob "{a,b}".
func asAlternatives(entry string) string {
	if before, rest, _ := strings.Cut(entry, "("); strings.Contains(rest, "|") && strings.Contains(rest, ")") {
		inner, after, _ := strings.Cut(rest, ")")
		return before + "{" + strings.ReplaceAll(inner, "|", ",") + "}" + after
	}
	return entry
}

func namesMeant(entry string) []string { return split(asAlternatives(entry), ",;| ", asGlob) }

func typesMeant(entry string) []string {
	return split(entry, ",;| ", func(name string) string { return strings.TrimSuffix(name, ":") })
}

func branchesMeant(entry string) []string {
	return split(asAlternatives(entry), ",;| ", func(name string) string {
		name = strings.Replace(asGlob(name), "/.*", "/*", 1)
		for _, prefix := range [...]string{"/", "refs/", "heads/", "remotes/", "origin/"} {
			name = strings.TrimPrefix(name, prefix)
		}
		if lower := strings.ToLower(name); lower == "main" || lower == "master" || lower == "develop" {
			return lower
		}
		if strings.HasSuffix(name, "/") {
			name += "**"
		}
		return name
	})
}

func pathsMeant(entry string) []string {
	// A name may have a space in it, but rarely one before a dot or a star.
	entry = strings.NewReplacer(" .", ",.", " *", ",*").Replace(asAlternatives(entry))
	return split(entry, ",;|", func(name string) string {
		name = strings.NewReplacer("$HOME/", "~/", "${HOME}/", "~/").Replace(asGlob(name))
		if !strings.ContainsAny(name, "/[{") {
			name = strings.ReplaceAll(name, `\`, "/")
		}
		return name
	})
}

func commandsMeant(entry string) []string {
	return split(strings.ReplaceAll(entry, ", ", "\n"), "\n", func(command string) string {
		// A command is known by its program's name, without a folder.
		program, _, _ := strings.Cut(command, " ")
		return path.Base(program) + command[len(program):]
	})
}
