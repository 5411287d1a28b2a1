package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// place is a folder that must not be lost as a whole.
type place struct {
	path string
	kind placeKind
}

type placeKind int

const (
	rootFolder placeKind = iota
	homeFolder
	projectFolder
	gitFolder
	otherWorktree
	systemFolder
	personalFolder
	// sharedFolder is one such as /tmp, which may be emptied but not removed.
	sharedFolder
)

func (p place) String() string {
	return [...]string{
		"the root folder", "the home folder", "the project", "the repository's history in", "the worktree",
		"the system folder", "the personal folder", "the system folder",
	}[p.kind] + " " + p.path
}

const (
	systemFolders = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /media /mnt /nix /nix/store /opt /opt/homebrew /proc /root /run /sbin /snap /srv /sys " +
		"/usr /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/local /usr/local/bin /usr/local/lib /usr/sbin /usr/share /var /var/lib /var/www " +
		"/Applications /Library /System /Users /Volumes /private /private/etc /private/var /Windows /Windows/System32"
	// Each folder directly in one of these is a system folder too.
	systemParents = "/boot /etc /home /lib /media /mnt /usr /usr/lib /var/lib /System /Users /Volumes"
	sharedFolders = "/tmp /var/tmp /var/log /var/cache"
	// These are below the home folder. The last list counts only where such a folder exists.
	personalFolders = ".ssh .gnupg .aws .kube .config .local .local/share .password-store Desktop Documents Downloads Library Movies Music Pictures Videos"
	codeFolders     = "code Code dev Developer git projects Projects repos src work workspace"

	systemFiles   = "/etc/passwd /etc/shadow /etc/group /etc/sudoers /etc/fstab /boot/vmlinuz* /bin/*sh /usr/bin/*sh"
	personalFiles = ".ssh/id_* .ssh/authorized_keys .ssh/config .aws/credentials .bashrc .bash_profile .zshrc .profile"
)

// placesAround lists what must not be lost by an agent that works in cwd, the weightiest first.
func placesAround(cwd string) []place {
	places := []place{{"/", rootFolder}}
	add := func(kind placeKind, path string) {
		places = append(places, place{path, kind})
		if real := physical(path); real != path {
			places = append(places, place{real, kind})
		}
	}
	home := shell.Home()
	add(homeFolder, home)
	if project := projectOf(cwd, home); project != "" {
		add(projectFolder, project)
	}
	if root := repositoryRoot(cwd); root != "" {
		add(gitFolder, root+"/.git")
		common := physical(git.CommonDir(root))
		for _, part := range [...]string{"", "objects", "objects/pack", "refs", "refs/heads", "worktrees"} {
			places = append(places, place{filepath.Join(common, part), gitFolder})
		}
		for _, worktree := range git.Worktrees(root) {
			if worktree != physical(root) {
				add(otherWorktree, worktree)
			}
		}
	}
	for path := range strings.FieldsSeq(systemFolders) {
		places = append(places, place{path, systemFolder})
	}
	for path := range strings.FieldsSeq(sharedFolders) {
		places = append(places, place{path, sharedFolder})
	}
	for name := range strings.FieldsSeq(personalFolders) {
		places = append(places, place{home + "/" + name, personalFolder})
	}
	return places
}

// projectOf is the repository that cwd is in. Without one it is cwd, or the folder above a build or scratch folder.
func projectOf(cwd, home string) string {
	if root := repositoryRoot(cwd); root != "" && root != home {
		return root
	}
	for isScratch(filepath.Base(cwd)) {
		cwd = filepath.Dir(cwd)
	}
	if !filepath.IsAbs(cwd) {
		return ""
	}
	return cwd
}

// placeOnDisk is the place that path is because of where it lies, if it is a folder that exists.
func placeOnDisk(path string) (place, bool) {
	parent, name := filepath.Dir(path), filepath.Base(path)
	switch {
	case hasWord(systemParents, parent):
		return place{path, systemFolder}, isFolder(path)
	case parent == shell.Home() && hasWord(codeFolders, name):
		return place{path, personalFolder}, isFolder(path)
	}
	return place{}, false
}

// isVitalFile is true for a file that exists, and without which the system, a log-in or a repository stops working.
func isVitalFile(path, cwd string) bool {
	fitsOne := func(list, name string) bool {
		for pattern := range strings.FieldsSeq(list) {
			if fits(pattern, name) {
				return true
			}
		}
		return false
	}
	inHome, isPersonal := strings.CutPrefix(path, shell.Home()+"/")
	root, inGit, isGit := strings.Cut(path, "/.git/")
	switch {
	case filepath.Base(path) == ".git":
		return within(cwd, filepath.Dir(path)) && exists(path) && !isFolder(path) // a worktree's link to its repository
	case isGit:
		return within(cwd, root) && fitsOne("HEAD config packed-refs objects/pack/*pack", inGit)
	case isPersonal && fitsOne(personalFiles, inHome) && !strings.HasSuffix(path, ".pub"), fitsOne(systemFiles, path):
		matches, _ := filepath.Glob(path)
		return len(matches) > 0
	}
	return filepath.Dir(path) == "/dev"
}

// isScratch is true for the name of a file or folder that tools make, and can make again.
func isScratch(name string) bool {
	const (
		names = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .venv venv .cache .gradle .next .nuxt .turbo .parcel-cache " +
			"build _build dist out target obj coverage htmlcov .coverage tmp temp .tmp scratch .DS_Store nohup.out a.out"
		extensions = ".o .a .so .pyc .class .log .tmp .swp .orig .rej .egg-info .tsbuildinfo .prof"
	)
	return hasWord(names, name) || hasWord(extensions, filepath.Ext(name))
}

func hasWord(list, word string) bool {
	for each := range strings.FieldsSeq(list) {
		if each == word {
			return true
		}
	}
	return false
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// physical follows the symbolic links in as much of path as exists.
func physical(path string) string {
	const deepest = 64
	rest := ""
	for range deepest {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(real, rest)
		}
		at := strings.LastIndexByte(path, '/')
		if at <= 0 {
			break
		}
		path, rest = path[:at], path[at:]+rest
	}
	return filepath.Clean(path + rest)
}

// reaches says whether glob names path or a folder above it, and whether it names path itself.
// As in the shell, only a dot fits the dot that starts a name.
func reaches(glob, path string) (reached, itself bool) {
	glob, path = strings.TrimPrefix(glob, "/"), strings.TrimPrefix(path, "/")
	for glob != "" {
		var pattern, name string
		pattern, glob, _ = strings.Cut(glob, "/")
		name, path, _ = strings.Cut(path, "/")
		if pattern != name && (name == "" || name[0] == '.' && pattern[0] != '.' || !isGlob(pattern) || !fits(pattern, name)) {
			return false, false
		}
	}
	return true, path == ""
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// sweeps is true for a glob such as "*" or "[a-z]*", which takes a folder's entries whatever they are.
func sweeps(glob string) bool {
	fitsAll := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !fits(glob, name) })
	}
	return isGlob(glob) && fitsAll("app.py", "main.go", "tsconfig.json")
}
