package remote_test

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/delivery/webhook"
	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
	"github.com/wakerelay/wakerelay/wake"
)

func TestMaskingAKeyHidesNothingElseInARequest(t *testing.T) {
	card := compose(rt.Setup(t, webhook.Kind(), answering), rt.Permission("ls \x1b]0; rm x\a \u202e; login "+key))
	if !strings.Contains(card.Body, "ls <U+001B>]0; rm x<U+0007> <U+202E>; login") || strings.Contains(card.Body, "R4k9") || card.Allows() {
		t.Errorf("got %+v", card)
	}
}

func TestAQuestionInProseShowsWithoutButtons(t *testing.T) {
	w := rt.Done("I found two ways. Should I drop the legacy table?")
	w.Status = wake.StatusQuestion
	card := compose(rt.Setup(t, webhook.Kind(), answering), w)
	if !strings.HasPrefix(card.Heading, "Question") || !strings.HasPrefix(card.Body, "Should I drop the legacy table?") || card.Prompt != nil || card.Choices != nil {
		t.Errorf("got %+v", card)
	}
}
