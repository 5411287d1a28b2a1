package cli

import "github.com/spf13/cobra"

func (a *App) guardCommands() []*cobra.Command { return nil }
