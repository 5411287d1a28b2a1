package cli

import "github.com/spf13/cobra"

func (a *App) deskCommands() []*cobra.Command { return []*cobra.Command{a.soundsCommand()} }
