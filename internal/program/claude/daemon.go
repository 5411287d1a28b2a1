package claude

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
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
	case !own.Exists() || own.Get("unwatched").Bool() || !viewerShowsOwnJob(client, own.Get("name").Str):
		return errors.New("it runs in the background, and nothing shows that its pane is on this conversation; open it there, and close or rename any of the same name")
	}
	return nil
}

// viewerShowsOwnJob works by elimination, because the client records which viewers show a job, but not which job.
// With several jobs on show, only the pane's title tells them apart.
func viewerShowsOwnJob(client program.Observed, name string) bool {
	running := func(file gjson.Result) bool { _, runs := proc.Lookup(int(file.Get("pid").Int())); return runs }
	attached := func(file gjson.Result) bool {
		return file.Get("pid").Int() == int64(client.Viewer.PID) && running(file)
	}
	if !slices.ContainsFunc(readAll(filepath.Join(configFolder(client.Transcript), "daemon", "attach-journal"), "*"), attached) {
		return false
	}
	var others []string
	for _, file := range sessionFiles(client.Transcript) {
		watched := file.Get("jobId").Str != "" && !file.Get("unwatched").Bool() && !file.Get("spare").Bool()
		if watched && file.Get("pid").Int() != int64(client.Process.PID) && running(file) {
			others = append(others, file.Get("name").Str)
		}
	}
	return len(others) == 0 || client.Pane != nil && !slices.Contains(others, name) && isTitled(*client.Pane, name)
}

// isTitled allows for the sign of activity that the client may put before the name.
func isTitled(ref pane.Ref, name string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	title, err := ref.Title(ctx)
	sign, size := utf8.DecodeRuneInString(title)
	return err == nil && name != "" && (title == name || !unicode.IsLetter(sign) && !unicode.IsDigit(sign) && title[size:] == " "+name)
}
