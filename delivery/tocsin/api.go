package tocsin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const serverVariable = "CLAUDE_SMS_SERVER_URL"

type loginRequest struct {
	Phone string `json:"phone"`
	State string `json:"state"`
	Mode  string `json:"mode"`
}

type exchangeRequest struct {
	TempToken   string `json:"temp_token"`
	Code        string `json:"pairing_code"`
	Fingerprint string `json:"device_fingerprint"`
}

type startRequest struct {
	SessionID   string `json:"claude_session_id"`
	Description string `json:"description"`
	Hostname    string `json:"hostname"`
	StartedAt   string `json:"started_at"`
}

type eventRequest struct {
	Type      string       `json:"event_type"`
	Timestamp string       `json:"timestamp"`
	Details   eventDetails `json:"details"`
}

type eventDetails struct {
	SessionID        string `json:"session_id"`
	Message          string `json:"message,omitempty"`
	Title            string `json:"title,omitempty"`
	NotificationType string `json:"notification_type,omitempty"`
	Source           string `json:"source,omitempty"`
	ToolName         string `json:"tool_name,omitempty"`
	Error            string `json:"error,omitempty"`
	Cwd              string `json:"cwd,omitempty"`
}

type heartbeatRequest struct {
	Timestamp    string `json:"timestamp"`
	LastActivity string `json:"last_activity"`
}

type stopRequest struct {
	Reason     string `json:"reason"`
	FinalState string `json:"final_state"`
	EndedAt    string `json:"ended_at"`
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

// server is the url key, else the variable. The relay may lack the variable, so what it last said is kept.
func (a *account) server(s *state) (*url.URL, error) {
	text, err := a.URL.Reveal()
	if err != nil {
		return nil, err
	}
	if text != "" {
		address, err := remote.ParseSecureAddress(text)
		if err != nil {
			return nil, remote.Refusal("url %v", err)
		}
		return address, nil
	}
	if text = cmp.Or(os.Getenv(serverVariable), s.Server); text == "" {
		return nil, remote.Refusal("there is no built-in tocsin server: set url in [destinations.%s], or %s", a.Name, serverVariable)
	}
	address, err := remote.ParseSecureAddress(text)
	if err != nil {
		return nil, remote.Refusal("%s %v", serverVariable, err)
	}
	s.Server = text
	return address, nil
}

// call posts to the server. A refused token logs out.
func (a *account) call(ctx context.Context, s *state, token string, body []byte, path ...string) (remote.Response, error) {
	server, err := a.server(s)
	if err != nil {
		return remote.Response{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout.Or(remote.Timeout))
	defer cancel()
	request, err := remote.NewRequest(ctx, http.MethodPost, server.JoinPath(path...).String(), body)
	if err != nil {
		return remote.Response{}, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := remote.Do(request)
	if err != nil {
		return response, err
	}
	failure := response.Failure()
	if failure == nil {
		return response, nil
	}
	if failure.Status == http.StatusUnauthorized && token != "" {
		a.dropLogin(s, "the server no longer accepts the login")
		failure.Detail = s.loggedOut().Error()
	}
	return response, failure
}
