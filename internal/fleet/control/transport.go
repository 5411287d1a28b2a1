package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// maxRequest is far above the largest text that a call accepts.
const maxRequest = 8 << 20

// kinds are the errors that keep their identity across the socket.
var kinds = map[int]error{
	http.StatusGatewayTimeout: fleet.ErrUnconfirmed, http.StatusConflict: fleet.ErrSettled, http.StatusInsufficientStorage: fleet.ErrUnwritable,
}

// interruptedHeader marks fleet.ErrInterrupted, which a client of the first release must still read as unconfirmed.
const interruptedHeader = "Interrupted"

// Handle serves a call on mux.
func (c Call[Request, Response]) Handle(mux *http.ServeMux, serve func(context.Context, Request) (Response, error)) {
	mux.HandleFunc("POST "+string(c), func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var response Response
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err == nil {
			response, err = serve(r.Context(), request)
		}
		if err == nil {
			_ = json.NewEncoder(w).Encode(response) // the caller may have gone
			return
		}
		status := http.StatusUnprocessableEntity
		for code, kind := range kinds {
			if errors.Is(err, kind) {
				status = code
			}
		}
		if errors.Is(err, fleet.ErrInterrupted) {
			status = http.StatusGatewayTimeout
			w.Header().Set(interruptedHeader, "true")
		}
		http.Error(w, err.Error(), status)
	})
}

var (
	// ErrNoRelay is a call that reached nobody.
	ErrNoRelay = errors.New("the relay is not running")
	// ErrCutOff is a call that the relay may or may not have carried out.
	ErrCutOff = errors.New("the relay went away")
)

type refusal struct {
	text string
	kind error
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Do makes the call on a connection of its own.
func (c Call[Request, Response]) Do(ctx context.Context, socket string, request Request) (response Response, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return response, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://relay"+string(c), bytes.NewReader(body))
	if err != nil {
		return response, err
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if err != nil {
			return nil, ErrNoRelay
		}
		return conn, nil
	}}
	answer, err := transport.RoundTrip(post)
	if err == nil {
		defer answer.Body.Close()
		body, err = io.ReadAll(answer.Body)
	}
	switch {
	case ctx.Err() != nil:
		return response, context.Cause(ctx)
	case errors.Is(err, ErrNoRelay):
		return response, ErrNoRelay
	case err != nil:
		return response, fmt.Errorf("%w: %w", ErrCutOff, err)
	case string(c) == string(Ping) && answer.StatusCode == http.StatusNotFound:
		return response, nil
	case answer.Header.Get(interruptedHeader) != "":
		return response, refusal{strings.TrimSpace(string(body)), fleet.ErrInterrupted}
	case answer.StatusCode != http.StatusOK:
		return response, refusal{strings.TrimSpace(string(body)), kinds[answer.StatusCode]}
	}
	return response, json.Unmarshal(body, &response)
}
