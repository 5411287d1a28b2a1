package transcript

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
)

// MaxText is where a response is cut.
const MaxText = 1 << 20

// window is how the file is read: a small first step, since most turns are short, then larger ones.
// A line that does not fit the largest is streamed, with its long values cut.
type window struct{ first, largest int }

var defaultWindow = window{first: 16 << 10, largest: 256 << 10}

// Backward yields the lines in the last reach bytes of a file with their offsets, the last line first.
// Each line is valid only until the next. A file that is missing or unreadable has no lines.
//
// A line of more than 256 KiB is cut to fit in memory: the strings under textKeys at MaxText, and all others much shorter.
func Backward(path string, reach int64, textKeys ...string) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		// Taking the size first also keeps Open from blocking on a pipe.
		size := Size(path)
		if size == 0 {
			return
		}
		if file, err := os.Open(path); err == nil {
			defer file.Close()
			defaultWindow.lines(file, max(size-reach, 0), size, textKeys...)(yield)
		}
	}
}

// lines yields the lines between floor and size with their offsets, last first.
// Each is valid only until the next.
func (w window) lines(file io.ReaderAt, floor, size int64, textKeys ...string) iter.Seq2[int64, []byte] {
	recordLimit := func(key string) jsonclip.Limit {
		if slices.Contains(textKeys, key) {
			return jsonclip.Limit{String: MaxText, Member: 3 * MaxText}
		}
		return jsonclip.Limit{String: 256, Member: 16 << 10}
	}
	return func(yield func(int64, []byte) bool) {
		buffer := make([]byte, w.first)
		for end := size; end > floor; {
			start := max(end-int64(len(buffer)), floor)
			chunk := buffer[:end-start]
			if _, err := file.ReadAt(chunk, start); err != nil {
				return
			}
			whole := len(chunk)
			for at := bytes.LastIndexByte(chunk, '\n'); at >= 0; at = bytes.LastIndexByte(chunk, '\n') {
				if at+1 < len(chunk) && !yield(start+int64(at)+1, chunk[at+1:]) {
					return
				}
				chunk = chunk[:at]
			}
			end = start + int64(len(chunk))
			switch {
			case start == 0:
				yield(0, bytes.TrimPrefix(chunk, []byte("\ufeff")))
				return
			case start == floor:
				return
			case len(buffer) < w.largest:
				buffer = make([]byte, min(4*len(buffer), w.largest))
			case len(chunk) == whole:
				begins := lineStart(file, floor, start, buffer)
				if begins == floor && floor > 0 {
					return // only the line's end is within reach
				}
				record, _, err := jsonclip.Read(bufio.NewReaderSize(io.NewSectionReader(file, begins, end-begins), 64<<10), recordLimit)
				if err == nil && !yield(begins, record) {
					return
				}
				end = begins
			}
		}
	}
}

// lineStart finds where the line that runs through offset begins.
func lineStart(file io.ReaderAt, floor, offset int64, buffer []byte) int64 {
	for offset > floor {
		start := max(offset-int64(len(buffer)), floor)
		n, _ := file.ReadAt(buffer[:offset-start], start)
		// IndexByte is vectorised, and LastIndexByte is not.
		if bytes.IndexByte(buffer[:n], '\n') >= 0 {
			return start + int64(bytes.LastIndexByte(buffer[:n], '\n')) + 1
		}
		offset = start
	}
	return floor
}
