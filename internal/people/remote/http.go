// Package remote has what the destinations beyond this machine share:
// the rules of HTTP, privacy, stored state and answers from a phone.
package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/registry"
)

// Timeout bounds one request, unless the destination sets its own.
const Timeout = 10 * time.Second

const (
	maxResponse   = 4 << 20
	maxRetryAfter = 24 * time.Hour
)

// Failure is an error that knows its verdict. Its text holds nothing that a server sent
// beyond numbers, because servers repeat addresses, tokens and phone numbers.
type Failure struct {
	delivery.Result
	// Status is the HTTP status, or 0 when none arrived.
	Status int
	// Unsent is true when the request cannot have reached the service.
	Unsent bool
}

func (f *Failure) Error() string { return f.Detail }

// Refusal is a failure that no retry can mend.
func Refusal(format string, args ...any) *Failure {
	return &Failure{Result: delivery.Result{Outcome: delivery.Refused, Detail: fmt.Sprintf(format, args...)}, Unsent: true}
}

// Verdict is the result of an attempt that ended with err.
func Verdict(err error) delivery.Result {
	if err == nil {
		return delivery.Result{Outcome: delivery.Done}
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Result
	}
	if errors.Is(err, registry.ErrSecretMissing) {
		return delivery.Result{Outcome: delivery.Waiting, Detail: err.Error()}
	}
	return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
}

// StatusOf is the HTTP status that err reports, or 0.
func StatusOf(err error) int {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Status
	}
	return 0
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Get reads one field of a JSON answer.
func (r Response) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// Failure is nil for a 2xx. Only 429 and 5xx are worth another try.
func (r Response) Failure() *Failure {
	if r.Status/100 == 2 {
		return nil
	}
	failure := &Failure{Status: r.Status}
	failure.Outcome = delivery.Refused
	failure.Detail = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	switch {
	case r.Status == http.StatusTooManyRequests || r.Status >= 500:
		failure.Outcome, failure.RetryAfter = delivery.Again, r.RetryAfter()
	case r.Status/100 == 3:
		failure.Detail += ": redirects are not followed; set url to the final address"
	}
	return failure
}

// RetryAfter is the longest wait that the answer asks for, in any service's form.
func (r Response) RetryAfter() time.Duration {
	header := r.Header.Get("Retry-After")
	longest := 0.0
	if date, err := http.ParseTime(header); err == nil {
		// Both dates are the server's, so a wrong clock on either side does not count.
		now, err := http.ParseTime(r.Header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		longest = max(date.Sub(now).Seconds(), 0)
	}
	for _, text := range []string{
		header, r.Header.Get("X-RateLimit-Reset-After"), r.Get("retry_after").String(), r.Get("parameters.retry_after").String(),
	} {
		if seconds, _ := strconv.ParseFloat(text, 64); seconds > longest {
			longest = seconds
		}
	}
	return time.Duration(min(longest, maxRetryAfter.Seconds()) * float64(time.Second))
}

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// NewRequest prepares a request; a body is JSON until its Content-Type is changed.
func NewRequest(ctx context.Context, method, address string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, Refusal("url is not a valid address")
	}
	request.Header.Set("User-Agent", "wakerelay/"+install.Version)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}

// Open sends a request and leaves the body to the caller.
func Open(request *http.Request) (*http.Response, error) {
	for name, values := range request.Header {
		if strings.ContainsAny(strings.Join(values, ""), "\r\n\x00") {
			return nil, Refusal("the value for the header %s has more than one line", name)
		}
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, networkFailure(err)
	}
	return response, nil
}

// Do sends a request. Its error is about the network; the status is the caller's to judge.
func Do(request *http.Request) (Response, error) {
	response, err := Open(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	// The status stands even if the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	return Response{response.StatusCode, response.Header, body}, nil
}

// networkFailure names the kind of err in our own words, because Go's errors quote the address.
func networkFailure(err error) *Failure {
	failure := &Failure{Result: delivery.Result{Outcome: delivery.Again, Detail: "the connection broke before an answer came"}}
	operation, _ := errors.AsType[*net.OpError](err)
	failure.Unsent = operation != nil && operation.Op == "dial"
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		failure.Detail = "timed out"
	case unknownHost:
		failure.Detail = "the server's name could not be resolved"
	case untrusted:
		failure.Detail, failure.Unsent = "the server's certificate is not trusted", true
	case failure.Unsent:
		failure.Detail = "could not connect"
	}
	return failure
}

// JSON encodes one of our own payloads, without Go's six-byte forms of <, > and &.
func JSON[T any](payload T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(payload) // fails only for types that no payload has
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
