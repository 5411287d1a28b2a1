package openclaw

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/internal/child"
)

// turn is what `openclaw agent --json` printed, and how it ended.
type turn struct {
	// RunID is set once the turn has begun. The orchestrator may then have acted, so the wake is never repeated.
	RunID  string
	OK     *bool
	Status string
	Error  failure
	// turnResult is at the top when the CLI ran the turn itself (--local), and in Result when the gateway did.
	turnResult
	Result  turnResult
	Posting posting `json:"deliveryStatus"`

	output string
	exit   error
}

type turnResult struct {
	Payloads []struct{ Text string }
	Meta     struct {
		FinalAssistantRawText string
		Error                 failure
	}
}

type failure struct{ Message string }

// posting says whether the reply reached a chat.
type posting struct{ Status, Reason string }

const (
	postingFailed = "failed"
	noChat        = "invalid_delivery_target"
)

func readTurn(output string, exit error) turn {
	t := turn{output: output, exit: exit}
	_ = decodeOutput(output, &t) // without JSON, the exit status decides
	return t
}

// decodeOutput reads the first object that starts a line, since a wrapper may print lines of its own around it.
func decodeOutput[T any](output string, into *T) error {
	_, object, _ := strings.Cut("\n"+output, "\n{")
	return json.NewDecoder(strings.NewReader("{" + object)).Decode(into)
}

var noChatError = regexp.MustCompile(`(?i)(channel|delivery target) is required|requires target`)

// lacksChat is true when the gateway refused --deliver before the turn.
func (t turn) lacksChat() bool { return t.RunID == "" && noChatError.MatchString(t.Error.Message) }

func (t turn) reply() string {
	var texts []string
	for _, payload := range append(t.Payloads, t.Result.Payloads...) {
		texts = append(texts, payload.Text)
	}
	if texts == nil {
		return t.output
	}
	return strings.Join(texts, "\n")
}

func (t turn) verdict() delivery.Result {
	failed := t.exit != nil || t.OK != nil && !*t.OK || t.Status == "error" || t.Status == "timeout"
	switch {
	case !failed:
		return delivery.Result{Outcome: delivery.Done, Detail: t.Posting.warning(), Instruction: child.Instruction(t.reply())}
	case t.RunID == "":
		return delivery.Result{Outcome: delivery.Again, Detail: t.cause()}
	case t.Status != "timeout" && strings.TrimSpace(t.Result.Meta.FinalAssistantRawText) == "NO_REPLY":
		return delivery.Result{Outcome: delivery.Done, Detail: "the orchestrator answered NO_REPLY"}
	}
	return delivery.Result{Outcome: delivery.Refused, Detail: t.cause() + "; the turn had begun, so it is not repeated"}
}

// cause prefers the JSON to stderr, which warns of a running turn even when the gateway is down.
func (t turn) cause() string {
	said := cmp.Or(t.Error.Message, t.Result.Meta.Error.Message, t.Status)
	if said == "" && t.exit != nil {
		return t.exit.Error()
	}
	first, _, _ := strings.Cut(strings.TrimSpace(said), "\n")
	return "openclaw: " + child.LastLine(cmp.Or(first, "it failed and gave no cause"))
}

func (p posting) warning() string {
	switch {
	case p.Reason == noChat:
		return "the reply reached no chat, because the session has none; set reply_channel and reply_to, or deliver = false"
	case strings.Contains(p.Status, postingFailed):
		return "the reply did not reach the chat: " + child.LastLine(cmp.Or(p.Reason, p.Status))
	}
	return ""
}
