package registry

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Duration is written like "90s", "2m" or "30d". It is a struct so that a bare number is refused.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := plain.ParseDuration(string(text))
	if err == nil {
		d.Duration = value
	}
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Or is the duration, or fallback when it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d.Duration == 0 {
		return fallback
	}
	return d.Duration
}

// Secret is a literal, "env:NAME" or "file:PATH". A literal prints and marshals as a mask.
type Secret string

// ErrSecretMissing marks a secret that is not there yet; its delivery waits.
var ErrSecretMissing = errors.New("secret is missing")

// Reveal reads the secret now, so that a changed file needs no restart.
func (s Secret) Reveal() (string, error) {
	if name, ok := strings.CutPrefix(string(s), "env:"); ok {
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("%w: the relay's environment has no %s; run `wakerelay stop`, then `wakerelay serve` where it is set, or use file:PATH", ErrSecretMissing, name)
	}
	if path, ok := strings.CutPrefix(string(s), "file:"); ok {
		data, err := files.ReadText(ExpandHome(path))
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrSecretMissing, err)
		}
		if value := strings.TrimSpace(string(data)); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("%w: %s is empty", ErrSecretMissing, path)
	}
	return string(s), nil
}

// Indirect is true for "env:" and "file:".
func (s Secret) Indirect() bool {
	return strings.HasPrefix(string(s), "env:") || strings.HasPrefix(string(s), "file:")
}

func (s Secret) String() string {
	if s == "" || s.Indirect() {
		return string(s)
	}
	return "<hidden>"
}

// MarshalText implements encoding.TextMarshaler.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ExpandHome resolves a leading "~/".
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
