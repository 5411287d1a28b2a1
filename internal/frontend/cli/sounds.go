package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/people/sound"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) soundsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sounds",
		Short: "List and try the sounds of alerts, and the audio devices",
		Example: `  wakerelay sounds list
  wakerelay sounds play question
  wakerelay sounds devices`,
	}
	command.AddCommand(a.soundsListCommand(), a.soundsPlayCommand(), a.soundsDevicesCommand())
	return command
}

// statusSound is a row of `sounds list`.
type statusSound struct {
	Status wake.Status `json:"status"`
	// Sound is the name of a chime, a file, or "none".
	Sound string `json:"sound"`
}

func (a *App) soundsListCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "Show what plays for each status; each also names a built-in chime",
		Example: "  wakerelay sounds list --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			var rows []statusSound
			for _, status := range wake.Statuses() {
				rows = append(rows, statusSound{status, sound.Source(config, a.Dirs.Config, status)})
			}
			if asJSON {
				return printJSON(a.Out, rows)
			}
			table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "STATUS\tSOUND")
			for _, row := range rows {
				if row.Sound == string(row.Status) {
					row.Sound = "built in"
				}
				fmt.Fprintf(table, "%s\t%s\n", row.Status, plain.Line(row.Sound))
			}
			return table.Flush()
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *App) soundsPlayCommand() *cobra.Command {
	var volume float64
	var device string
	var noConfig bool
	command := &cobra.Command{
		Use:   "play STATUS|FILE",
		Short: "Play a status's sound, or an MP3, WAV, FLAC, OGG or AIFF file",
		Example: `  wakerelay sounds play task_complete
  wakerelay sounds play question --volume 0.3
  wakerelay sounds play ~/Music/gong.mp3 --device "USB Headset"`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if !(volume >= 0 && volume <= 1) {
				return usagef("--volume goes from 0.0 to 1.0")
			}
			config := registry.Defaults()
			if !noConfig {
				if config, err = a.config(); err != nil {
					return err
				}
			}
			configuredVolume, configuredDevice := playbackOf(config)
			if !command.Flags().Changed("volume") {
				volume = configuredVolume
			}
			if !command.Flags().Changed("device") {
				device = configuredDevice
			}
			source := args[0]
			if status := wake.Status(strings.ToLower(source)); slices.Contains(wake.Statuses(), status) {
				if source = sound.Source(config, a.Dirs.Config, status); source == registry.NoSound {
					return fmt.Errorf("the sound of %s is %q; --no-config plays its chime", status, source)
				}
			}
			return a.playSound(command.Context(), source, volume, device)
		},
	}
	command.Flags().Float64Var(&volume, "volume", 1, "from 0.0 to 1.0, in place of the desktop's volume")
	command.Flags().StringVar(&device, "device", "", "an output that 'sounds devices' lists, in place of the desktop's audio_device")
	command.Flags().BoolVar(&noConfig, "no-config", false, "ignore the config: a status plays its built-in chime")
	return command
}

// playbackOf follows the first destination, by name, that plays sounds.
func playbackOf(config *registry.Config) (volume float64, device string) {
	for _, name := range slices.Sorted(maps.Keys(config.Destinations)) {
		destination := config.Destinations[name]
		if speaker, ok := destination.Keys.(sound.Speaker); ok && !destination.Off() {
			return speaker.Playback()
		}
	}
	return 1, ""
}

func (a *App) playSound(ctx context.Context, source string, volume float64, device string) error {
	clip, err := sound.Load(source)
	if err != nil {
		return err
	}
	// Sounds take turns. A state folder that cannot hold the lock is no reason for silence.
	_ = os.MkdirAll(a.Dirs.State, 0o700)
	turn := flock.New(filepath.Join(a.Dirs.State, "sound.lock"))
	defer turn.Close()
	waiting, cancel := context.WithTimeout(ctx, sound.Longest+5*time.Second)
	defer cancel()
	if mine, _ := turn.TryLockContext(waiting, 25*time.Millisecond); !mine && waiting.Err() != nil {
		return fmt.Errorf("%w waiting for another sound to end", errTimedOut)
	}
	return sound.Play(ctx, clip, volume, device)
}

func (a *App) soundsDevicesCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "devices",
		Short:   "List the audio outputs that audio_device can name",
		Example: "  wakerelay sounds devices --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			devices, err := sound.Devices(command.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.Out, append([]sound.Device{}, devices...))
			}
			for _, device := range devices {
				mark := ""
				if device.Default {
					mark = "  (default)"
				}
				fmt.Fprintln(a.Out, plain.Line(device.Name)+mark)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
