package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
)

// holdup keeps events from reaching the journal, loses none, and can pass: a relay that is frozen or does not run, or a full disk.
type holdup struct {
	cause   error
	waiting int
}

func (h holdup) Unwrap() error { return h.cause }

func (h holdup) Error() string {
	if h.waiting == 1 {
		return fmt.Sprintf("%v; 1 stored event waits", h.cause)
	}
	return fmt.Sprintf("%v; %d stored events wait", h.cause, h.waiting)
}

func (c Client) heldUpBy(cause error) error { return holdup{cause, len(spool.List(c.Dirs))} }

func isHoldup(err error) bool {
	_, is := errors.AsType[holdup](err)
	return is
}

// outlast tries again for as long as attempt ends in a holdup, and tells each new one.
func (c Client) outlast(ctx context.Context, attempt func() error) error {
	for told := ""; ; {
		err := attempt()
		if !isHoldup(err) {
			return err
		}
		if err.Error() != told {
			told = err.Error()
			c.note("Still waiting: %s.", told)
		}
		if !pause(ctx, time.Second) {
			return ctx.Err()
		}
	}
}

// pause is false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// ExplainWrite names the cause, and counts the events that wait, if err is from a full or read-only state folder.
func (c Client) ExplainWrite(err error) error {
	why := diskFault(err)
	if isHoldup(err) || why == "" && !errors.Is(err, fleet.ErrUnwritable) && !journal.Unwritable(err) {
		return err
	}
	why = cmp.Or(why, diskFault(c.probeDisk()), "its disk is full, read-only or failing")
	return c.heldUpBy(fmt.Errorf("%w: %s (%s)", fleet.ErrUnwritable, why, c.Dirs.State))
}

// checkDisk gives a holdup if the state folder is full or read-only.
func (c Client) checkDisk() error {
	if err := c.probeDisk(); diskFault(err) != "" {
		return c.ExplainWrite(err)
	}
	return nil
}

func diskFault(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return "its disk is full"
	case errors.Is(err, syscall.EDQUOT):
		return "your disk quota is full"
	case errors.Is(err, syscall.EFBIG):
		return "a file is over the size limit of this process"
	case errors.Is(err, syscall.EROFS):
		return "its disk is read-only"
	case errors.Is(err, fs.ErrPermission):
		return "it is read-only for this user"
	}
	return ""
}

// probeDisk writes about as much as a relay needs to start. It does not open the journal, since closing
// that would drop the locks of this process's readers.
func (c Client) probeDisk() error {
	if info, err := os.Stat(c.Dirs.Journal()); err == nil && info.Mode().Perm()&0o200 == 0 {
		return fs.ErrPermission
	}
	return probe(c.Dirs.State, 128<<10)
}

func probe(dir string, size int) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "probe.*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, size))
	return errors.Join(err, file.Close())
}
