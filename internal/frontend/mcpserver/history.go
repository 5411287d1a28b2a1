package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
)

const showHelp = `Read one whole wake: the agent's task, its full response or request, what "always" would allow, and who dealt with it.`

type showInput struct {
	ID string `json:"id" jsonschema:"the wake's id, or a start of it that no other has"`
}

func (t tools) show(ctx context.Context, in showInput) (told, error) {
	record, err := t.client.Show(ctx, in.ID)
	return tell(record.Wake, record.Settled, false), err
}

const logHelp = `List past wakes, one line each and oldest first, with every send and what became of each prompt: the decision, by whom, after how long.`

type logInput struct {
	Agent    string   `json:"agent,omitempty" jsonschema:"only this agent, by any of its names or a glob"`
	Since    string   `json:"since,omitempty" jsonschema:"such as 8h, 22:00 or 2026-03-01"`
	Triggers []string `json:"triggers,omitempty" jsonschema:"only these triggers, or with ! in front all but these"`
	Grep     string   `json:"grep,omitempty" jsonschema:"a regular expression for what was said or done"`
	Last     int      `json:"last,omitempty" jsonschema:"how many of the newest that fit, up to 100; 20 if left out"`
}

type logLines struct {
	Lines []string `json:"lines"`
}

func (t tools) log(ctx context.Context, in logInput) (_ logLines, err error) {
	const usual, most = 20, 100
	if in.Last < 0 || in.Last > most {
		return logLines{}, fmt.Errorf("last is from 1 to %d", most)
	}
	query := client.LogQuery{Agent: in.Agent, Grep: in.Grep, Last: new(cmp.Or(in.Last, usual))}
	if query.Triggers, err = client.ParseTriggers(in.Triggers, true); err == nil && in.Since != "" {
		query.Since, err = client.ParseSince(in.Since, time.Now())
	}
	if err != nil {
		return logLines{}, err
	}
	lines := []string{}
	err = t.client.Log(ctx, query, func(l client.Logged) error {
		lines = append(lines, l.Line())
		return nil
	})
	return logLines{lines}, err
}

const reportHelp = `Sum up each agent: its turns, time worked, time waited for an answer, requests allowed and denied, errors, and what it does now. "waiting" is what still needs someone, longest wait first.`

type reportInput struct {
	Since string `json:"since,omitempty" jsonschema:"such as 8h, 22:00 or 2026-03-01; 24h if left out"`
}

func (t tools) report(ctx context.Context, in reportInput) (fleet.Report, error) {
	since, err := client.ParseSince(cmp.Or(in.Since, client.ReportReach.String()), time.Now())
	if err != nil {
		return fleet.Report{}, err
	}
	return t.client.Report(ctx, since)
}
