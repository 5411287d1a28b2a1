package sound

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/gopxl/beep/v2"
	"github.com/gopxl/beep/v2/wav"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// player is a program of the system. It is given a WAV file, so every format and the volume work with each.
type player struct {
	program string
	// deviceFlag is empty for a player that has only the default device.
	deviceFlag string
}

func findPlayer() (output, error) {
	for _, candidate := range []player{{"afplay", ""}, {"paplay", "--device="}, {"pw-play", "--target="}, {"aplay", "--device="}, {"powershell", ""}} {
		if _, err := exec.LookPath(candidate.program); err == nil {
			return candidate, nil
		}
	}
	return nil, errors.New("no sound system answers, and none of paplay, pw-play, aplay or afplay is installed")
}

func (p player) name() string { return p.program }

func (p player) devices(ctx context.Context) ([]Device, error) {
	if p.program != "paplay" {
		return []Device{{Name: "default", Default: true}}, nil
	}
	listing, err := run(ctx, []string{"LC_ALL=C.UTF-8"}, "pactl", "list", "sinks")
	if err != nil {
		return nil, err
	}
	preferred, _ := run(ctx, nil, "pactl", "get-default-sink")
	return parseSinks(listing, strings.TrimSpace(preferred)), nil
}

func parseSinks(listing, preferred string) []Device {
	var devices []Device
	for line := range strings.Lines(listing) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if key == "Name" {
			devices = append(devices, Device{Name: value, ID: value, Default: value == preferred})
		} else if key == "Description" && len(devices) > 0 {
			devices[len(devices)-1].Name = value
		}
	}
	return devices
}

func (p player) play(ctx context.Context, pcm []byte, device string) error {
	args, err := p.deviceArgs(ctx, device)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "wakerelay-*.wav")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(wav.Encode(file, streamOf(pcm), format()), file.Close()); err != nil {
		return err
	}
	if p.program == "powershell" {
		_, err = run(ctx, []string{"WAKERELAY_SOUND=" + file.Name()}, p.program, "-NoProfile", "-NonInteractive", "-Command",
			"(New-Object Media.SoundPlayer $env:WAKERELAY_SOUND).PlaySync()")
		return err
	}
	_, err = run(ctx, nil, p.program, append(args, file.Name())...)
	return err
}

func (p player) deviceArgs(ctx context.Context, device string) ([]string, error) {
	switch {
	case device == "" || device == "default":
		return nil, nil
	case p.deviceFlag == "":
		return nil, fmt.Errorf("%w %q: %s plays only on the default one", ErrNoDevice, device, p.program)
	case p.program != "paplay":
		return []string{p.deviceFlag + device}, nil
	}
	devices, err := p.devices(ctx)
	if err != nil {
		return nil, err
	}
	index, err := findDevice(devices, device)
	if err != nil {
		return nil, err
	}
	return []string{p.deviceFlag + devices[index].ID}, nil
}

func streamOf(pcm []byte) beep.Streamer {
	encoding := format()
	return beep.StreamerFunc(func(frames [][2]float64) (int, bool) {
		count := min(len(frames), len(pcm)/encoding.Width())
		for i := range count {
			frames[i], _ = encoding.DecodeSigned(pcm[i*encoding.Width():])
		}
		pcm = pcm[count*encoding.Width():]
		return count, count > 0
	})
}

func run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	cmd := proc.Command(ctx, program, args...)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, plain.Clip(plain.Line(string(output)), 200))
	}
	return string(output), nil
}
