package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/setup/effective"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func (v *visit) checkRelay(ctx context.Context) {
	var err error
	if v.status, err = v.Status(ctx); err != nil {
		v.report(Problem, "run `wakerelay serve` to see why, and read "+v.Dirs.Log(), "%v", err)
		return
	}
	summary := "not running; the next event starts it"
	if v.status.RelayPID != 0 {
		summary = fmt.Sprintf("running as process %d", v.status.RelayPID)
	}
	level := Warning
	if v.status.RelayFrozen || v.status.RelayPID == 0 && len(spool.List(v.Dirs)) > 0 {
		level = Problem // wakes wait, and asking for the status did not start a relay for them
	}
	v.orOK(summary, func() {
		for _, problem := range v.status.Problems {
			if !strings.Contains(problem, v.Dirs.ConfigFile()) { // checkConfig has said that
				v.report(level, "see "+v.Dirs.Log(), "%s", problem)
			}
		}
	})
}

func (v *visit) setupOf(name string) delivery.Setup {
	return delivery.Setup{
		Name: name, Destination: v.config.Destinations[name], Config: v.config, Dirs: v.Dirs, Programs: v.Programs,
		Log: logfile.Log{Path: v.Dirs.Log(), Source: "doctor"},
	}
}

func (v *visit) reportFinding(prefix string, finding delivery.Finding) {
	level := OK
	if finding.Problem {
		level = Problem
	} else if finding.Remedy != "" {
		level = Warning
	}
	v.report(level, finding.Remedy, "%s%s", prefix, finding.Summary)
}

func (v *visit) checkKinds(ctx context.Context) {
	for _, kind := range v.Kinds {
		var enabled []delivery.Setup
		for _, name := range slices.Sorted(maps.Keys(v.config.Destinations)) {
			if setup := v.setupOf(name); setup.Type == kind.Type && setup.Keys != nil && !setup.Off() {
				enabled = append(enabled, setup)
			}
		}
		for _, check := range kind.Checks {
			v.check = check.Name
			v.reportFinding("", check.Run(ctx, enabled))
		}
	}
}

func (v *visit) checkDestinations(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(v.config.Destinations)) {
		d := v.config.Destinations[name]
		if d.Off() {
			v.ok("%s is off", name)
			continue
		}
		v.orOK(fmt.Sprintf("%s (%s); `wakerelay test %s` sends it a sample", name, d.Type, plain.Quote(name)), func() {
			v.checkSetUp(ctx, name)
			v.checkDeliveries(name)
		})
	}
}

func (v *visit) checkSetUp(ctx context.Context, name string) {
	setup := v.setupOf(name)
	if examiner, ok := delivery.New(setup).(delivery.Examiner); ok {
		for _, finding := range examiner.Examine(ctx, v.status.Agents) {
			v.reportFinding(name+": ", finding)
		}
	}
	for _, secret := range effective.Secrets(setup.Destination) {
		_, err := secret.Reveal()
		if variable, ok := strings.CutPrefix(string(secret), "env:"); ok && err != nil {
			v.report(Warning, "set it wherever agents or the relay are started, or use file:PATH", "%s: %s is not set in this shell", name, variable)
		} else if err != nil {
			v.report(Problem, "put the secret in that file", "%s: %v", name, err)
		}
	}
}

func (v *visit) checkDeliveries(name string) {
	for _, d := range v.status.Destinations {
		if d.Name != name {
			continue
		}
		if d.Problem != "" {
			v.report(Problem, "mend that, then try `wakerelay test "+plain.Quote(name)+"`", "%s: %s", name, d.Problem)
		}
		if d.Failed > 0 {
			v.report(Warning, "`wakerelay retry` sends them again", "%s: %d failed for good", name, d.Failed)
		}
	}
}
