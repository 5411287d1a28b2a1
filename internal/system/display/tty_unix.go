//go:build unix

package display

import (
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// WriteTTY sends a control sequence to a terminal. It never waits, not even for one that is stopped or full.
func WriteTTY(tty, sequence string) error {
	// Raw calls: package os would wait until the terminal takes the bytes.
	fd, err := unix.Open(tty, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%s: %w", tty, err)
	}
	defer unix.Close(fd)
	if _, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err != nil {
		return fmt.Errorf("%s is not a terminal", tty)
	}
	written, err := unix.Write(fd, []byte(sequence))
	if err == nil && written < len(sequence) {
		err = io.ErrShortWrite
	}
	if err != nil {
		return fmt.Errorf("%s: %w", tty, err)
	}
	return nil
}

// LastInput is the idle time that w(1) shows. Linux updates it only every 8 seconds, so it errs towards idle.
func LastInput(tty string) time.Time {
	var device unix.Stat_t
	if unix.Stat(tty, &device) != nil {
		return time.Time{}
	}
	return time.Unix(device.Atim.Unix())
}
