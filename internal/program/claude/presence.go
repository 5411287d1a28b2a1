package claude

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
)

// configFolder is where the client keeps its files. A transcript is projects/PROJECT/SESSION.jsonl in there.
func configFolder(transcript string) string {
	return filepath.Dir(filepath.Dir(filepath.Dir(transcript)))
}

// readJSON is empty for a file that is missing or half written.
func readJSON(path string) gjson.Result {
	data, _ := os.ReadFile(path)
	if !gjson.ValidBytes(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}

// readAll reads the files in folder whose names fit pattern, which may name one level of subfolders.
func readAll(folder, pattern string) (contents []gjson.Result) {
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	for _, name := range names {
		contents = append(contents, readJSON(filepath.Join(folder, name)))
	}
	return contents
}

// sessionFile is the undocumented file in which a running client keeps its status. It is empty if it is another session's.
func sessionFile(client program.Observed) gjson.Result {
	if client.Transcript == "" || client.Process.PID == 0 {
		return gjson.Result{}
	}
	file := readJSON(filepath.Join(configFolder(client.Transcript), "sessions", strconv.Itoa(client.Process.PID)+".json"))
	if file.Get("sessionId").Str != client.SessionID {
		return gjson.Result{}
	}
	return file
}

func (events) Presence(client program.Observed) program.Presence {
	file := sessionFile(client)
	since := program.Plausible(time.UnixMilli(file.Get("statusUpdatedAt").Int()))
	switch file.Get("status").Str {
	case "idle", "shell": // A background shell or monitor may run for ever, so nobody waits for it.
		return program.Presence{Doing: program.Resting, Since: since}
	case "busy":
		if ended := restsWithTeam(client); !ended.IsZero() {
			return program.Presence{Doing: program.Resting, Since: ended}
		}
		return program.Presence{Doing: program.Working, Since: since}
	}
	return program.Presence{}
}

// restsWithTeam is when a lead's turn ended, if all its teammates in other panes rest. It calls itself busy for as long as they exist.
func restsWithTeam(client program.Observed) time.Time {
	for _, team := range readAll(filepath.Join(configFolder(client.Transcript), "teams"), "*/config.json") {
		if team.Get("leadProcess.pid").Int() != int64(client.Process.PID) {
			continue
		}
		inPanes := team.Get(`members.#(backendType!="in-process")#`).Array()
		works := func(member gjson.Result) bool { return member.Get("isActive").Type != gjson.False }
		if len(inPanes) > 0 && !slices.ContainsFunc(inPanes, works) {
			return endOfTurn(client.Transcript)
		}
	}
	return time.Time{}
}
