package remote

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestNetworkFailuresHideTheAddress(t *testing.T) {
	for want, cause := range map[string]error{
		"could not connect":     &net.OpError{Op: "dial", Err: errors.New("refused by private.example")},
		"could not be resolved": &net.OpError{Op: "dial", Err: &net.DNSError{Name: "private.example"}},
	} {
		got := networkFailure(&url.Error{URL: "https://private.example/", Err: cause})
		if !strings.Contains(got.Detail, want) || strings.Contains(got.Detail, "private") || !got.Unsent {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestAnUntrustedCertificateIsNamed(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	request, _ := NewRequest(t.Context(), http.MethodGet, server.URL, nil)
	if _, err := Do(request); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfterADateWithoutTheServersClock(t *testing.T) {
	date := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	if got := (Response{Header: http.Header{"Retry-After": {date}}}).RetryAfter(); got < 50*time.Minute || got > time.Hour {
		t.Errorf("got %s", got)
	}
}

func FuzzRetryAfter(f *testing.F) {
	for _, header := range []string{"3", "-1", "NaN", "Inf", "1e400", "Mon, 01 Jan 2024 10:00:00 GMT"} {
		f.Add(header, `{"retry_after":1e99}`)
		f.Add(header, "")
	}
	f.Fuzz(func(t *testing.T, header, body string) {
		if got := (Response{Header: http.Header{"Retry-After": {header}}, Body: []byte(body)}).RetryAfter(); got < 0 || got > maxRetryAfter {
			t.Errorf("got %s", got)
		}
	})
}
