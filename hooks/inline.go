package hooks

import (
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// inlineNoticed opens a prompt for a dialog that stands in the conversation, since only the screen says what that asks.
// It is false if the notice is about something else.
func (r *recording) inlineNoticed() bool {
	r.look.start()
	shown := r.look.screen()
	if r.Kind != program.DialogNoticed || shown.Inline() == nil {
		return false
	}
	r.announce(wake.TriggerPermission, wake.StatePermission)
	r.event.Wake.Status, r.event.Wake.Prompt = wake.StatusAttention, shown.Inline()
	_, r.event.Remembers = shown.OptionThat(program.AllowsAlways)
	r.addTurnSoFar()
	if r.isFirst(fleeting, r.Message, shown.Dialog.Text) {
		r.closePrompts(spool.Overtaken, func(p session.Prompt) bool { return p.Tool == "" })
		r.open(session.Prompt{})
	}
	return true
}
