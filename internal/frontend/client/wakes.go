package client

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Show is one wake with all that became of it.
func (c Client) Show(ctx context.Context, id string) (fleet.Record, error) {
	if _, err := c.sync(ctx, control.SyncRequest{}); err != nil {
		return fleet.Record{}, err
	}
	return c.StoredRecord(ctx, id)
}

// StoredRecord is Show from the journal alone.
func (c Client) StoredRecord(ctx context.Context, id string) (record fleet.Record, err error) {
	err = c.read(ctx, func(reader *journal.Reader) error {
		if record, err = reader.Record(id); err != nil {
			return err
		}
		return prepare(reader, &record.Wake)
	})
	return record, err
}

// Log gives each wake in the journal, oldest first and noise too. With follow it goes on until ctx ends.
// A name keeps it to the agents that the name fits.
func (c Client) Log(ctx context.Context, name string, follow bool, each func(wake.Wake) error) error {
	filter, first := journal.Filter{Limit: 200}, true
	list := func(reader *journal.Reader) error {
		if err := narrow(reader, &filter, name); err != nil {
			return err
		}
		if first && name != "" && len(filter.Handles) == 0 {
			c.note("No agent in the journal is called %q; `wakerelay status` lists them.", name)
		}
		first = false
		return listWakes(reader, &filter, each)
	}
	attempt := func() error {
		return c.follow(ctx, ctx, func(reader *journal.Reader) (done bool, err error) { return false, list(reader) }, follow)
	}
	if !follow {
		return attempt()
	}
	return c.outlast(ctx, attempt)
}

func listWakes(reader *journal.Reader, filter *journal.Filter, each func(wake.Wake) error) error {
	for {
		entries, err := reader.Entries(*filter)
		for _, entry := range entries {
			if err := prepare(reader, &entry.Wake); err != nil {
				return err
			}
			if err := each(entry.Wake); err != nil {
				return err
			}
			filter.After = entry.Seq
		}
		if err != nil {
			return err
		}
		if len(entries) < filter.Limit {
			filter.After = max(filter.After, filter.Until)
			return nil
		}
	}
}

// narrow ends the filter at the newest position, and keeps it to the agents that name fits.
func narrow(reader *journal.Reader, filter *journal.Filter, name string) (err error) {
	// An agent that appears later is not among the handles, so its wakes must lie past the end.
	if filter.Until, err = reader.End(); err != nil || name == "" {
		return err
	}
	sessions, err := reader.Sessions(*filter)
	filter.Handles = handlesFitting(name, sessions)
	return err
}

func handlesFitting(name string, sessions []wake.Session) []string {
	handles := []string{}
	for _, session := range sessions {
		if names.Match(name, session) != names.No {
			handles = append(handles, session.Handle)
		}
	}
	return handles
}

// promptInAction finds the id of the prompt that an action answers.
var promptInAction = regexp.MustCompile(`^wakerelay (?:answer|send .* --prompt) (\S+)`)

// prepare makes a stored wake fit to give out. Its actions are from when it was made, so those for a prompt
// that has closed since are taken out: a key that was meant for the dialog would now reach something else.
func prepare(reader *journal.Reader, w *wake.Wake) error {
	w.PaneContent = nil
	id := ""
	if w.Prompt != nil {
		id = w.ID
	}
	// A wake that came while a prompt was open has the actions of that prompt.
	for _, action := range w.Actions {
		if match := promptInAction.FindStringSubmatch(action); match != nil {
			id = match[1]
		}
	}
	if id == "" {
		return nil
	}
	agent, err := reader.Agent(w.Session.Handle)
	if agent == nil || !slices.Contains(agent.OpenPrompts, id) {
		w.Actions = slices.DeleteFunc(w.Actions, func(action string) bool { return !strings.HasSuffix(action, " "+fleet.VerbSnapshot) })
	}
	return err
}
