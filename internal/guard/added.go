package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

func checkAdded(r *run, s *step) {
	add := s.git
	if add.Has("dry-run", "update") {
		return
	}
	pathspecs := add.Operands
	if len(pathspecs) == 0 && add.Has("all") {
		pathspecs = []string{":/"}
	}
	sweeps := false
	for _, pathspec := range pathspecs {
		path := shell.Resolve(add.Repo.Dir, pathspec)
		info, err := os.Stat(path)
		switch {
		case strings.HasPrefix(pathspec, ":"):
			sweeps = sweeps || pathspec != ":/" || r.mayHoldBlocked(s, repositoryRoot(add.Repo.Dir))
		case err == nil && info.IsDir():
			sweeps = sweeps || r.mayHoldBlocked(s, path)
		case r.blocks(path):
			r.found("%s is a blocked file.", pathspec)
		case strings.ContainsAny(pathspec, "*?["), err != nil && len(r.blockedWritten(s)) > 0:
			sweeps = true
		}
	}
	if !sweeps {
		return
	}
	paths, err := r.sweptUp(s, pathspecs)
	if err != nil {
		r.skipped(err)
	}
	for _, path := range paths {
		if relative, err := filepath.Rel(add.Repo.Dir, path); err == nil {
			path = relative
		}
		r.found("This would add %s, which is a blocked file.", path)
	}
}

// repositoryRoot is "" outside a repository.
func repositoryRoot(dir string) string {
	for !exists(filepath.Join(dir, ".git")) {
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// mayHoldBlocked spares a small folder the git process; a large one is left to git, which knows what to skip.
func (r *run) mayHoldBlocked(s *step, dir string) bool {
	budget := 200
	may := len(r.blockedWritten(s)) > 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		budget--
		may = may || err != nil || budget < 0 || r.blocks(path)
		switch {
		case may:
			return filepath.SkipAll
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		}
		return nil
	})
	return may
}

// blockedWritten lists the blocked files that the call writes before s.
func (r *run) blockedWritten(s *step) []string {
	var paths []string
	for _, before := range s.earlier {
		for _, f := range before.files {
			if !f.Removes && r.blocks(f.Path) {
				paths = append(paths, f.Path)
			}
		}
	}
	return paths
}

// sweptUp lists the new blocked files that pathspecs cover.
func (r *run) sweptUp(s *step, pathspecs []string) ([]string, error) {
	ctx, cancel := r.limited()
	defer cancel()
	repo, forced := s.git.Repo, s.git.Has("force")
	var paths []string
	// A repository that the call itself makes cannot be asked.
	isNew := repositoryRoot(repo.Dir) == "" && slices.ContainsFunc(s.earlier, func(before *step) bool { return before.runs("git init") })
	if shell.Known(repo.Dir) && !exists(repo.Dir) {
		return slices.DeleteFunc(r.blockedWritten(s), func(path string) bool {
			return !isNew || !covers(repo.Dir, pathspecs, path) || s.setAside(path, forced)
		}), nil
	}
	if isNew {
		temporary, err := os.MkdirTemp("", "wakerelay-guard")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(temporary)
		if repo, err = repo.Imagine(ctx, temporary); err != nil {
			return nil, err
		}
	}
	names, err := repo.Untracked(ctx, pathspecs, forced)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if path := filepath.Join(repo.Dir, name); r.blocks(path) {
			paths = append(paths, path)
		}
	}
	for _, path := range r.blockedWritten(s) {
		if exists(path) || !covers(repo.Dir, pathspecs, path) {
			continue
		}
		if ignored, err := repo.Ignores(ctx, path); err == nil && (forced || !ignored) {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return s.setAside(path, forced) }), nil
}

func covers(dir string, pathspecs []string, path string) bool {
	return slices.ContainsFunc(pathspecs, func(pathspec string) bool {
		return pathspec == ":/" || within(path, shell.Resolve(dir, pathspec))
	})
}

// setAside is true when the call removes or ignores path before s, as in `echo .env >> .gitignore && git add .`.
func (s *step) setAside(path string, forced bool) bool {
	removed, ignored := false, false
	for _, before := range s.earlier {
		for _, f := range before.files {
			switch {
			case within(path, f.Path):
				removed = f.Removes
			case filepath.Base(f.Path) == ".gitignore" && within(path, filepath.Dir(f.Path)):
				ignored = ignored || listed(strings.Fields(f.Content), path[len(filepath.Dir(f.Path)):], "")
			}
		}
	}
	return removed || ignored && !forced
}
