package focus

import (
	"errors"
	"time"
)

func commandOf(int) (args, environment []string) { return nil, nil }

func ttyOf(int) string { return "" }

func processes() []int { return nil }

func lastInput(string) time.Time { return time.Time{} }

// WriteTTY fails: Windows has no terminal devices.
func WriteTTY(string, string) error { return errors.ErrUnsupported }
