// Package webhook posts wakes to chat and push services, and to orchestrators that listen on HTTP.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

// New makes the destination of a preset.
func (c *config) New(s delivery.Setup) delivery.Destination {
	h := hook{s, c, remote.NewComposer(s, c.Detail, c.Answers)}
	switch c.Preset {
	case presetSlack:
		return slack{h}
	case presetDiscord:
		return discord{h}
	case presetLark:
		return lark{h}
	case presetTelegram:
		return newTelegram(h)
	case presetNtfy:
		return newNtfy(h)
	case presetOpenClaw:
		return openClaw{h}
	}
	return custom{h}
}

// hook is what every preset has.
type hook struct {
	delivery.Setup
	*config
	composer remote.Composer
}

func (h hook) Traits() delivery.Traits {
	orchestrator := h.Preset == presetOpenClaw || h.Preset == presetCustom
	return delivery.Traits{People: !orchestrator, Concurrency: 1, Timeout: remote.Timeout, RatePerMinute: 10}
}

// address is the url, or fallback when the destination has none.
func (h hook) address(fallback string) (*url.URL, error) {
	text, err := h.URL.Reveal()
	if err != nil {
		return nil, err
	}
	if text == "" {
		text = fallback
	}
	address, err := remote.ParseAddress(text)
	if err != nil {
		return nil, remote.Refusal("url %v", err)
	}
	return address, nil
}

// request carries our headers, the token, and over them the user's headers.
func (h hook) request(ctx context.Context, method string, address *url.URL, body []byte, header http.Header) (*http.Request, error) {
	request, err := remote.NewRequest(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	for name := range header {
		request.Header[name] = header[name]
	}
	if h.Token != "" && h.Preset != presetTelegram {
		token, err := h.Token.Reveal()
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for name, secret := range h.Headers {
		value, err := secret.Reveal()
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		request.Header.Set(name, value)
	}
	return request, nil
}

// explain adds a service's own meaning to a failure.
type explain func(remote.Response, *remote.Failure)

// send fails on any status but 2xx.
func (h hook) send(ctx context.Context, method string, address *url.URL, body []byte, header http.Header, explain explain) (remote.Response, error) {
	request, err := h.request(ctx, method, address, body, header)
	if err != nil {
		return remote.Response{}, err
	}
	response, err := remote.Do(request)
	if err != nil {
		return response, err
	}
	failure := response.Failure()
	if failure == nil {
		return response, nil
	}
	if failure.Status == http.StatusGone {
		failure.Halt = true
		failure.Detail += ": the webhook no longer exists; set a new url"
	}
	if explain != nil {
		explain(response, failure)
	}
	return response, failure
}

// post sends body to the url as it is written.
func (h hook) post(ctx context.Context, body []byte, header http.Header, explain explain) (remote.Response, error) {
	address, err := h.address("")
	if err != nil {
		return remote.Response{}, err
	}
	return h.send(ctx, http.MethodPost, address, body, header, explain)
}
