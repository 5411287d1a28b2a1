package webhook

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

const owner, stranger = 7, 8

func openTelegram(t *testing.T, b *bot, keys string) rt.Subject {
	return subject(t, b.Server, "telegram", "", fmt.Sprintf("token = %q\nchat_id = %d\nanswers = true\nallowed_users = [%d]\n%s", botToken, chat, owner, keys))
}

func button(r rt.Request, label string) string {
	return r.Get(`reply_markup.inline_keyboard|@flatten|#(text=="` + label + `").callback_data`).Str
}

func TestTelegramWithoutAnswersOnlyWrites(t *testing.T) {
	t.Parallel()
	s := subject(t, startBot(t).Server, "telegram", "/bot"+botToken+"/sendMessage", fmt.Sprintf(`chat_id = "%d"`, chat))
	rt.Deliver(t, s, rt.Permission("make"), delivery.Done)
	if _, listens := s.Destination.(delivery.Listener); listens || s.Server.Last().Get("reply_markup").Exists() {
		t.Errorf("listens: %v, sent %s", listens, s.Server.Last().Body)
	}
}

func TestTelegramButtonWorksOnceAndOnlyForItsUsers(t *testing.T) {
	t.Parallel()
	b := startBot(t)
	s, w := openTelegram(t, b, ""), rt.Permission("make release")
	rt.Deliver(t, s, w, delivery.Done)
	allow, deny := button(b.Last(), "Allow"), button(b.Last(), "Deny")

	b.press("1", stranger, allow)
	b.press("2", owner, "made-up.0")
	b.press("3", owner, deny)
	b.press("old", owner, allow)
	rt.Listen(t, delivery.New(s.Setup)) // as after a restart

	toasts := b.await(t, "answerCallbackQuery", 3)
	for i, want := range []string{"expired", "Answered: Deny", "already dealt with"} {
		if !strings.Contains(toasts[i].Get("text").Str, want) {
			t.Errorf("toast %d is %s", i, toasts[i].Body)
		}
	}
	if late := b.await(t, "sendMessage", 2)[1]; !strings.Contains(late.Body, "already dealt with") {
		t.Errorf("a press too old for a toast got %s", late.Body)
	}
	want := []rt.Answer{{WakeID: w.ID, Reply: fleet.Reply{Decision: fleet.Deny}, By: "telegram user 7"}}
	if got := rt.RelayOf(s.Setup).Answers(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if poll := b.await(t, "getUpdates", 2)[1]; poll.Get("offset").Int() != 5 {
		t.Errorf("the updates were not confirmed: %s", poll.Body)
	}
}

func TestTelegramRepliesAnswerTheQuotedMessage(t *testing.T) {
	t.Parallel()
	b := startBot(t)
	s, two := openTelegram(t, b, ""), rt.Question("Which database?", "Postgres", "SQLite")
	two.Prompt.Questions = append(two.Prompt.Questions, rt.Question("Which checks?", "Lint", "Unit").Prompt.Questions...)
	rt.Deliver(t, s, two, delivery.Done)
	rt.Deliver(t, s, rt.Permission(strings.Repeat("echo long; ", 30)), delivery.Done)
	if button(b.Last(), "Allow") != "" {
		t.Error("a cut command has Allow")
	}

	b.reply(stranger, chat, 1, "1\n1")
	b.reply(owner, chat+1, 1, "1\n1")
	b.reply(owner, chat, 2, "allow")
	b.reply(owner, chat, 1, "2")
	b.reply(owner, chat, 1, "MariaDB; the old one\n1,2")
	rt.Listen(t, s.Destination)

	told := b.await(t, "sendMessage", 5)[2:]
	for i, want := range []string{"not shown whole", "give 2 answers", "Answered"} {
		if !strings.Contains(told[i].Body, want) {
			t.Errorf("outcome %d is %s", i, told[i].Body)
		}
	}
	if got := rt.RelayOf(s.Setup).Answers(); len(got) != 1 || got[0].WakeID != two.ID || !reflect.DeepEqual(got[0].Replies, []string{"MariaDB; the old one", "1,2"}) {
		t.Errorf("got %+v", got)
	}
}

func TestTelegramTakesButtonsOffASettledPrompt(t *testing.T) {
	t.Parallel()
	b := startBot(t)
	s, w := openTelegram(t, b, ""), rt.Question("Which?", "A", "B")
	rt.Deliver(t, s, w, delivery.Done)
	b.press("1", owner, button(b.Last(), "A"))
	s.Destination.(delivery.Withdrawer).Withdraw(t.Context(), "another", fleet.Settlement{})
	s.Destination.(delivery.Withdrawer).Withdraw(t.Context(), w.ID, fleet.Settlement{})
	if edits := b.await(t, "editMessageReplyMarkup", 1); len(edits) != 1 || edits[0].Body != `{"chat_id":-100200,"message_id":1}` {
		t.Errorf("got %+v", edits)
	}

	b.Break(rt.Answering(http.StatusConflict, `{"ok":false}`))
	rt.Listen(t, s.Destination)
	testrig.Eventually(t, "the conflict in the log", func() bool { return strings.Contains(rt.Logged(s.Setup), "its own bot") })
	b.Break(nil)
	if toast := b.await(t, "answerCallbackQuery", 1)[0]; !strings.Contains(toast.Body, "already dealt with") || len(rt.RelayOf(s.Setup).Answers()) > 0 {
		t.Errorf("a late press got %s", toast.Body)
	}
}
