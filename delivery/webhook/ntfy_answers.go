package webhook

import (
	"bufio"
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// ntfySilence is when a stream counts as dead; ntfy sends a keepalive every 45 seconds.
const ntfySilence = 100 * time.Second

// ntfyAnswers is ntfy with answers = true.
type ntfyAnswers struct {
	ntfy
	// cursor is the id of the last press that was handled, so that a restart tells nobody twice.
	cursor remote.Store[string]
}

func (n ntfyAnswers) Listen(ctx context.Context) {
	remote.Poll(ctx, n.Setup, "reading answers", 2*time.Second, n.stream)
}

func (n ntfyAnswers) stream(ctx context.Context) error {
	server, err := n.server()
	if err != nil {
		return err
	}
	since, err := n.cursor.Read()
	if err != nil {
		return err
	}
	address := server.root.JoinPath(server.replyTopic, "json")
	query := address.Query()
	query.Set("since", cmp.Or(since, "all"))
	address.RawQuery = query.Encode()

	connection, hangUp := context.WithCancel(ctx)
	defer hangUp()
	silence := time.AfterFunc(ntfySilence, hangUp)
	defer silence.Stop()
	request, err := n.request(connection, http.MethodGet, address, nil, nil)
	if err != nil {
		return err
	}
	response, err := remote.Open(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if failure := (remote.Response{Status: response.StatusCode, Header: response.Header}).Failure(); failure != nil {
		explainNtfy(remote.Response{}, failure)
		return failure
	}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		silence.Reset(ntfySilence)
		if event := gjson.Parse(lines.Text()); event.Get("event").Str == "message" {
			if err := n.handle(ctx, server, event.Get("id").Str, event.Get("message").Str); err != nil {
				return err
			}
		}
	}
	return nil
}

// handle gives no sign to whoever posts without a token of ours.
func (n ntfyAnswers) handle(ctx context.Context, server ntfyServer, id, data string) error {
	told, err := n.offers.Press(ctx, data, "ntfy "+n.Name)
	if told == "" || ctx.Err() != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, remote.Timeout)
	defer cancel()
	if err := n.publish(ctx, server, ntfyMessage{Topic: server.topic, Message: plain.Clip(told, ntfyLimit/2), Priority: ntfyQuiet}); err != nil {
		n.Log.Printf("%s: telling the outcome: %v", n.Name, err)
	}
	return n.cursor.Set(func(cursor *string) { *cursor = id })
}

// Withdraw dismisses the notification on phones. An older server does not know the call, which does no harm.
func (n ntfyAnswers) Withdraw(ctx context.Context, wakeID string, _ fleet.Settlement) {
	offer := n.offers.Close(wakeID)
	if offer == nil {
		return
	}
	server, err := n.server()
	ctx, cancel := context.WithTimeout(ctx, remote.Timeout)
	defer cancel()
	for part := 0; err == nil && part*ntfyMaxActions < len(offer.Choices); part++ {
		_, err = n.send(ctx, http.MethodPut, server.root.JoinPath(server.topic, ntfyPart(wakeID, part), "clear"), nil, nil, nil)
	}
}
