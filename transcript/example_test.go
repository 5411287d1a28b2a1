package transcript_test

import (
	"encoding/json"
	"fmt"

	"github.com/wakerelay/wakerelay/transcript"
)

// Reading stops at the newest prompt, so the earlier turns cost nothing.
func ExampleBackward() {
	for offset, line := range transcript.Backward("testdata/example.jsonl", 1<<20, "text") {
		var record struct{ Role, Text string }
		if json.Unmarshal(line, &record) != nil {
			continue // the writer may be in the middle of this line
		}
		fmt.Println(offset, record.Role, record.Text)
		if record.Role == "user" {
			break
		}
	}
	// Output:
	// 107 agent They pass.
	// 67 user Run the tests.
}
