package desktop

import (
	"context"
	"fmt"
	"slices"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/sound"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/registry"
)

// Kind is type = "desktop". A user who configures none gets one.
func Kind() delivery.Kind {
	return delivery.Kind{
		Type: "desktop", Default: true, NewConfig: func() delivery.Config { return new(config) },
		Checks: []delivery.Check{{Name: "desktop", Run: checkPopups}, {Name: "audio", Run: checkAudio}},
	}
}

// config has switches that are on unless set to false.
type config struct {
	Popup        *bool    `toml:"popup"`
	Buttons      *bool    `toml:"buttons"`
	ClickToFocus *bool    `toml:"click_to_focus"`
	Sound        *bool    `toml:"sound"`
	Volume       *float64 `toml:"volume"`
	AudioDevice  string   `toml:"audio_device"`
	Bell         *bool    `toml:"bell"`
	// OSC is 9, 777 or 99 for a notification by the terminal itself, or 0.
	OSC int `toml:"osc"`
}

// on reads a switch that is on by default.
func on(setting *bool) bool { return setting == nil || *setting }

// loudness is the volume, from 0 to 1.
func (c *config) loudness() float64 {
	if c.Volume == nil {
		return 1
	}
	return *c.Volume
}

// Playback implements sound.Speaker.
func (c *config) Playback() (volume float64, device string) { return c.loudness(), c.AudioDevice }

func (c *config) Check(report *registry.Report) {
	if volume := c.loudness(); !(volume >= 0 && volume <= 1) {
		report.Add("volume", "must be from 0.0 to 1.0")
	}
	if !slices.Contains([]int{0, 9, 99, 777}, c.OSC) {
		report.Add("osc", "must be 9, 99 or 777, or 0 for none")
	}
}

func checkPopups(ctx context.Context, enabled []delivery.Setup) delivery.Finding {
	if !slices.ContainsFunc(enabled, func(s delivery.Setup) bool { return on(s.Keys.(*config).Popup) }) {
		return delivery.Finding{Summary: "pop-ups are off"}
	}
	server, err := diagnose(ctx, spool.DisplayEnv())
	if err != nil {
		return delivery.Finding{
			Summary: fmt.Sprintf("no pop-ups: %v", err),
			Remedy:  "start agents from a desktop session; on a server, set popup = false under [destinations.desktop]",
		}
	}
	return delivery.Finding{Summary: server}
}

func checkAudio(ctx context.Context, enabled []delivery.Setup) delivery.Finding {
	if !slices.ContainsFunc(enabled, func(s delivery.Setup) bool { return on(s.Keys.(*config).Sound) }) {
		return delivery.Finding{Summary: "sound is off"}
	}
	backend, err := sound.Diagnose(ctx)
	if err != nil {
		return delivery.Finding{
			Summary: fmt.Sprintf("no sound: %v", err),
			Remedy:  "see `wakerelay sounds devices`; on a server, set sound = false under [destinations.desktop]",
		}
	}
	return delivery.Finding{Summary: backend}
}
