package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const maxReason = 200

// applyExceptions turns denials into warnings when every one has a valid token, so that a call that stays denied costs none.
func applyExceptions(report *Report, call *inspection, book ledger, spend bool) {
	reasons, complete := map[string]string{}, true
	for i := range report.Findings {
		finding := &report.Findings[i]
		if finding.Level != code.Deny {
			continue
		}
		reason, offered := call.token(finding.Code)
		switch exceptable := call.exceptable(finding.Code); {
		case !exceptable && !offered:
		case !exceptable:
			finding.Hint += " The configuration allows no exception for this code."
		case !offered:
			finding.Hint += " If it has to be done, say why in a comment: # EXC:" + finding.Code + ":reason"
		case utf8.RuneCountInString(reason) < max(call.Exceptions.MinReason, 1):
			finding.Hint += fmt.Sprintf(" The exception needs a reason of at least %d characters.", call.Exceptions.MinReason)
		default:
			reasons[finding.Code] = plain.Clip(plain.Line(safe(reason)), maxReason)
			continue
		}
		complete = false
	}
	if !complete {
		return
	}
	err := book.take(call.ctx, call.SessionID, reasons, spend)
	for i := range report.Findings {
		switch finding := &report.Findings[i]; {
		case finding.Level != code.Deny:
		case err != nil:
			finding.Hint += " The exception was refused: " + safe(err.Error()) + "."
		default:
			finding.Level, finding.Exception, finding.Hint = code.Warn, reasons[finding.Code], ""
		}
	}
}

// token finds the reason of `# EXC:CODE:reason`: in a real comment of a command, or in a comment that a call adds to a file.
func (c *inspection) token(name string) (reason string, found bool) {
	comments := c.script.Comments
	if written := c.steps[0].files; c.Kind != program.CallCommand && len(written) > 0 {
		before, _ := readFile(written[0].Path)
		for line := range strings.Lines(c.text) {
			lead, _, ok := strings.Cut(line, "EXC:")
			isComment := func(mark string) bool { return strings.HasSuffix(strings.TrimSpace(lead), mark) }
			if comment := strings.TrimSpace(line[len(lead):]); ok && slices.ContainsFunc([]string{"#", "//", "--"}, isComment) && !strings.Contains(before, comment) {
				comments = append(comments, strings.TrimSuffix(comment, "-->"))
			}
		}
	}
	for _, comment := range comments {
		rest, isToken := strings.CutPrefix(strings.TrimSpace(comment), "EXC:")
		if written, reason, _ := strings.Cut(rest, ":"); isToken && strings.EqualFold(written, name) {
			return strings.TrimSpace(reason), true
		}
	}
	return "", false
}

// ledger counts the exceptions of the last day, over all sessions.
type ledger struct {
	dirs   paths.Dirs
	limits settings.Exceptions
	now    time.Time
}

const ledgerVersion = 1

type ledgerFile struct {
	Version int       `json:"version"`
	Granted []granted `json:"granted"`
}

// granted is one call that was let through.
type granted struct {
	At        time.Time         `json:"at"`
	SessionID string            `json:"session_id"`
	Reasons   map[string]string `json:"reasons"`
}

func (l ledger) path() string { return filepath.Join(l.dirs.State, "guard-exceptions.json") }

// take grants one exception, or says why not. One that cannot be recorded is refused.
func (l ledger) take(ctx context.Context, sessionID string, reasons map[string]string, spend bool) error {
	if spend {
		unlock, err := l.lock(ctx)
		if err != nil {
			return fmt.Errorf("it cannot be recorded: %w", err)
		}
		defer unlock()
	}
	book, err := l.read(spend)
	if err != nil {
		return err
	}
	lastHour := 0
	book.Granted = slices.DeleteFunc(book.Granted, func(g granted) bool { return l.now.Sub(g.At).Abs() >= 24*time.Hour })
	for _, g := range book.Granted {
		if l.now.Sub(g.At).Abs() < time.Hour {
			lastHour++
		}
	}
	switch {
	case lastHour >= l.limits.PerHour:
		return fmt.Errorf("the limit of %d an hour is used up", l.limits.PerHour)
	case len(book.Granted) >= l.limits.PerDay:
		return fmt.Errorf("the limit of %d a day is used up", l.limits.PerDay)
	case !spend:
		return nil
	}
	data, err := json.Marshal(ledgerFile{ledgerVersion, append(book.Granted, granted{l.now.UTC(), sessionID, reasons})})
	if err != nil {
		return err
	}
	return files.Replace(l.path(), append(data, '\n'), 0o600)
}

func (l ledger) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(l.dirs.State, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock := flock.New(l.path() + ".lock")
	_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

func (l ledger) read(repair bool) (ledgerFile, error) {
	var book ledgerFile
	data, err := os.ReadFile(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return book, nil
	}
	if err != nil {
		return book, err
	}
	damaged := json.Unmarshal(data, &book) != nil
	if book.Version > ledgerVersion {
		return book, fmt.Errorf("%s was written by a newer wakerelay", l.path())
	}
	if damaged {
		book = ledgerFile{}
	}
	if damaged && repair {
		_, err = files.SetAside(l.path(), l.dirs.SetAside())
	}
	return book, err
}
