package twilio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twilio/twilio-go/client"
	rest "github.com/twilio/twilio-go/rest/api/v2010"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/registry"
)

const (
	// validity keeps a text that is stuck in Twilio's queue from arriving many hours late.
	validity = time.Hour
	pageSize = 50
)

// api is the Messages resource, for the calls of one attempt.
type api struct {
	service *rest.ApiService
	// from is a number or a messaging service.
	from string
}

// text is one message, sent or received.
type text struct {
	sid, body, status string
	inbound           bool
	created           time.Time
	errorCode         int
}

func (a *account) api(ctx context.Context) (api, error) {
	var sid, token, from, address string
	for into, secret := range map[*string]registry.Secret{&sid: a.AccountSID, &token: a.AuthToken, &from: a.From, &address: a.URL} {
		var err error
		if *into, err = secret.Reveal(); err != nil {
			return api{}, err
		}
	}
	via := transport{ctx: ctx, timeout: a.Timeout.Or(remote.Timeout)}
	if address != "" {
		var err error
		if via.base, err = remote.ParseSecureAddress(address); err != nil {
			return api{}, remote.Refusal("url %v", err)
		}
	}
	caller := &client.Client{Credentials: client.NewCredentials(sid, token), HTTPClient: &http.Client{Transport: via}}
	caller.SetAccountSid(sid)
	return api{rest.NewApiServiceWithClient(caller), from}, nil
}

func (a api) viaService() bool { return strings.HasPrefix(a.from, "MG") }

func (a api) send(to, body string) (sid string, err error) {
	params := new(rest.CreateMessageParams).SetTo(to).SetBody(body).SetValidityPeriod(int(validity.Seconds()))
	if a.viaService() {
		params.SetMessagingServiceSid(a.from)
	} else {
		params.SetFrom(a.from)
	}
	message, err := a.service.CreateMessage(params)
	if err != nil {
		return "", ours(err)
	}
	return value(message.Sid), nil
}

// sentTo lists the newest texts to a phone, newest first. Dates are not filtered: a queued text has none.
func (a api) sentTo(phone string) ([]text, error) {
	return a.list(new(rest.ListMessageParams).SetTo(phone))
}

// receivedFrom lists the newest texts from a phone to us, newest first.
func (a api) receivedFrom(phone string) ([]text, error) {
	params := new(rest.ListMessageParams).SetFrom(phone)
	if !a.viaService() {
		params.SetTo(a.from)
	}
	return a.list(params)
}

func (a api) list(params *rest.ListMessageParams) ([]text, error) {
	page, err := a.service.PageMessage(params.SetPageSize(pageSize), "", "")
	if err != nil {
		return nil, ours(err)
	}
	var texts []text
	for _, m := range page.Messages {
		if params.From != nil && value(m.From) != *params.From {
			continue
		}
		created, _ := time.Parse(time.RFC1123Z, cmp.Or(value(m.DateCreated), value(m.DateSent)))
		texts = append(texts, text{value(m.Sid), value(m.Body), value(m.Status), value(m.Direction) == "inbound", created, value(m.ErrorCode)})
	}
	return texts, nil
}

func value[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// transport gives twilio-go what it has no setting for: a context, another address, and our rules of HTTP.
type transport struct {
	ctx     context.Context
	timeout time.Duration
	base    *url.URL
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(t.ctx, t.timeout)
	defer cancel()
	request = request.Clone(ctx)
	if t.base != nil {
		request.Host, request.URL.Scheme, request.URL.Host = "", t.base.Scheme, t.base.Host
		request.URL.Path = strings.TrimSuffix(t.base.Path, "/") + request.URL.Path
	}
	response, err := remote.Do(request)
	if err != nil {
		return nil, err
	}
	if failure := response.Failure(); failure != nil {
		return nil, explain(failure, int(response.Get("code").Int()))
	}
	return &http.Response{StatusCode: response.Status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(response.Body))}, nil
}

// ours replaces twilio-go's errors, which quote the address and the numbers.
func ours(err error) *remote.Failure {
	if failure, ok := errors.AsType[*remote.Failure](err); ok {
		return failure
	}
	if _, ok := errors.AsType[*client.TwilioRestError](err); ok {
		return explain(remote.Refusal("the credentials are not letters and digits alone"), badCredentials)
	}
	return &remote.Failure{Result: delivery.Result{Outcome: delivery.Again, Detail: "Twilio's answer could not be read"}}
}

const (
	badCredentials = 20003
	queueFull      = 21611
)

// remedies are for the errors that will refuse every text.
var remedies = map[int]string{
	badCredentials: "Twilio rejects the credentials; check account_sid and auth_token",
	20404:          "Twilio does not know the account; check account_sid",
	21212:          "`from` is not a valid sender",
	21606:          "`from` is not a number of this account that can send SMS",
	21659:          "`from` is not a number of this account that can send SMS",
	21408:          "the phone's country is not enabled; allow it in Twilio's geo permissions",
	21608:          "a trial account texts only verified numbers; verify the phone in Twilio's console",
	572002:         "a trial account texts only verified numbers; verify the phone in Twilio's console",
	572006:         "this trial account may send only Twilio's templates; upgrade the account",
	21211:          "the phone number is not valid; log in with another",
	21610:          "the phone has opted out; text START to the Twilio number",
	21612:          "Twilio has no route from `from` to the phone",
	21614:          "the phone number cannot take SMS; log in with another",
}

func explain(failure *remote.Failure, code int) *remote.Failure {
	if code == 0 && failure.Status == http.StatusUnauthorized {
		code = badCredentials
	}
	if code != 0 {
		failure.Detail += fmt.Sprintf(" (Twilio error %d)", code)
	}
	if remedy, lasting := remedies[code]; lasting {
		failure.Outcome, failure.Halt = delivery.Refused, true
		failure.Detail += ": " + remedy
	}
	if code == queueFull {
		failure.Outcome = delivery.Again
	}
	// After a 5xx the text may exist all the same.
	failure.Unsent = failure.Unsent || failure.Status < 500
	return failure
}
