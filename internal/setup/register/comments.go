package register

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"
)

const whiteSpace = " \t\r\n"

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\n]*|(?s:/\*.*?\*/)`)

// withoutComments keeps every line where it is, so that an error names the right one.
func withoutComments(text []byte) []byte {
	return stringOrComment.ReplaceAllFunc(text, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return append([]byte(" "), bytes.Repeat([]byte("\n"), bytes.Count(found, []byte("\n")))...)
	})
}

// splitComments cuts what lies between two values after its last comment.
func splitComments(extra hujson.Extra) (comments, space hujson.Extra) {
	end := len(bytes.TrimRight(extra, whiteSpace))
	return extra[:end:end], extra[end:]
}

// joinComments undoes splitComments. It ends the line of a comment that would otherwise swallow what follows.
func joinComments(comments, rest hujson.Extra) hujson.Extra {
	lastLine := comments[bytes.LastIndexByte(comments, '\n')+1:]
	if bytes.Contains(lastLine, []byte("//")) && !bytes.HasPrefix(bytes.TrimLeft(rest, " \t\r"), []byte("\n")) {
		return slices.Concat(comments, hujson.Extra("\n"), rest)
	}
	return slices.Concat(comments, rest)
}

// keepComments moves the comments beside a value that is dropped to the place that follows it.
func keepComments(from hujson.Extra, to *hujson.Extra) {
	if comments, _ := splitComments(from); len(comments) > 0 {
		*to = joinComments(comments, *to)
	}
}

// keepInnerComments does the same for the comments within a value that is dropped, and after it.
func keepInnerComments(dropped hujson.Value, to *hujson.Extra) {
	dropped.BeforeExtra = nil
	for _, found := range slices.Backward(stringOrComment.FindAll(dropped.Pack(), -1)) {
		if found[0] != '"' {
			keepComments(slices.Concat([]byte(" "), found), to)
		}
	}
}
