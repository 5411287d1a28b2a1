package registry

// Guard is the [guard] table.
type Guard struct {
	Enabled bool `toml:"enabled"`
}

// ProjectGuard is what a project file may say under [guard].
type ProjectGuard struct{}

func defaultGuard() Guard { return Guard{} }

func (g *Guard) check(*Report) {}

func (g *ProjectGuard) check(*Report) {}
