package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/files"
)

const storeVersion = 1

// Store is one small file of a destination's state, which the CLI and the relay share.
type Store[T any] struct {
	path  string
	setup delivery.Setup
}

type envelope struct {
	Version int             `json:"version"`
	State   json.RawMessage `json:"state"`
}

var errDamaged = errors.New("damaged")

// NewStore names the file of one kind of state.
func NewStore[T any](setup delivery.Setup, kind string) Store[T] {
	return Store[T]{filepath.Join(setup.Dirs.State, "remote", url.QueryEscape(setup.Name)+"."+kind+".json"), setup}
}

// Read takes no lock, because the file is replaced whole. A missing or damaged file is the zero state.
func (s Store[T]) Read() (T, error) {
	state, err := s.load()
	if errors.Is(err, errDamaged) {
		err = nil
	}
	return state, err
}

func (s Store[T]) load() (T, error) {
	var state, zero T
	data, err := files.ReadText(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return zero, nil
	}
	if err != nil {
		return zero, err
	}
	var stored envelope
	if json.Unmarshal(data, &stored) == nil && stored.Version > storeVersion {
		return zero, fmt.Errorf("%s was written by a newer wakerelay: upgrade this one", s.path)
	}
	if json.Unmarshal(stored.State, &state) != nil {
		return zero, errDamaged
	}
	return state, nil
}

// Update changes the state under a lock. What change did is kept even when it returns an error.
func (s Store[T]) Update(change func(*T) error) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	state, err := s.load()
	if errors.Is(err, errDamaged) {
		var kept string
		kept, err = files.SetAside(s.path, s.setup.Dirs.SetAside())
		s.setup.Log.Printf("%s: a damaged state file was moved to %s", s.setup.Name, kept)
	}
	if err != nil {
		return err
	}
	before := JSON(state)
	err = change(&state)
	if after := JSON(state); !bytes.Equal(before, after) {
		if err := files.Replace(s.path, JSON(envelope{storeVersion, after}), 0o600); err != nil {
			return err
		}
	}
	return err
}

// Set is Update for a change that cannot fail.
func (s Store[T]) Set(change func(*T)) error {
	return s.Update(func(state *T) error {
		change(state)
		return nil
	})
}
