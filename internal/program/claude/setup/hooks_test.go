package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
)

func TestNoRegisteredEventIsIgnored(t *testing.T) {
	adapter := Adapter()
	for _, entry := range adapter.Setup.Hooks(program.Version{99}, program.Guarding{}).Entries {
		for matched := range strings.SplitSeq(entry.Matcher, "|") {
			payload := fmt.Sprintf(`{"hook_event_name":%q,"tool_name":%[2]q,"notification_type":%[2]q}`, entry.Event, matched)
			event, err := adapter.Events.Read(strings.NewReader(payload))
			if err != nil || event.Kind == program.Ignored || event.Kind == program.CallProposed && event.Call.Kind.Prompt() == "" {
				t.Errorf("%s is registered, and says nothing: %v", payload, err)
			}
		}
	}
}
