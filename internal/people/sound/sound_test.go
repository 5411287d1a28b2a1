package sound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopxl/beep/v2"
	"github.com/gopxl/beep/v2/wav"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func left(clip Clip) (sound testrig.Sound) {
	for _, frame := range clip {
		sound = append(sound, frame[0])
	}
	return sound
}

// cycles counts the swings from well below zero to well above it.
func cycles(sound testrig.Sound) (count int) {
	low, threshold := false, sound.Peak()/2
	for _, sample := range sound {
		if low && sample > threshold {
			count++
		}
		low = sample < -threshold || low && sample <= threshold
	}
	return count
}

func TestEveryStatusHasItsOwnChime(t *testing.T) {
	heard := map[string]wake.Status{}
	for _, status := range wake.Statuses() {
		clip, err := Load(string(status))
		if err != nil {
			t.Fatal(err)
		}
		if other, taken := heard[string(clip.pcm(1))]; taken {
			t.Errorf("%s sounds like %s", status, other)
		}
		heard[string(clip.pcm(1))] = status
		sound := left(clip)
		if peak := sound.Peak(); peak < 0.3 || peak > 0.9 || clip.Duration() > 2*time.Second || sound[len(sound)-50:].Peak() > 0.001 {
			t.Errorf("%s: peak %.2f, %s, or it ends with a click", status, peak, clip.Duration())
		}
	}
}

// Each file in testdata is `sox -n FILE synth 0.2 sine 440 vol 0.5`.
func TestFormatsKeepPitchLevelAndLength(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.*")
	if len(files) < 8 {
		t.Fatalf("fixtures: %v", files)
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		copied := filepath.Join(t.TempDir(), strings.ToUpper(filepath.Base(file)))
		if err := os.WriteFile(copied, data, 0o600); err != nil {
			t.Fatal(err)
		}
		clip, err := Load(copied)
		if err != nil {
			t.Errorf("%s: %v", file, err)
			continue
		}
		if sound := left(clip); math.Abs(sound.Peak()-0.5) > 0.1 || cycles(sound) < 85 || cycles(sound) > 89 || clip.Duration() < 195*time.Millisecond {
			t.Errorf("%s: peak %.2f, %d cycles, %s", file, sound.Peak(), cycles(sound), clip.Duration())
		}
		// A download that stopped half-way plays as far as it goes, or is refused; it must not hang.
		if half, _ := decode(filepath.Ext(file), data[:len(data)/2]); len(half) >= len(clip) {
			t.Errorf("half of %s lasts %s", file, half.Duration())
		}
	}
}

func TestLongFileIsCut(t *testing.T) {
	file, _ := os.Create(filepath.Join(t.TempDir(), "long.wav"))
	defer file.Close()
	if err := wav.Encode(file, streamOf(make([]byte, 4*rate.N(31*time.Second))), beep.Format{SampleRate: rate, NumChannels: 1, Precision: 1}); err != nil {
		t.Fatal(err)
	}
	if clip, err := Load(file.Name()); err != nil || clip.Duration() != Longest {
		t.Errorf("%s, %v", clip.Duration(), err)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	dir := t.TempDir()
	good, _ := os.ReadFile("testdata/tone.wav")
	noRate, noFrame := bytes.Clone(good), bytes.Clone(good)
	clear(noRate[24:28])
	clear(noFrame[32:34])
	for name, test := range map[string]struct{ content, want string }{
		"a.m4a": {"x", ".mp3, .wav"}, "a.aiff": {"text", "AIFF"}, "a.mp3": {"", "cannot play"}, "a.flac": {"text", "flac"},
		"rate.wav": {string(noRate), "0 samples a second"}, "frame.wav": {string(noFrame), "damaged"}, "empty.wav": {string(good[:44]), "no sound"},
	} {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(test.content), 0o600)
		if _, err := Load(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for source, want := range map[string]string{dir: "64 MiB", "qestion": "sounds list"} {
		if _, err := Load(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestSource(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	for written, want := range map[string]string{
		"": "question", "None": "none", "Task_Complete": "task_complete", "/s/a.mp3": "/s/a.mp3", "~/A.wav": "/home/u/A.wav", "a.ogg": "/config/a.ogg",
	} {
		config := registry.Defaults()
		config.Statuses = map[string]registry.StatusOptions{"question": {Sound: written}}
		if got := Source(config, "/config", wake.StatusQuestion); got != want {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}

func TestPulseAudioHearsTheWholeSound(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.StartPulse()
	testrig.Need(t, "paplay")
	speakers, headset := h.Record("speakers"), h.Record("headset")
	h.Adopt()
	clip, _ := Load("testdata/tone.wav")
	if backend, err := Diagnose(t.Context()); err != nil || backend != "PulseAudio (native)" && backend != "paplay" {
		t.Errorf("Diagnose: %q, %v", backend, err)
	}

	paplay, _ := findPlayer()
	for name, way := range map[string]struct {
		play    func(volume float64, device string) error
		devices func(context.Context) ([]Device, error)
	}{
		"this build's": {func(volume float64, device string) error { return Play(t.Context(), clip, volume, device) }, Devices},
		"paplay":       {func(volume float64, device string) error { return paplay.play(t.Context(), clip.pcm(volume), device) }, paplay.devices},
	} {
		want := []Device{{"Test-speakers", "speakers", true}, {"Test-headset", "headset", false}}
		if devices, err := way.devices(t.Context()); err != nil || !slices.Equal(devices, want) {
			t.Errorf("%s: devices %v, %v", name, devices, err)
		}
		for _, test := range []struct {
			volume float64
			device string
			output *testrig.Recording
		}{{1, "", speakers}, {0.25, "test-HEADSET", headset}} {
			if err := way.play(test.volume, test.device); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if heard := test.output.Next(); math.Abs(heard.Peak()-test.volume/2) > 0.02 || cycles(heard) < cycles(left(clip))-1 {
				t.Errorf("%s on %q: peak %.3f, %d of %d cycles", name, test.device, heard.Peak(), cycles(heard), cycles(left(clip)))
			}
		}
		if err := way.play(1, "unplugged"); !errors.Is(err, ErrNoDevice) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOtherPlayers(t *testing.T) {
	h := testrig.NewBareHome(t)
	t.Setenv("PATH", h.Path)
	if _, err := findPlayer(); err == nil {
		t.Error("found a player on an empty PATH")
	}
	clip, _ := Load("tool_used")
	for _, test := range []struct{ program, device, args string }{
		{"powershell", "", "-NoProfile -NonInteractive -Command"}, {"aplay", "hw:1", "--device=hw:1"}, {"pw-play", "usb", "--target=usb"}, {"afplay", "", ""},
	} {
		t.Setenv("PATH", "/usr/bin:/bin")
		h.Script(test.program, fmt.Sprintf(`echo "$@" >%[1]s/args; for last; do :; done; /bin/cp "${WAKERELAY_SOUND:-$last}" %[1]s/played.wav`, h.Root))
		t.Setenv("PATH", h.Path)
		found, _ := findPlayer()
		if err := found.play(t.Context(), clip.pcm(0.5), test.device); err != nil || found.name() != test.program {
			t.Fatalf("%s: %v", found.name(), err)
		}
		played, _ := Load(h.Root + "/played.wav")
		if args := h.Read(h.Root + "/args"); !strings.HasPrefix(args, test.args) || len(played) != len(clip) || math.Abs(left(played).Peak()-0.3) > 0.01 {
			t.Errorf("%s got %q and %s at %.2f", test.program, args, played.Duration(), left(played).Peak())
		}
	}
	if err := (player{program: "afplay"}).play(t.Context(), nil, "usb"); !errors.Is(err, ErrNoDevice) {
		t.Error(err)
	}
}

func FuzzParseSinks(f *testing.F) {
	f.Add("Sink #0\n\tName: a\n\tDescription: A: b\nDescription: c")
	f.Fuzz(func(t *testing.T, listing string) {
		if devices := parseSinks(listing, "a"); len(devices) > strings.Count(listing, "Name") {
			t.Errorf("%v from %q", devices, listing)
		}
	})
}
