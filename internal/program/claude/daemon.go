package claude

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/transcript"
)

// Left on an empty input moves a conversation into a job of the client's daemon, under a new session id.
// The client in the pane parks that job and becomes a viewer, which shows the list of jobs or any one of them.

// describeJob completes a client that runs in the daemon.
func describeJob(client *program.Client, event *program.Event) {
	folder := os.Getenv("CLAUDE_JOB_DIR")
	if folder == "" || client.Headless {
		return
	}
	client.Detached, client.OwnsPane = true, false
	if event.Kind == program.SessionBegan {
		for _, file := range sessionFiles(event.Transcript) {
			if viewer, runs := proc.Lookup(int(file.Get("pid").Int())); runs && file.Get("parkedJobId").Str == filepath.Base(folder) {
				client.MovedFrom = program.Former{SessionID: file.Get("sessionId").Str, Process: viewer.ID}
				return
			}
		}
	}
	// The daemon keeps a spare job ready. It is nobody's agent until it gets a prompt.
	waits := event.Kind == program.SessionBegan && event.Cause == spool.Started || event.Kind == program.SessionEnded || event.Kind == program.WentIdle
	client.Standby = waits && transcript.Size(event.Transcript) == 0
}

func sessionFiles(transcript string) []gjson.Result {
	return readAll(filepath.Join(configFolder(transcript), "sessions"), "*.json")
}

func (events) Hidden(client program.Observed) error {
	own := sessionFile(client)
	switch {
	case own.Get("parkedJobId").Str != "":
		return errors.New("its conversation is moving to the background")
	case client.Viewer.PID == 0:
		return nil
	case !own.Exists() || own.Get("unwatched").Bool() || !viewerShowsOwnJob(client):
		return errors.New("it runs in the background, and its pane shows the list of sessions or another one; open it there")
	}
	return nil
}

// viewerShowsOwnJob works by elimination, because the client records which viewers show a job, but not which job.
// With several at once, each must have parked a job that is being watched.
func viewerShowsOwnJob(client program.Observed) bool {
	running := func(file gjson.Result) bool { _, runs := proc.Lookup(int(file.Get("pid").Int())); return runs }
	watched, parkedBy := map[string]bool{}, map[int64]string{}
	for _, file := range sessionFiles(client.Transcript) {
		parkedBy[file.Get("pid").Int()] = file.Get("parkedJobId").Str
		if job := file.Get("jobId").Str; job != "" && !file.Get("unwatched").Bool() && !file.Get("spare").Bool() && running(file) {
			watched[job] = true
		}
	}
	var viewers []int64
	for _, attached := range readAll(filepath.Join(configFolder(client.Transcript), "daemon", "attach-journal"), "*") {
		if running(attached) {
			viewers = append(viewers, attached.Get("pid").Int())
		}
	}
	strays := func(viewer int64) bool { return !watched[parkedBy[viewer]] }
	return slices.Contains(viewers, int64(client.Viewer.PID)) && (len(watched) == 1 || len(watched) == len(viewers) && !slices.ContainsFunc(viewers, strays))
}
