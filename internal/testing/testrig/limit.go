package testrig

import (
	"fmt"
	"strings"
	"time"
)

// Subscribe gives the installed client a placeholder subscription in place of its API key. Only a subscription has usage limits.
func (h *Home) Subscribe() {
	h.T.Helper()
	script := h.Path + "/claude"
	h.Write(script, strings.Replace(h.Read(script), "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=", 1))
}

// UsageLimit adds a scene in which a subscription's limit is reached. A client sends a failed prompt again with
// the next one, so the scene plays on until Scene replaces it.
func (m *Model) UsageLimit(name string, resets time.Time) {
	m.Scene(name, fmt.Sprintf(`[{"status":429,"error":{"type":"rate_limit_error","message":"The usage limit is reached"},"headers":{
"anthropic-ratelimit-unified-status":"rejected","anthropic-ratelimit-unified-reset":%d,"anthropic-ratelimit-unified-representative-claim":"five_hour"}}]`, resets.Unix()))
}
