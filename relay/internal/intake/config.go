package intake

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// awayLimit is how long a config file may be missing or empty before that counts as the user's wish.
// Editors, dotfile managers and git all take the file away for a moment.
const awayLimit = 5 * time.Minute

// followConfig loads the file when it has changed. While it is broken or away, the last good one stays in force.
// A relay that has had none stores wakes, and routes them once there is one.
func (in *Intake) followConfig() {
	saved := files.Stamp(in.state.Dirs.ConfigFile())
	stamp, present := cmp.Or(saved, "none"), saved != ""
	if stamp == in.configStamp {
		return
	}
	away := ""
	if until := in.expectedBackBy(present); time.Now().Before(until) {
		away = fmt.Sprintf("%s is missing or empty; if it is not back by %s, the defaults apply", in.state.Dirs.ConfigFile(), until.Local().Format("15:04"))
	}
	if in.state.View(func() { in.configAway = away }); away != "" {
		in.configStamp = ""
		return
	}
	in.configStamp = stamp
	if config, err := in.state.LoadConfig(); err != nil {
		in.state.Log.Printf("%v", err)
	} else {
		in.configure(config, stamp)
	}
}

// expectedBackBy is the zero time unless a config file that was there has gone. Two empty files in the state folder
// carry that from one relay to the next: one says that the config was there, and the other's age says since when it is away.
func (in *Intake) expectedBackBy(present bool) time.Time {
	seen, away := in.state.Dirs.ConfigSeen(), in.state.Dirs.ConfigAway()
	if present {
		if file, err := files.Open(seen, os.O_WRONLY); err == nil {
			_ = file.Close()
		}
		_ = os.Remove(away)
		return time.Time{}
	}
	if now := time.Now(); os.Rename(seen, away) == nil {
		_ = os.Chtimes(away, now, now)
	}
	info, err := os.Stat(away)
	if err != nil || time.Since(info.ModTime()).Abs() >= awayLimit {
		return time.Time{}
	}
	return info.ModTime().Add(awayLimit)
}
