package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const (
	telegramLongPoll  = 30 * time.Second
	telegramToastSize = 200
)

// telegramAnswers is telegram with answers = true.
type telegramAnswers struct{ telegram }

type telegramPoll struct {
	Offset  int64    `json:"offset,omitempty"`
	Timeout int      `json:"timeout"`
	Kinds   []string `json:"allowed_updates"`
}

type telegramUpdate struct {
	ID      int64             `json:"update_id"`
	Message *telegramIncoming `json:"message"`
	Press   *telegramPress    `json:"callback_query"`
}

type telegramPeer struct {
	ID int64 `json:"id"`
}

type telegramIncoming struct {
	ID      int64             `json:"message_id"`
	From    telegramPeer      `json:"from"`
	Chat    telegramPeer      `json:"chat"`
	Text    string            `json:"text"`
	ReplyTo *telegramIncoming `json:"reply_to_message"`
}

type telegramPress struct {
	ID   string       `json:"id"`
	From telegramPeer `json:"from"`
	Data string       `json:"data"`
}

type telegramToast struct {
	ID   string `json:"callback_query_id"`
	Text string `json:"text"`
}

type telegramMessageRef struct {
	ChatID    int64 `json:"chat_id"`
	MessageID int64 `json:"message_id"`
}

// Listen stores no offset: Telegram keeps an update until the next poll confirms it, and a repeat finds its offer spent.
func (t telegramAnswers) Listen(ctx context.Context) {
	poll := telegramPoll{Timeout: int(telegramLongPoll.Seconds()), Kinds: []string{"message", "callback_query"}}
	remote.Poll(ctx, t.Setup, "reading answers", 500*time.Millisecond, func(ctx context.Context) error {
		bounded, cancel := context.WithTimeout(ctx, telegramLongPoll+remote.Timeout)
		defer cancel()
		response, err := t.call(bounded, "getUpdates", remote.JSON(poll))
		if err != nil {
			return err
		}
		// After a quiet week Telegram numbers updates anew, so an offset is used only once.
		poll.Offset = 0
		for _, raw := range response.Get("result").Array() {
			var update telegramUpdate
			if json.Unmarshal([]byte(raw.Raw), &update) == nil {
				if err := t.handle(ctx, update); err != nil {
					return err
				}
			}
			poll.Offset = update.ID + 1
		}
		return nil
	})
}

func (t telegramAnswers) handle(ctx context.Context, update telegramUpdate) error {
	switch {
	case update.Press != nil && t.admits(update.Press.From):
		return t.handlePress(ctx, update.Press)
	case update.Message != nil && update.Message.ReplyTo != nil:
		return t.handleReply(ctx, update.Message)
	}
	return nil
}

func (t telegramAnswers) admits(user telegramPeer) bool {
	allowed := slices.Contains(t.AllowedUsers, user.ID)
	if !allowed {
		t.Log.Printf("%s: ignored an answer from Telegram user %d, who is not in allowed_users", t.Name, user.ID)
	}
	return allowed
}

func (t telegramAnswers) by(user telegramPeer) string {
	return fmt.Sprintf("telegram user %d", user.ID)
}

func (t telegramAnswers) handlePress(ctx context.Context, press *telegramPress) error {
	told, err := t.offers.Press(ctx, press.Data, t.by(press.From))
	if err != nil {
		return err
	}
	if told == "" {
		told = "That button has expired; nothing changed."
	}
	told = plain.Clip(told, telegramToastSize)
	// Telegram refuses a toast for a press that waited while the relay was away.
	if t.tell(ctx, "answerCallbackQuery", remote.JSON(telegramToast{press.ID, told})) != nil {
		_ = t.tell(ctx, "sendMessage", remote.JSON(t.message(told, "")))
	}
	return nil
}

func (t telegramAnswers) handleReply(ctx context.Context, message *telegramIncoming) error {
	quoted := telegramMessageName(message.Chat.ID, message.ReplyTo.ID)
	offer, err := t.offers.Find(func(offer remote.Offer) bool { return offer.Message == quoted })
	if offer == nil || !t.admits(message.From) {
		return err
	}
	send := t.message(plain.Clip(t.offers.Reply(ctx, *offer, message.Text, t.by(message.From)), telegramLimit), "")
	send.ReplyTo.MessageID = message.ID
	_ = t.tell(ctx, "sendMessage", remote.JSON(send))
	return nil
}

// tell is a call that is tried once, and logged if it fails.
func (t telegramAnswers) tell(ctx context.Context, method string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, remote.Timeout)
	defer cancel()
	_, err := t.call(ctx, method, body)
	if err != nil {
		t.Log.Printf("%s: %s: %v", t.Name, method, err)
	}
	return err
}

// Withdraw takes the buttons off the message.
func (t telegramAnswers) Withdraw(ctx context.Context, wakeID string, _ fleet.Settlement) {
	offer := t.offers.Close(wakeID)
	if offer == nil || len(offer.Choices) == 0 {
		return
	}
	var message telegramMessageRef
	if _, err := fmt.Sscanf(offer.Message, "%d/%d", &message.ChatID, &message.MessageID); err == nil {
		_ = t.tell(ctx, "editMessageReplyMarkup", remote.JSON(message))
	}
}
