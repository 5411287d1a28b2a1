package cli

import "github.com/spf13/cobra"

func (a *App) relayCommands() []*cobra.Command { return nil }
