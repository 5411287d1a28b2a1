package cli

import "github.com/spf13/cobra"

func (a *App) actCommands() []*cobra.Command { return nil }
