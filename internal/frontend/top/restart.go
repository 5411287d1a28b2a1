package top

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
)

func (b *board) restart(handle string) tea.Cmd {
	b.note = note{text: "Restarting " + handle + "…"}
	return func() tea.Msg {
		restarted, err := b.relay.Restart(b.ctx, control.RestartRequest{Agent: handle, By: by})
		return outcome{done: strings.TrimSpace(handle + " is back. " + restarted.Omission()), err: err}
	}
}
