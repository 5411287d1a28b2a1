package sound

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-audio/aiff"
	"github.com/go-audio/audio"
	"github.com/gopxl/beep/v2"
	"github.com/gopxl/beep/v2/flac"
	"github.com/gopxl/beep/v2/mp3"
	"github.com/gopxl/beep/v2/vorbis"
	"github.com/gopxl/beep/v2/wav"

	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const largestFile = 64 << 20

// Source is what plays for a status: the name of a chime, an absolute path, or registry.NoSound.
// A relative path in the config starts from configDir.
func Source(config *registry.Config, configDir string, status wake.Status) string {
	written := registry.ExpandHome(config.Statuses[string(status)].Sound)
	_, builtIn := tunes()[wake.Status(strings.ToLower(written))]
	switch {
	case written == "":
		return string(status)
	case builtIn || strings.EqualFold(written, registry.NoSound):
		return strings.ToLower(written)
	case filepath.IsAbs(written):
		return written
	}
	return filepath.Join(configDir, written)
}

// Load makes the chime that is named after a status, or decodes a file's first 30 seconds.
func Load(source string) (Clip, error) {
	if chime, ok := tunes()[wake.Status(source)]; ok {
		return chime.synthesise(), nil
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a file nor a chime; `wakerelay sounds list` names them", source)
	}
	if !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", source, largestFile>>20)
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	clip, err := decode(filepath.Ext(source), data)
	if err != nil {
		return nil, fmt.Errorf("cannot play %s: %w", source, err)
	}
	return clip, nil
}

func decode(extension string, data []byte) (clip Clip, err error) {
	defer func() {
		// The decoders trust the sizes in a file.
		if cause := recover(); cause != nil {
			clip, err = nil, fmt.Errorf("the file is damaged (%v)", cause)
		}
	}()
	stream, found, err := open(extension, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if found.SampleRate < 1000 || found.SampleRate > 768_000 {
		return nil, fmt.Errorf("the file claims %d samples a second", found.SampleRate)
	}
	// The WAV decoder never reports the end of a file that is shorter than its header says.
	var ending beep.Streamer = beep.StreamerFunc(func(frames [][2]float64) (int, bool) {
		n, _ := stream.Stream(frames)
		return n, n > 0
	})
	if found.SampleRate != rate {
		const quality = 4
		ending = beep.Resample(quality, found.SampleRate, rate, ending)
	}
	chunk := make(Clip, 4096)
	for limited := beep.Take(rate.N(Longest), ending); ; {
		n, _ := limited.Stream(chunk)
		if n == 0 {
			break
		}
		clip = append(clip, chunk[:n]...)
	}
	if len(clip) == 0 {
		return nil, errors.Join(errors.New("the file holds no sound"), stream.Err())
	}
	return clip, nil
}

func open(extension string, file *bytes.Reader) (beep.Streamer, beep.Format, error) {
	switch strings.ToLower(extension) {
	case ".mp3":
		return mp3.Decode(io.NopCloser(file))
	case ".wav":
		return wav.Decode(file)
	case ".flac":
		return flac.Decode(io.NopCloser(file))
	case ".ogg", ".oga":
		return vorbis.Decode(io.NopCloser(file))
	case ".aiff", ".aif", ".aifc":
		return openAIFF(file)
	}
	return nil, beep.Format{}, errors.New("its name must end in .mp3, .wav, .flac, .ogg or .aiff")
}

// openAIFF adapts the one format that beep lacks.
func openAIFF(file io.ReadSeeker) (beep.Streamer, beep.Format, error) {
	decoder := aiff.NewDecoder(file)
	if !decoder.IsValidFile() {
		return nil, beep.Format{}, errors.New("it is not an uncompressed AIFF file")
	}
	channels, unused := int(decoder.NumChans), 32-decoder.BitDepth
	// Shifting to the top restores the sign of 8-bit samples, which the decoder reads as unsigned.
	level := func(sample int) float64 { return float64(int32(sample)<<unused) / (1 << 31) }
	stream := beep.StreamerFunc(func(frames [][2]float64) (int, bool) {
		buffer := audio.IntBuffer{Data: make([]int, len(frames)*channels)}
		count, err := decoder.PCMBuffer(&buffer)
		if err != nil {
			return 0, false
		}
		for i := range count / channels {
			frames[i] = [2]float64{level(buffer.Data[i*channels]), level(buffer.Data[i*channels+min(1, channels-1)])}
		}
		return count / channels, count >= channels
	})
	return stream, beep.Format{SampleRate: beep.SampleRate(decoder.SampleRate)}, nil
}
