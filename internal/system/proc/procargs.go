package proc

import (
	"encoding/binary"
	"path"
	"strings"
)

// parseProcargs reads macOS's kern.procargs2: the count of arguments, the program's path, padding, the arguments, the environment.
func parseProcargs(data []byte) (args, environment []string) {
	const countSize = 4
	if len(data) < countSize {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	words := strings.SplitN(strings.TrimLeft(rest, "\x00"), "\x00", int(binary.NativeEndian.Uint32(data))+1)
	return words[:len(words)-1], splitNul(words[len(words)-1])
}

// calledAs is the name under which a process was started, which is how Linux names it. macOS names it after
// the real file behind any link, and that may be a version number. A login shell has a dash in front.
func calledAs(args []string, file string) string {
	if len(args) == 0 || args[0] == "" {
		return file
	}
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(args[0]), "-"), ".exe")
}

func splitNul(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
