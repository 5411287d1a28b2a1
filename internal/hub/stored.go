package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// fileFormat is the format of the hub's ledger, of a host's membership and of a token.
const fileFormat = 1

type format struct {
	Format int `json:"format"`
}

// decode does not quote the text in its errors, because that holds a key.
func decode[T any](text []byte) (value T, err error) {
	var stored format
	switch {
	case json.Unmarshal(text, &stored) == nil && stored.Format > fileFormat:
		err = fmt.Errorf("has format %d, and this wakerelay reads up to %d: upgrade it", stored.Format, fileFormat)
	case stored.Format < 1 || json.Unmarshal(text, &value) != nil:
		err = errDamaged
	}
	return value, err
}

var errDamaged = errors.New("is damaged")

func readFile[T any](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if value, err = decode[T](files.DecodeText(text)); err != nil {
		err = fmt.Errorf("%s %w", path, err)
	}
	return value, err
}

func writeFile[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(path, append(text, '\n'), 0o600)
}
