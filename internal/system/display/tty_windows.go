package display

import (
	"errors"
	"time"
)

// WriteTTY fails: Windows has no terminal devices.
func WriteTTY(string, string) error { return errors.ErrUnsupported }

// LastInput is the zero time, for the same reason.
func LastInput(string) time.Time { return time.Time{} }
