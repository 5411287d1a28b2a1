// Package files has the few ways in which wakerelay writes to disk.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadText reads a file that a person may have saved with a byte order mark, in UTF-8 or UTF-16.
func ReadText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return DecodeText(data), err
}

// DecodeText drops a byte order mark, and turns text that it marks as UTF-16 into UTF-8. Other bytes stay as they are.
func DecodeText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what cannot be decoded is replaced
	return text
}

// FirstLineNotUTF8 counts from 1, and is 0 for text that is all UTF-8. A NUL counts, since UTF-16 without a mark has them.
func FirstLineNotUTF8(text []byte) int {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return 0
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return number
		}
	}
	return 0
}

// Stamp changes whenever a file is saved, and is empty while the file is missing or empty.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return ""
	}
	return strconv.FormatInt(info.ModTime().UnixNano(), 10) + " " + strconv.FormatInt(info.Size(), 10)
}

// Open opens a private file, making its folders only when they turn out to be missing.
func Open(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|os.O_CREATE, 0o600)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag|os.O_CREATE, 0o600)
}

// Replace gives path new content, whole or not at all, and durably.
func Replace(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SetAside moves a damaged file into dir, and returns its new path.
func SetAside(path, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	kept := filepath.Join(dir, time.Now().UTC().Format("20060102T150405.000000")+"-"+filepath.Base(path))
	return kept, os.Rename(path, kept)
}

// MakePrivateDir makes dir in a shared place such as /tmp, and refuses one that someone else put there.
func MakePrivateDir(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return CheckPrivateDir(dir)
}

// CheckPrivateDir fails unless dir is a folder that only this user can enter.
func CheckPrivateDir(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || !private(info) {
		return fmt.Errorf("%s is not a private folder of this user", dir)
	}
	return nil
}
