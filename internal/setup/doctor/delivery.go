package doctor

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/delivery/desktop"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/sound"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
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
	if v.status.RelayPID == 0 && len(spool.List(v.Dirs)) > 0 {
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

// wants is true when a desktop destination has a switch on.
func (v *visit) wants(setting func(registry.Destination) *bool) bool {
	for _, d := range v.config.Destinations {
		if d.Type == registry.TypeDesktop && !d.Off() && registry.On(setting(d)) {
			return true
		}
	}
	return false
}

func (v *visit) checkDesktop(ctx context.Context) {
	if !v.wants(func(d registry.Destination) *bool { return d.Popup }) {
		v.ok("pop-ups are off")
	} else if server, err := desktop.Diagnose(ctx, spool.DisplayEnv()); err != nil {
		v.report(Warning, "start agents from a desktop session; on a server, set popup = false under [destinations.desktop]", "no pop-ups: %v", err)
	} else {
		v.ok("%s", server)
	}
}

func (v *visit) checkAudio(ctx context.Context) {
	if !v.wants(func(d registry.Destination) *bool { return d.Sound }) {
		v.ok("sound is off")
	} else if backend, err := sound.Diagnose(ctx); err != nil {
		v.report(Warning, "see `wakerelay sounds devices`; on a server, set sound = false under [destinations.desktop]", "no sound: %v", err)
	} else {
		v.ok("%s", backend)
	}
}

func (v *visit) checkDestinations(context.Context) {
	for _, name := range slices.Sorted(maps.Keys(v.config.Destinations)) {
		d := v.config.Destinations[name]
		if d.Off() {
			v.ok("%s is off", name)
			continue
		}
		v.orOK(fmt.Sprintf("%s (%s); `wakerelay test %s` sends it a sample", name, d.Type, plain.Quote(name)), func() {
			v.checkSetUp(name, d)
			v.checkDeliveries(name)
		})
	}
}

func (v *visit) checkSetUp(name string, d registry.Destination) {
	command := d.Command
	if len(command) == 0 && d.Type == registry.TypeOpenClaw {
		command = []string{"openclaw"}
	}
	if len(command) > 0 {
		if _, err := exec.LookPath(registry.ExpandHome(command[0])); err != nil {
			v.report(Problem, "install it, or give its whole path in `command`", "%s: %v", name, err)
		}
	}
	if d.Type == registry.TypePane {
		if _, err := fleet.Find(v.status.Agents, d.Target); err != nil {
			v.report(Warning, "start that agent, or change `target`; its wakes wait meanwhile", "%s: %v", name, err)
		}
	}
	for _, secret := range secretsOf(d) {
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
