//go:build cgo

package sound

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gen2brain/malgo"
)

// drain is the silence after a sound. Closing a device drops what is still in its buffers.
const drain = 400 * time.Millisecond

type native struct {
	label   string
	backend malgo.Backend
	context malgo.Context
}

// openNative names its backends, because miniaudio's own list ends with one that plays to nowhere.
func openNative() (output, func(), error) {
	for _, out := range []native{
		{label: "WASAPI", backend: malgo.BackendWasapi},
		{label: "Core Audio", backend: malgo.BackendCoreaudio},
		{label: "PulseAudio", backend: malgo.BackendPulseaudio},
		{label: "ALSA", backend: malgo.BackendAlsa},
	} {
		if opened, err := malgo.InitContext([]malgo.Backend{out.backend}, malgo.ContextConfig{}, nil); err == nil {
			out.context = opened.Context
			return out, func() { _ = opened.Uninit(); opened.Free() }, nil
		}
	}
	return nil, nil, errors.New("no sound system answers")
}

func (n native) name() string { return n.label + " (native)" }

func (n native) devices(context.Context) ([]Device, error) {
	found, err := n.context.Devices(malgo.Playback)
	return n.describe(found), err
}

func (n native) describe(found []malgo.DeviceInfo) []Device {
	devices := make([]Device, len(found))
	for i, info := range found {
		devices[i] = Device{Name: info.Name(), Default: info.IsDefault != 0}
		if n.backend != malgo.BackendWasapi { // the others' ids are text
			id, _ := hex.DecodeString(info.ID.String())
			devices[i].ID = string(id)
		}
	}
	return devices
}

func (n native) play(ctx context.Context, pcm []byte, wanted string) error {
	config := malgo.DefaultDeviceConfig(malgo.Playback)
	config.SampleRate, config.Playback.Format, config.Playback.Channels = uint32(rate), malgo.FormatS16, 2
	config.PeriodSizeInMilliseconds = 50 // agents keep the machine busy, and a chime needs no low latency
	if wanted != "" {
		found, err := n.context.Devices(malgo.Playback)
		if err != nil {
			return err
		}
		index, err := findDevice(n.describe(found), wanted)
		if err != nil {
			return err
		}
		config.Playback.DeviceID = found[index].ID.Pointer()
	}

	pcm = append(pcm, make([]byte, rate.N(drain)*format().Width())...)
	played := make(chan struct{})
	finish := sync.OnceFunc(func() { close(played) })
	device, err := malgo.InitDevice(n.context, config, malgo.DeviceCallbacks{Data: func(out, _ []byte, _ uint32) {
		if len(pcm) == 0 {
			finish()
		}
		pcm = pcm[copy(out, pcm):]
	}})
	if err != nil {
		return fmt.Errorf("%s cannot open an output: %w", n.label, err)
	}
	defer device.Uninit()
	if err := device.Start(); err != nil {
		return err
	}
	select {
	case <-played:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
