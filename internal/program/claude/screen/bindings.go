package screen

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// readBindings reads keybindings.json from the client's folder, which holds each transcript as projects/PROJECT/SESSION.jsonl.
func readBindings(transcript string) program.Bindings {
	file := filepath.Join(transcript, "../../../keybindings.json")
	data, err := os.ReadFile(file)
	text := strings.TrimPrefix(string(data), "\ufeff")
	if transcript == "" || err != nil || !gjson.Valid(text) {
		return program.UsualBindings()
	}
	actions := map[string]string{"enter": "chat:submit", "ctrl+x enter": "chat:queueSubmit", "escape": "chat:cancel"}
	aliases := strings.NewReplacer("escape", "escape", "esc", "escape", "return", "enter", "control+", "ctrl+", "meta+", "alt+", "option+", "alt+", "opt+", "alt+")
	for _, block := range gjson.Get(text, "bindings").Array() {
		if context := block.Get("context").Str; context != "Chat" && context != "Global" {
			continue
		}
		for chord, action := range block.Get("bindings").ForEach {
			// An Enter that is bound to nothing still submits.
			if name := aliases.Replace(strings.ToLower(chord.Str)); name != "enter" || action.Str != "" {
				actions[name] = action.Str
			}
		}
	}
	// The built-in chords come first, because they also work on a client that is too old to obey the file.
	chords := append([]string{"enter", "ctrl+x enter", "escape"}, slices.Sorted(maps.Keys(actions))...)
	find := func(wanted ...string) []pane.Key {
		for _, chord := range chords {
			if keys := keysOf(chord); keys != nil && slices.Contains(wanted, actions[chord]) {
				return keys
			}
		}
		return nil
	}
	return program.Bindings{Submit: find("chat:submit", "chat:queueSubmit"), Stop: find("chat:cancel"), File: file}
}

// keysOf translates a chord such as "ctrl+x enter". It is nil for one that a plain terminal cannot send, such as "shift+enter".
func keysOf(chord string) (keys []pane.Key) {
	named := map[string]pane.Key{"enter": pane.Enter, "escape": pane.Escape, "tab": pane.Tab}
	for stroke := range strings.FieldsSeq(chord) {
		stroke, alt := strings.CutPrefix(stroke, "alt+")
		stroke, ctrl := strings.CutPrefix(stroke, "ctrl+")
		key := named[stroke]
		switch letter := len(stroke) == 1 && stroke >= "a" && stroke <= "z"; {
		case letter && ctrl:
			key = pane.Key("C-" + stroke)
		case letter:
			key = pane.Key(stroke)
		case ctrl || key == "":
			return nil
		}
		if alt {
			key = "M-" + key
		}
		keys = append(keys, key)
	}
	return keys
}
