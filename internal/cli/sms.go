package cli

import "github.com/spf13/cobra"

func (a *App) smsCommands() []*cobra.Command { return nil }
