package top

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/wake"
)

func (r *rig) Restart(_ context.Context, request control.RestartRequest) (control.Launched, error) {
	return control.Launched{LeftOut: []string{"--settings"}}, r.called("restart", request.Agent, "by", request.By)
}

func TestALostAgentIsRestartedWithOneKey(t *testing.T) {
	inRig(t, func(r *rig) {
		r.give(fleet.Status{Agents: []fleet.Agent{{Session: wake.Session{Handle: "api-1"}, State: wake.StateTerminated, Status: wake.StatusSessionLost}}})
		if !slices.Contains(r.hints(), "S restart") {
			t.Errorf("the hints are %q", r.hints())
		}
		r.keys("S")
		if !slices.Equal(r.calls, []string{"restart api-1 by top"}) || !strings.Contains(r.note.text, "leaves out --settings") {
			t.Errorf("calls %q, note %q", r.calls, r.note.text)
		}
	})
}
