package wake_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/wakerelay/wakerelay/wake"
)

// An orchestrator decodes a line of `wakerelay wait --json`, and sees what the agent asks for.
func Example() {
	line := `{"wake_message_version": 2, "session": {"handle": "warden-1"}, "trigger": "permission_prompt",
		"prompt": {"kind": "permission", "tool_name": "Bash", "tool_input": {"command": "sh \u202egpj.sh"}, "subject_key": "command"}}`
	var w wake.Wake
	if err := json.Unmarshal([]byte(line), &w); err != nil {
		log.Fatal(err)
	}
	if w.Trigger == wake.TriggerPermission {
		command, _ := w.Prompt.Subject()
		fmt.Println(w.Session.Handle, "wants to run:", wake.SpelledOut(command))
	}
	// Output: warden-1 wants to run: sh <U+202E>gpj.sh
}

func ExamplePrintable() {
	fmt.Println(wake.Printable("\x1b[32mPASS\x1b[0m 12 tests"))
	// Output: PASS 12 tests
}
