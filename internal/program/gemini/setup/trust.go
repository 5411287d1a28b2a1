package setup

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
)

// Obstacles only reads the program's record of trust. To give it is for the user alone.
func (setup) Obstacles(context.Context) []program.Obstacle {
	folder, err := os.Getwd()
	if err != nil || trusted(folder) {
		return nil
	}
	return []program.Obstacle{{
		Summary:    "Gemini CLI runs no hook in " + folder + ", because you have not trusted that folder",
		Remedy:     "if you work there, start gemini in it and trust the folder when it asks, or with /permissions",
		CostsWakes: true,
	}}
}

// trusted follows the program's rule: of the entries that cover a folder, the longest decides.
func trusted(folder string) bool {
	settings, _ := userFile("settings.json")
	list, _ := userFile("trustedFolders.json")
	switch forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case forced == "false", os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return false
	case forced == "true", read(settings).Get("security.folderTrust.enabled").Type == gjson.False:
		return true
	}
	longest, level := "", ""
	for path, entry := range read(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), list)).Map() {
		covered := path
		if entry.Str == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		if inside, err := filepath.Rel(resolved(covered), resolved(folder)); err == nil && filepath.IsLocal(inside) && len(path) > len(longest) {
			longest, level = path, entry.Str
		}
	}
	return level == "TRUST_FOLDER" || level == "TRUST_PARENT"
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

func read(path string) gjson.Result {
	text, _ := os.ReadFile(path)
	return gjson.ParseBytes(standard(text))
}

// standard is a file without its comments. It is empty if the file has a mistake.
func standard(text []byte) []byte {
	text, err := hujson.Standardize(bytes.Clone(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err != nil {
		return nil
	}
	return text
}
