package registry

// Remote holds the keys of webhook, twilio and tocsin destinations.
type Remote struct {
	Preset string `toml:"preset"`
	URL    Secret `toml:"url"`
}

func (d *Destination) checkRemote(*Report) {}
