package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// custom posts the wake itself, with the headers of Standard Webhooks.
type custom struct{ hook }

func (h hook) outgoing(m delivery.Message) wake.Wake {
	if !h.LegacySections {
		m.Wake.PaneContent = nil
	}
	return remote.Outgoing(m.Wake, h.Detail)
}

func (h hook) wakeText(w wake.Wake, m delivery.Message) string {
	if h.Detail == remote.DetailMinimal {
		w.Session.AgentID = w.Session.Label // The real one stays private.
	}
	m.Wake = w
	return m.Render(h.Destination)
}

func (c custom) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	w, timestamp := c.outgoing(m), strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{"Webhook-Id": {w.DeliveryKey()}, "Webhook-Timestamp": {timestamp}}
	var body []byte
	if c.Format == registry.FormatText || c.Format == registry.FormatBrief {
		body = []byte(c.wakeText(w, m))
		header.Set("Content-Type", "text/plain; charset=utf-8")
	} else {
		body = remote.JSON(w)
	}
	if c.SigningSecret != "" {
		signature, err := standardSignature(c.SigningSecret, w.DeliveryKey(), timestamp, body)
		if err != nil {
			return remote.Verdict(err)
		}
		header.Set("Webhook-Signature", signature)
	}
	_, err := c.post(ctx, body, header, nil)
	return remote.Verdict(err)
}

func standardSignature(secret registry.Secret, id, timestamp string, body []byte) (string, error) {
	text, err := secret.Reveal()
	if err != nil {
		return "", err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "whsec_"))
	if err != nil || len(key) == 0 {
		return "", remote.Refusal("signing_secret must be whsec_ and base64, such as the output of `openssl rand -base64 32`")
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}
