// Package jsonclip reads one JSON object of any size into bounded memory, by cutting its long values.
// It stops at the closing brace, so it never waits for an input that stays open.
package jsonclip

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// Limit bounds one member of the object, in bytes of JSON.
type Limit struct {
	// String is where each string in the member is cut.
	String int
	// Member is the size past which the whole member becomes null.
	Member int
}

// ErrNotObject is input that does not have the shape of an object.
var ErrNotObject = errors.New("not a JSON object")

const (
	// maxMembers bounds memory for an object with endless members.
	maxMembers = 1000
	// maxDepth is the nesting past which a member becomes null: parsers recurse, and refuse or crash on much more.
	maxDepth = 200
)

// Read returns the object without white space, and the keys of the members that it cut.
// It follows only strings and brackets: whoever parses the result finds other mistakes.
func Read(in *bufio.Reader, limit func(key string) Limit) (object []byte, cut []string, err error) {
	r := reader{in: in, out: make([]byte, 0, 2048)}
	if mark, _ := in.Peek(1); len(mark) == 1 && mark[0] == 0xef {
		_, _ = in.Discard(len("\ufeff"))
	}
	if first, err := r.token(); err != nil || first != '{' {
		return nil, nil, errors.Join(ErrNotObject, err)
	}
	r.out = append(r.out, '{')
	for range maxMembers {
		key, end, err := r.member(limit)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, nil, err
		}
		if r.cut {
			cut = append(cut, key)
		}
		if r.out = append(r.out, end); end == '}' {
			return r.out, cut, nil
		}
	}
	return nil, nil, errors.New("the object has more than 1000 members")
}

type reader struct {
	in  *bufio.Reader
	out []byte
	cut bool
}

// token is the next byte that is not white space.
func (r *reader) token() (byte, error) {
	for {
		c, err := r.in.ReadByte()
		if err != nil || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, err
		}
	}
}

// member copies one key and its value, and returns the comma or brace after it.
func (r *reader) member(limitOf func(string) Limit) (key string, end byte, err error) {
	const maxKey = 256
	first, err := r.token()
	if err != nil || first == '}' {
		r.cut = false
		return "", first, err
	}
	if first != '"' {
		return "", 0, ErrNotObject
	}
	start := len(r.out)
	if err := r.text(maxKey); err != nil {
		return "", 0, err
	}
	key = string(r.out[start+1 : len(r.out)-1])
	r.cut = false
	end, err = r.value(limitOf(key))
	return key, end, err
}

func (r *reader) value(limit Limit) (end byte, err error) {
	start, depth, dropped := len(r.out), 0, false
	for {
		c, err := r.token()
		switch {
		case err != nil:
			return 0, err
		case depth == 0 && (c == ',' || c == '}'):
			if dropped {
				r.out, r.cut = append(r.out[:start], ":null"...), true
			}
			return c, nil
		case c == '"':
			if err := r.text(limit.String); err != nil {
				return 0, err
			}
		case c == '{' || c == '[':
			r.out, depth = append(r.out, c), depth+1
		case c == '}' || c == ']':
			r.out, depth = append(r.out, c), depth-1
		default:
			r.out = append(r.out, c)
		}
		if depth < 0 {
			return 0, ErrNotObject
		}
		if dropped || depth > maxDepth || len(r.out)-start > limit.Member {
			r.out, dropped = r.out[:start], true
		}
	}
}

// text copies a string whose opening quote has been read.
func (r *reader) text(limit int) error {
	r.out = append(r.out, '"')
	start, escaped, long := len(r.out), false, false
	for closed := false; !closed; {
		chunk, err := r.in.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if err != nil {
			escaped = endsEscaped(chunk, escaped)
		} else if closed = !endsEscaped(chunk[:len(chunk)-1], escaped); closed {
			chunk = chunk[:len(chunk)-1]
		} else {
			escaped = false
		}
		room := limit - (len(r.out) - start)
		long = long || len(chunk) > room
		r.out = append(r.out, chunk[:min(len(chunk), room)]...)
	}
	if long {
		r.out, r.cut = append(r.out[:start+wholeLength(r.out[start:])], "…"...), true
	}
	r.out = append(r.out, '"')
	return nil
}

// endsEscaped is true when the byte after chunk follows an odd run of backslashes.
func endsEscaped(chunk []byte, startsEscaped bool) bool {
	run := len(chunk) - len(bytes.TrimRight(chunk, `\`))
	return (run%2 == 1) != (run == len(chunk) && startsEscaped)
}

// wholeLength is how much of a cut string holds only whole characters and escapes.
func wholeLength(text []byte) (whole int) {
	for end := 0; end < len(text) && utf8.FullRune(text[end:]); {
		rest := text[end:]
		_, size := utf8.DecodeRune(rest)
		if bytes.HasPrefix(rest, []byte(`\u`)) {
			size = 6
		} else if rest[0] == '\\' {
			size = 2
		}
		if end += size; end > len(text) {
			break
		}
		// The first half of a surrogate pair counts only with what follows it.
		if size != 6 || rest[2]|0x20 != 'd' || bytes.IndexByte([]byte("89abAB"), rest[3]) < 0 {
			whole = end
		}
	}
	return whole
}
