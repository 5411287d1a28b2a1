// Package patch reads the format in which Codex and OpenCode add, change, move and delete files.
package patch

import (
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

const begin = "*** Begin Patch"

// longestPath is the most that a system takes. Each file gets a copy of its folder's path.
const longestPath = 4096

// InCommand finds a patch that a shell command gives to apply_patch, as models also do.
func InCommand(command string) []program.File {
	before, text, found := strings.Cut(command, begin)
	if !found || !strings.Contains(before, "apply_patch") && !strings.Contains(before, "applypatch") {
		return nil
	}
	files := Files(text)
	// Codex itself follows this one way of naming another folder.
	rest, moves := strings.CutPrefix(strings.TrimSpace(before), "cd ")
	if folder, _, _ := strings.Cut(rest, "&&"); moves && len(folder) <= longestPath {
		for i := range files {
			if !filepath.IsAbs(files[i].Path) {
				files[i].Path = filepath.Join(strings.Trim(folder, ` "'`), files[i].Path)
			}
		}
	}
	return files
}

// section is the part of a patch that concerns one file.
type section struct {
	verb, path, movedTo string
	body                []string
}

// Files lists what a patch does to each file. A move removes one file and writes another.
func Files(text string) (files []program.File) {
	for _, s := range sections(text) {
		edits, added := s.changes()
		switch {
		case s.verb == "Add File":
			files = append(files, program.File{Path: s.path, Content: added})
		case s.verb == "Delete File":
			files = append(files, program.File{Path: s.path, Removes: true})
		case s.movedTo != "":
			files = append(files, program.File{Path: s.path, Removes: true}, program.File{Path: s.movedTo, Content: added, Partial: true})
		default:
			files = append(files, program.File{Path: s.path, Content: added, Edits: edits, Partial: edits == nil})
		}
	}
	return files
}

// sections takes an indented header for a header, as Codex may. At worst the guard then judges one file too many.
func sections(text string) (found []section) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		header, marked := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, path, _ := strings.Cut(header, ":")
		switch last := len(found) - 1; {
		case marked && (verb == "Add File" || verb == "Delete File" || verb == "Update File"):
			found = append(found, section{verb: verb, path: strings.TrimSpace(path)})
		case last < 0:
		case marked && verb == "Move to":
			found[last].movedTo = strings.TrimSpace(path)
		default:
			found[last].body = append(found[last].body, line)
		}
	}
	return found
}

// changes has no edits if one of the hunks has no old text by which to place it.
func (s section) changes() (edits []program.Edit, added string) {
	var before, after, plus strings.Builder
	placed := true
	for _, line := range append(s.body, "@@") {
		switch line[0] {
		case '+':
			after.WriteString(line[1:])
			plus.WriteString(line[1:])
		case '-':
			before.WriteString(line[1:])
		case ' ', '\n':
			before.WriteString(strings.TrimPrefix(line, " "))
			after.WriteString(strings.TrimPrefix(line, " "))
		default:
			if before.String() != after.String() {
				edits, placed = append(edits, program.Edit{Old: before.String(), New: after.String()}), placed && before.Len() > 0
			}
			before.Reset()
			after.Reset()
		}
	}
	if !placed {
		edits = nil
	}
	return edits, plus.String()
}
