package remotetest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Server puts a service on loopback, keeps its requests, and can make it misbehave.
type Server struct {
	URL string

	mutex    sync.Mutex
	requests []Request
	fault    Fault
}

// Fault answers in place of the service, which it may call.
type Fault func(w http.ResponseWriter, r *http.Request, service http.Handler)

// Request is one that arrived.
type Request struct {
	Method, Path, Query, Body string
	Header                    http.Header
}

// Get reads a field of the JSON body.
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Read copies a request, and leaves its body to be read again.
func Read(r *http.Request) Request {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return Request{r.Method, r.URL.Path, r.URL.RawQuery, string(body), r.Header.Clone()}
}

// Serve runs service until the test ends.
func Serve(t testing.TB, service http.HandlerFunc) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := Read(r)
		s.mutex.Lock()
		s.requests = append(s.requests, request)
		fault := s.fault
		s.mutex.Unlock()
		if fault != nil {
			fault(w, r, service)
		} else {
			service(w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s.URL = server.URL
	return s
}

// Break makes fault answer from now on; nil mends the service.
func (s *Server) Break(fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = fault
}

// Answering is a fault with a fixed answer; headers are pairs of name and value.
func Answering(status int, body string, headers ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		Reply(w, status, body)
	}
}

// Reply writes an answer.
func Reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// Requests lists what has arrived.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// Last is the newest request.
func (s *Server) Last() Request {
	all := s.Requests()
	return all[len(all)-1]
}

// Units is a text's length in UTF-16.
func Units(text string) int { return len(utf16.Encode([]rune(text))) }
