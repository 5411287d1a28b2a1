// Package logfile is the size-capped log that hooks and the relay share.
package logfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const (
	// maxSize is when the log moves to <name>.1, replacing the one before.
	maxSize  = 512 << 10
	maxEntry = 4 << 10
)

// Log appends to Path, naming Source in each entry.
type Log struct {
	Path   string
	Source string
}

// Printf writes one line. When the log cannot be written, it goes to stderr.
func (l Log) Printf(format string, args ...any) {
	text := plain.Clip(plain.Line(fmt.Sprintf(format, args...)), maxEntry)
	entry := fmt.Sprintf("%s %s[%d] %s\n", time.Now().UTC().Format(time.RFC3339), l.Source, os.Getpid(), text)
	if l.append(entry) != nil {
		fmt.Fprint(os.Stderr, entry)
	}
}

// KeepCrash has the runtime's last words written to the log, for a process whose stderr nobody reads.
func (l Log) KeepCrash() {
	if runtime.GOOS == "windows" {
		return // An open log could not be moved when it is full.
	}
	if file, err := files.Open(l.Path, os.O_WRONLY|os.O_APPEND); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		_ = file.Close()
	}
}

// Last is the newest entry, or "".
func (l Log) Last() string {
	data, _ := os.ReadFile(l.Path)
	text := strings.TrimSpace(string(data))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (l Log) append(entry string) error {
	if info, err := os.Stat(l.Path); err == nil && info.Size() >= maxSize {
		// Another process may just have moved it.
		if err := os.Rename(l.Path, l.Path+".1"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	file, err := files.Open(l.Path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(entry)
	return err
}
