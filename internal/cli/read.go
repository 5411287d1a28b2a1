package cli

import "github.com/spf13/cobra"

func (a *App) readCommands() []*cobra.Command { return nil }
