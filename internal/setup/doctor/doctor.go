// Package doctor finds what keeps wakes from arriving, and mends what is safe to mend. It alerts nobody.
package doctor

import (
	"context"
	"fmt"
	"os"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
)

// Level is how much a finding matters.
type Level string

// The levels. A problem costs wakes or secrets; a warning may be as the user wants it.
const (
	OK      Level = "ok"
	Fixed   Level = "fixed"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the result of one check. Every warning and problem has a remedy.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Summary string `json:"summary"`
	Remedy  string `json:"remedy,omitempty"`
	// Fixable is true when --fix would apply the remedy.
	Fixable bool `json:"fixable,omitempty"`
}

// Doctor examines one user's installation.
type Doctor struct {
	Dirs     paths.Dirs
	Programs program.List
	Kinds    delivery.Kinds
	Status   func(context.Context) (fleet.Status, error)
	Hosts    func(context.Context) ([]fleet.Host, error)
	// Fix applies the safe remedies.
	Fix bool
}

// visit is one run of the checks, each of which may use what an earlier one learnt.
type visit struct {
	Doctor
	check    string
	findings []Finding

	config   *registry.Config
	programs []*programVisit
	status   fleet.Status
}

// Examine runs every check.
func (d Doctor) Examine(ctx context.Context) []Finding {
	v := &visit{Doctor: d}
	v.findPrograms()
	v.config, _ = d.Kinds.Load(d.Dirs.ConfigFile()) // checkConfig reports the mistakes
	for _, each := range []struct {
		name string
		run  func(context.Context)
	}{
		{"client", v.eachProgram((*programVisit).checkClient)},
		{"config", v.checkConfig},
		{"permissions", v.checkPermissions},
		{"hook", v.eachProgram((*programVisit).checkHook)},
		{"registration", v.eachProgram((*programVisit).checkRegistration)},
		{"relay", v.checkRelay},
		{"cursor", v.checkCursors},
		{"hub", v.checkLink},
		{"multiplexer", v.checkMultiplexer},
		{"agents", v.checkAgents},
		{"", v.checkKinds}, // each kind names its own checks
		{"destination", v.checkDestinations},
	} {
		v.check = each.name
		each.run(ctx)
	}
	return v.findings
}

func (v *visit) ok(format string, args ...any) { v.report(OK, "", format, args...) }

func (v *visit) report(level Level, remedy, format string, args ...any) {
	v.findings = append(v.findings, Finding{Check: v.check, Level: level, Summary: fmt.Sprintf(format, args...), Remedy: remedy})
}

// mend gives the last finding a remedy that is safe to apply.
func (v *visit) mend(fix func() error) {
	last := &v.findings[len(v.findings)-1]
	if !v.Fix {
		last.Fixable = true
	} else if err := fix(); err != nil {
		last.Summary += "; --fix failed: " + err.Error()
	} else {
		last.Level, last.Remedy = Fixed, ""
	}
}

// orOK runs checks, and says all is well if they found nothing.
func (v *visit) orOK(summary string, checks func()) {
	before := len(v.findings)
	if checks(); len(v.findings) == before {
		v.ok("%s", summary)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
