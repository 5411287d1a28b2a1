package cli

import "github.com/spf13/cobra"

func (a *App) boardCommands() []*cobra.Command { return nil }
