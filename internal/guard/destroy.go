package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

func checkDestruction(r *run, _ *step) {
	var places []place
	for _, s := range r.likelySteps {
		for _, harm := range s.Harms {
			if !filepath.IsAbs(harm.Path) {
				continue
			}
			lost := lostFile(harm, r.Cwd)
			// Most harms are to one file, and need no look at the disk.
			if lost == "" && (harm.Kind >= shell.RemovesTree || isGlob(harm.Path) || strings.HasSuffix(harm.Path, shell.Many)) {
				if places == nil {
					places = placesAround(r.Cwd)
				}
				lost = lostFolder(harm, places)
			}
			if lost != "" {
				verb := [...]string{"remove", "overwrite", "remove", "move", "change the owner or permissions of", "let every user write to", "take away the right to read"}[harm.Kind]
				r.found("This would %s %s.", verb, lost)
			}
		}
	}
}

// lostFile describes the disk or the vital file that harm is done to, or is "".
func lostFile(harm shell.Harm, cwd string) string {
	path := filepath.Clean(harm.Path)
	switch {
	case harm.Kind == shell.ChangesAccess || harm.Kind == shell.OpensUp:
	case shell.IsDisk(path):
		return "the device " + path
	case strings.HasPrefix(path, "/dev/") && (harm.Kind == shell.Overwrites || !shell.Known(path)):
	case isVitalFile(path, cwd):
		return "the vital file " + path
	}
	return ""
}

// lostFolder describes the place that harm takes as a whole, or is "".
func lostFolder(harm shell.Harm, places []place) string {
	// Without a final slash a symbolic link is itself the target, except for chmod and chown.
	dir, name := filepath.Split(harm.Path)
	if harm.Kind >= shell.ChangesAccess {
		dir, name = harm.Path, ""
	}
	for _, glob := range slices.Compact([]string{filepath.Join(physical(dir), name), filepath.Clean(harm.Path)}) {
		if filepath.Base(glob) == shell.Many {
			at := slices.IndexFunc(places, func(p place) bool { return p.kind <= otherWorktree && p.path == filepath.Dir(glob) })
			if at >= 0 && harm.Kind <= shell.RemovesTree {
				return "files of every kind in " + places[at].String()
			}
			continue
		}
		recursive := harm.Kind >= shell.RemovesTree || strings.HasSuffix(glob, "/**")
		// Taking all that a folder holds is as bad as taking the folder, so "~/*" is judged as "~" too.
		lost := lostBy(harm, glob, false, recursive, places)
		for sweeps(filepath.Base(glob)) {
			glob = filepath.Dir(glob)
			lost = cmp.Or(lostBy(harm, glob, true, recursive, places), lost)
		}
		if lost != "" {
			return lost
		}
	}
	return ""
}

// lostBy judges harm as done to the folders that fit glob or, with contents, to all that is in them.
func lostBy(harm shell.Harm, glob string, contents, recursive bool, places []place) string {
	if !recursive && !contents {
		return ""
	}
	if extra, ok := placeOnDisk(glob); ok {
		places = append(slices.Clip(places), extra)
	}
	holder := ""
	for _, p := range places {
		reached, itself := reaches(glob, p.path)
		switch {
		case !reached || !matters(harm, p, contents):
		case itself && contents:
			return "everything in " + p.String()
		case itself && !isGlob(glob):
			return p.String()
		case holder == "" && recursive && (!contents || strings.HasSuffix(harm.Path, "/**")):
			holder = glob + ", and with it " + p.String()
		}
	}
	return holder
}

// matters is false where that harm to that place is part of ordinary work.
func matters(harm shell.Harm, p place, contents bool) bool {
	switch {
	case harm.Kind == shell.OpensUp && p.kind == personalFolder:
		return true
	case harm.Kind == shell.ChangesAccess || harm.Kind == shell.OpensUp:
		// People take over /usr/local and the folders of their own services.
		return p.kind <= homeFolder || p.kind == systemFolder && !slices.ContainsFunc(
			[]string{"/usr/local", "/opt", "/srv", "/var/www"}, func(own string) bool { return within(p.path, own) },
		)
	case p.kind == sharedFolder:
		return !contents
	case harm.Kind == shell.Moves && contents && p.kind == projectFolder:
		return shell.Known(harm.To) && !within(physical(harm.To), physical(p.path))
	case harm.Kind == shell.Moves && contents:
		return p.kind != personalFolder
	}
	return true
}
