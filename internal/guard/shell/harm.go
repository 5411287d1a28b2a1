package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Harm is something that a command does to a file or folder and that is hard to undo.
type Harm struct {
	Kind HarmKind
	// Path may be a glob, in which a last "**" means all that is below. It is not cleaned,
	// since a final slash decides whether a symbolic link is followed.
	Path string
	// To is where a move leads.
	To string
}

// HarmKind says what happens to the path.
type HarmKind int

// The kinds of harm.
const (
	// RemovesFile and Overwrites leave a folder alone.
	RemovesFile HarmKind = iota
	Overwrites
	RemovesTree
	Moves
	// ChangesAccess gives a whole tree other owners or permissions.
	ChangesAccess
	// OpensUp lets every user write to a whole tree.
	OpensUp
	// LocksOut takes away the owner's right to read.
	LocksOut
)

func (c *Command) harm(kind HarmKind, names ...string) {
	for _, name := range names {
		if name == "" {
			continue
		}
		if !path.IsAbs(name) && !strings.HasPrefix(name, Unknown) {
			name = cmp.Or(c.Dir, Unknown) + "/" + name
		}
		c.Harms = append(c.Harms, Harm{Kind: kind, Path: name})
	}
}

// noteHarms records what the programs that remove, overwrite or move things would do.
func (c *Command) noteHarms() {
	name, _, _ := strings.Cut(c.Name, ".") // mkfs.ext4
	switch name {
	case "rm", "grm", "unlink", "srm":
		options := ParseOptions(c.Args, "r,recursive R,recursive")
		if options.Has("recursive") {
			c.harm(RemovesTree, options.Operands...)
		} else {
			c.harm(RemovesFile, options.Operands...)
		}
	case "rimraf", "trash", "trash-put", "del-cli":
		c.harm(RemovesTree, ParseOptions(c.Args, "").Operands...)
	case "gio":
		if first(c.Args) == "trash" {
			c.harm(RemovesTree, ParseOptions(c.Args[1:], "").Operands...)
		}
	case "tar":
		if options := ParseOptions(c.Args, "f,file= C,directory= exclude="); options.Has("remove-files") && !options.Has("directory") {
			c.harm(RemovesTree, options.Operands...)
		}
	case "mv":
		sources, to := copyOperands(c.Args)
		c.harm(Moves, sources...)
		for i := range c.Harms {
			c.Harms[i].To = Resolve(c.Dir, to)
		}
		fallthrough
	case "cp", "install":
		// Only one file can be overwritten, so a glob here stands for folders.
		if _, to := copyOperands(c.Args); !strings.Contains(to, "*") && !ParseOptions(c.Args, "n,no-clobber").Has("no-clobber") {
			c.harm(Overwrites, to)
		}
	case "rsync":
		c.noteRsync()
	case "shred", "truncate":
		c.harm(Overwrites, ParseOptions(c.Args, "n,iterations= s,size= r,reference= random-source=").Operands...)
	case "tee":
		if options := ParseOptions(c.Args, "a,append"); !options.Has("append") || slices.ContainsFunc(options.Operands, IsDisk) {
			c.harm(Overwrites, options.Operands...)
		}
	case "dd":
		for _, arg := range c.Args {
			if to, ok := strings.CutPrefix(arg, "of="); ok {
				c.harm(Overwrites, to)
			}
		}
	case "chmod", "chown", "chgrp":
		c.noteAccess()
	default:
		if erasesDisk(name, c.Args) {
			c.noteDisks()
		}
	}
}

func (c *Command) noteDisks() {
	for _, name := range ParseOptions(c.Args, "").Operands {
		if c.Name == "diskutil" && strings.HasPrefix(name, "disk") {
			name = "/dev/" + name
		}
		c.harm(Overwrites, name)
	}
}

// followLinks leads a command's harms through the links that the script has made, which are not on disk yet.
func (w *walker) followLinks(command *Command) {
	if command.Name == "ln" && len(command.Changes) == 1 && len(w.links) < 64 {
		if w.links == nil {
			w.links = map[string]string{}
		}
		targets, _ := copyOperands(command.Args)
		link := command.Changes[0].Path
		w.links[link] = Resolve(path.Dir(link), targets[0])
	}
	for link, target := range w.links {
		for i, harm := range command.Harms {
			if rest, ok := strings.CutPrefix(strings.ReplaceAll(harm.Path, "/./", "/"), link+"/"); ok {
				command.Harms[i].Path = target + "/" + rest
			}
		}
	}
}

// copyOperands reads the arguments of cp, mv, ln and install.
func copyOperands(args []string) (sources []string, to string) {
	options := ParseOptions(args, "S,suffix= t,target-directory= m,mode= o,owner= g,group=")
	names := options.Operands
	switch {
	case options.Has("target-directory"):
		return names, options.Value("target-directory") + "/"
	case len(names) < 2:
		return nil, ""
	}
	return names[:len(names)-1], names[len(names)-1]
}

func (c *Command) noteRsync() {
	options := ParseOptions(c.Args, "n,dry-run e,rsh= f,filter= exclude= include= exclude-from= include-from= files-from= "+
		"link-dest= backup-dir= log-file= chmod= chown= bwlimit= timeout= port= rsync-path=")
	names := options.Operands
	if options.Has("dry-run", "list-only") || len(names) < 2 {
		return
	}
	deletes := options.Has("del", "delete", "delete-before", "delete-during", "delete-delay", "delete-after", "delete-excluded")
	to := names[len(names)-1]
	for _, source := range names[:len(names)-1] {
		if options.Has("remove-source-files") && !options.Has("include", "files-from") && !strings.Contains(source, ":") {
			c.harm(RemovesTree, source+"/**")
		}
		switch base := path.Base(source); {
		case !deletes || to == "" || strings.Contains(to, ":") || strings.Contains(base, "*"):
		case strings.HasSuffix(source, "/") || base == "." || base == "..":
			c.harm(RemovesTree, to+"/**")
		default:
			c.harm(RemovesTree, to+"/"+base+"/**")
		}
	}
}

func (c *Command) noteAccess() {
	var words []string
	recursive := false
	for _, arg := range c.Args {
		switch {
		case arg == "--recursive" || strings.HasPrefix(arg, "-") && strings.Contains(arg, "R"):
			recursive = true
		case !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--reference") || strings.Trim(arg, "rwx") == "-":
			words = append(words, arg) // a mode such as -rwx looks like an option
		}
	}
	for _, name := range words[min(1, len(words)):] {
		switch mode := words[0]; {
		case c.Name == "chmod" && dropsRead(mode):
			c.harm(LocksOut, name)
		case !recursive && !strings.HasSuffix(name, "/**") && name != Unknown: // find may give it a whole tree
		case c.Name == "chmod" && (strings.HasSuffix(mode, "777") || strings.HasSuffix(mode, "666") || mode == "a+rwx" || mode == "a+w" || mode == "o+w"):
			c.harm(OpensUp, name)
		default:
			c.harm(ChangesAccess, name)
		}
	}
}

func dropsRead(mode string) bool {
	if mode != "" && strings.Trim(mode, "01234567") == "" {
		return len(mode) < 3 || mode[len(mode)-3] < '4'
	}
	at := strings.IndexAny(mode, "+-=")
	if at < 0 || strings.Contains(mode, ",") || at > 0 && !strings.ContainsAny(mode[:at], "ua") {
		return false
	}
	return mode[at] == '-' && strings.Contains(mode, "r") || mode[at:] == "="
}

// erasesDisk is true for a call of a disk tool that writes to the device that it is given.
func erasesDisk(name string, args []string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, strings.ToLower(arg)) })
	}
	switch name {
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "newfs_apfs", "newfs_hfs", "blkdiscard", "pvcreate", "wipe":
		return true
	case "wipefs":
		options := ParseOptions(args, "a,all o,offset= n,no-act")
		return options.Has("all", "offset") && !options.Has("no-act")
	case "fdisk", "sfdisk", "gdisk":
		return !has("-l", "--list", "-d", "--dump", "-j", "--json", "-s", "-n", "--no-act", "-v", "--verify")
	case "sgdisk":
		return ParseOptions(args, "Z,zap-all z,zap o,clear d,delete=").Has("zap-all", "zap", "clear", "delete")
	case "parted":
		return has("mklabel", "mktable", "rm")
	case "cryptsetup", "nvme":
		return has("luksformat", "lukserase", "erase", "format", "sanitize")
	case "diskutil":
		return has("erasedisk", "erasevolume", "zerodisk", "randomdisk", "secureerase", "partitiondisk", "reformat")
	case "badblocks":
		return ParseOptions(args, "").Has("w")
	}
	return false
}

// IsDisk is true for a device that holds data: a disk, a partition or the memory.
func IsDisk(file string) bool {
	name, isDevice := strings.CutPrefix(file, "/dev/")
	return isDevice && slices.ContainsFunc(
		[]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md", "dm-", "vg", "root", "mem", "kmem"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) },
	)
}
