package top

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
)

// by is how the journal names the board.
const by = "top"

func (b *board) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	b.note = note{}
	switch {
	case key == "ctrl+c", key == "q" && b.tooSmall():
		return tea.Quit
	case b.tooSmall():
	case b.editor != nil:
		return b.edit(msg)
	case b.help || key == "?":
		b.help = !b.help
	case b.detail != nil:
		return b.pressInDetail(key)
	case key == "q" || key == "esc":
		return tea.Quit
	case key == "enter" || key == "a":
		b.open()
	case !b.moveSelection(key):
		return b.pressAnywhere(key)
	}
	return nil
}

// movement is how many lines a key moves by, or 0.
func movement(key string, page, all int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup", "b":
		return -page
	case "pgdown", "space":
		return page
	case "home", "g":
		return -all
	case "end", "G":
		return all
	}
	return 0
}

func (b *board) moveSelection(key string) bool {
	agents := b.status.Agents
	step := movement(key, b.listRows(), len(agents))
	if step == 0 || len(agents) == 0 {
		return false
	}
	// The move may have been aimed at the rows as they were.
	if b.now().Sub(b.reordered) < glance || b.row() < 0 {
		b.changed = b.now()
	}
	b.selected = agents[min(max(b.row()+step, 0), len(agents)-1)].Handle
	return true
}

func (b *board) pressAnywhere(key string) tea.Cmd {
	agent, listed := b.agent()
	handle, id := b.selected, b.wakeID()
	switch {
	case key == "R":
		return b.retry("")
	case key == "s" && handle != "":
		// This opens even where the send will be refused, or the words would be read as keys.
		b.startEditor("Send to "+handle, func(text string) tea.Cmd { return b.send(handle, text) })
	case key != "f" && key != "m" && key != "r" && key != "x" && key != "S":
	case !listed:
		b.note = note{"No agent is selected.", true}
	case !b.meant():
	case key == "f":
		return b.act(outcome{done: "Went to " + handle + ".", leaves: b.popup}, func(ctx context.Context) error { return b.relay.Focus(ctx, agent) })
	case key == "S":
		return b.restart(handle)
	case key == "m":
		return b.toggleMute(agent)
	case b.record == nil:
		b.note = note{"No wake is on show.", true}
	case key == "r":
		return b.retry(id)
	case key == "x":
		return b.act(outcome{done: "Marked the wake of " + handle + " as dealt with."}, func(ctx context.Context) error {
			return b.relay.Ack(ctx, control.AckRequest{ID: id, By: by})
		})
	}
	return nil
}

// outcome is how an action ended, and what follows from that.
type outcome struct {
	done string
	err  error
	// answered is the prompt whose view closes on success.
	answered string
	leaves   bool
	// typed is the label of the editor whose text is no longer needed on success.
	typed string
}

func (b *board) act(result outcome, action func(context.Context) error) tea.Cmd {
	b.note = note{text: "Working…"}
	return func() tea.Msg {
		result.err = action(b.ctx)
		return result
	}
}

func (b *board) conclude(result outcome) tea.Cmd {
	inItsView := b.detail != nil && result.answered != "" && b.detail.id == result.answered
	if inItsView {
		b.detail.answering = false
	}
	if result.err != nil {
		b.note = note{result.err.Error(), true}
		return nil
	}
	b.note = note{text: result.done}
	delete(b.unsent, result.typed)
	if inItsView && b.editor == nil {
		b.detail, b.changed = nil, b.now()
	}
	if result.leaves {
		return tea.Quit
	}
	return nil
}

func (b *board) send(handle, text string) tea.Cmd {
	return b.act(outcome{done: "Sent to " + handle + ".", typed: b.editor.label}, func(ctx context.Context) error {
		_, err := b.relay.Send(ctx, control.SendRequest{Agent: handle, Verb: fleet.VerbType, Text: text, By: by})
		return err
	})
}

func (b *board) toggleMute(agent fleet.Agent) tea.Cmd {
	request, done := control.MuteRequest{Agent: agent.Handle}, "Muted "+agent.Handle+" until you press m again."
	if agent.Mute != nil {
		request.Off, done = true, "Unmuted "+agent.Handle+"."
	}
	return b.act(outcome{done: done}, func(ctx context.Context) error {
		_, err := b.relay.Mute(ctx, request)
		return err
	})
}

func (b *board) retry(id string) tea.Cmd {
	return func() tea.Msg {
		count, err := b.relay.Retry(b.ctx, control.RetryRequest{ID: id})
		return outcome{done: fmt.Sprintf("Deliveries to be tried again: %d.", count), err: err}
	}
}
