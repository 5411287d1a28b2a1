// Package sound plays a built-in chime or a user's file.
package sound

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gopxl/beep/v2"
)

const (
	// Longest is where a sound is cut off.
	Longest = 30 * time.Second
	// patience is what a sound system gets to answer, beyond the length of the sound.
	patience = 5 * time.Second

	rate beep.SampleRate = 48000
)

func format() beep.Format { return beep.Format{SampleRate: rate, NumChannels: 2, Precision: 2} }

// Clip is a decoded sound: stereo samples from -1 to 1.
type Clip [][2]float64

// Duration is how long the clip plays.
func (c Clip) Duration() time.Duration { return rate.D(len(c)) }

// pcm is the clip as signed 16-bit little-endian frames.
func (c Clip) pcm(volume float64) []byte {
	encoding := format()
	data := make([]byte, len(c)*encoding.Width())
	for i, frame := range c {
		encoding.EncodeSigned(data[i*encoding.Width():], [2]float64{frame[0] * volume, frame[1] * volume})
	}
	return data
}

// Device is an output. Either its Name or its ID chooses it.
type Device struct {
	Name    string `json:"name"`
	ID      string `json:"id,omitempty"`
	Default bool   `json:"default"`
}

// Speaker is the config of a destination that plays sounds.
type Speaker interface {
	// Playback is the volume, from 0 to 1, and the device, which is empty for the default one.
	Playback() (volume float64, device string)
}

// output is a way to the speakers.
type output interface {
	name() string
	devices(ctx context.Context) ([]Device, error)
	// play returns once all of pcm was heard. An empty device is the default.
	play(ctx context.Context, pcm []byte, device string) error
}

// using runs job on the native output, or where that is missing on the system's player.
// A call into a stuck sound system cannot be cancelled, so it is abandoned.
func using[T any](ctx context.Context, limit time.Duration, job func(context.Context, output) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var value, none T
	done := make(chan error, 1)
	go func() {
		out, release, err := openNative()
		if err == nil {
			defer release()
		} else if out, err = findPlayer(); err != nil {
			done <- err
			return
		}
		value, err = job(ctx, out)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
	}
	// A job that can be cancelled gets a moment to end its player and remove its file.
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	return none, fmt.Errorf("the sound system did not finish: %w", ctx.Err())
}

// Play returns when the clip has been heard. volume goes from 0 to 1; an empty device is the default.
func Play(ctx context.Context, clip Clip, volume float64, device string) error {
	_, err := using(ctx, clip.Duration()+patience, func(ctx context.Context, out output) (struct{}, error) {
		return struct{}{}, out.play(ctx, clip.pcm(volume), device)
	})
	return err
}

// Devices lists the outputs.
func Devices(ctx context.Context) ([]Device, error) {
	return using(ctx, patience, func(ctx context.Context, out output) ([]Device, error) { return out.devices(ctx) })
}

// Diagnose names what would play a sound, or says why nothing would.
func Diagnose(ctx context.Context) (backend string, err error) {
	return using(ctx, patience, func(ctx context.Context, out output) (string, error) {
		devices, err := out.devices(ctx)
		// ALSA lists its null device even where there is no sound card.
		if err == nil && !slices.ContainsFunc(devices, func(device Device) bool { return device.ID != "null" }) {
			err = errors.New("there is no audio output device")
		}
		return out.name(), err
	})
}

func findDevice(devices []Device, wanted string) (int, error) {
	index := slices.IndexFunc(devices, func(device Device) bool {
		return strings.EqualFold(device.Name, wanted) || device.ID == wanted
	})
	if index < 0 {
		return 0, fmt.Errorf("%w %q; `wakerelay sounds devices` lists them", ErrNoDevice, wanted)
	}
	return index, nil
}

// ErrNoDevice marks a chosen device that is not there, such as unplugged headphones.
var ErrNoDevice = errors.New("there is no audio device")
