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

// agentName is a name that keeps a wait or a log to some agents.
type agentName string

// pin turns the name of a place, such as a branch, into the handle of the one agent there, and fails if there are several.
// A name that agents are called by stays as it is, and may fit several. known is false if the name fits no agent.
func (n *agentName) pin(agents []*journal.Agent) (known bool, err error) {
	var there []fleet.Agent
	for _, agent := range agents {
		if names.Selects(string(*n), agent.Session) {
			return true, nil
		}
		if names.Match(string(*n), agent.Session) != names.No {
			there = append(there, agent.Agent)
		}
	}
	if len(there) == 0 {
		return false, nil
	}
	found, err := fleet.Find(there, string(*n))
	*n = agentName(found.Handle)
	return true, err
}

func (n agentName) handlesIn(sessions []wake.Session) []string {
	handles := []string{}
	for _, session := range sessions {
		if names.Selects(string(n), session) {
			handles = append(handles, session.Handle)
		}
	}
	return handles
}

// migrate has the relay bring a journal of an earlier release up to date, for a read that needs the newer indexes.
func (c Client) migrate(ctx context.Context) {
	outdated := false
	_ = c.readOnce(func(reader *journal.Reader) error { outdated = reader.Outdated(); return nil })
	if outdated {
		_, _ = c.syncWithRelay(ctx, control.SyncRequest{}) // The read works without them, and reports what is wrong.
	}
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
