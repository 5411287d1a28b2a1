package tocsin

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/registry"
)

// clientLogin is where tocsin's own client keeps its login, whatever the XDG variables say.
const clientLogin = "~/.config/tocsin/auth.json"

type state struct {
	Server  string       `json:"server,omitempty"`
	Login   *credentials `json:"login,omitempty"`
	Pending *pending     `json:"pending,omitempty"`
	// Dropped says why the login ended without `sms logout`.
	Dropped string `json:"dropped,omitempty"`
	// Sessions are by handle.
	Sessions map[string]session `json:"sessions,omitempty"`
}

// credentials are the answer to an exchange, and the content of auth.json.
type credentials struct {
	AccessToken string `json:"access_token"`
	Phone       string `json:"phone"`
	ExpiresAt   string `json:"expires_at"`
}

type pending struct {
	TempToken string    `json:"temp_token"`
	Expires   time.Time `json:"expires"`
}

// expires is zero for a date that cannot be read, which leaves the matter to the server.
func (c credentials) expires() time.Time {
	at, _ := time.Parse(time.RFC3339, c.ExpiresAt)
	return at
}

// login is ours, else that of tocsin's client.
func (s *state) login() *credentials {
	if s.Login != nil {
		return s.Login
	}
	var theirs credentials
	if data, _ := files.ReadText(registry.ExpandHome(clientLogin)); json.Unmarshal(data, &theirs) != nil || theirs.AccessToken == "" {
		return nil
	}
	return &theirs
}

func (s *state) loggedOut() error {
	if s.Dropped == "" {
		return sms.ErrNotPaired
	}
	return remote.Refusal("logged out, because %s; run `wakerelay sms login +NUMBER`", s.Dropped)
}

// authorize returns the login, and ends one that has expired.
func (a *account) authorize(s *state) (*credentials, error) {
	for login := s.login(); login != nil; login = s.login() {
		if expires := login.expires(); expires.IsZero() || time.Now().Before(expires) {
			return login, nil
		}
		if !a.dropLogin(s, "the login has expired") {
			break
		}
	}
	return nil, s.loggedOut()
}

// dropLogin forgets the login in use. If that is auth.json it deletes the file, as tocsin's client does.
func (a *account) dropLogin(s *state, why string) (gone bool) {
	var err error
	if s.Login == nil {
		err = removeClientLogin()
	}
	s.Login, s.Sessions, s.Dropped = nil, nil, why
	if err != nil {
		a.Log.Printf("%s: %v", a.Name, err)
	}
	return err == nil
}

func removeClientLogin() error {
	if err := os.Remove(registry.ExpandHome(clientLogin)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Login implements sms.Account.
func (a *account) Login(ctx context.Context, phone string) error {
	return a.store.Update(func(s *state) error {
		response, err := a.call(ctx, s, "", remote.JSON(loginRequest{phone, uuid.NewString(), "remote"}), "login")
		if err != nil {
			return err
		}
		token := response.Get("temp_token").Str
		if token == "" {
			return errors.New("the server's answer has no temp_token; is it a tocsin server?")
		}
		s.Pending = &pending{token, time.Now().Add(sms.CodeLifetime)}
		return nil
	})
}

func (s *state) awaitingCode() bool { return s.Pending != nil && time.Now().Before(s.Pending.Expires) }

// Pair implements sms.Account. The server limits the tries.
func (a *account) Pair(ctx context.Context, code string) error {
	return a.store.Update(func(s *state) error {
		if !s.awaitingCode() {
			s.Pending = nil
			return sms.ErrNoLogin
		}
		response, err := a.call(ctx, s, "", remote.JSON(exchangeRequest{s.Pending.TempToken, code, fingerprint()}), "auth", "exchange")
		if remote.StatusOf(err) == http.StatusUnauthorized {
			return errors.New("that is not the code, or it has expired")
		}
		if err != nil {
			return err
		}
		var login credentials
		if json.Unmarshal(response.Body, &login) != nil || login.AccessToken == "" || login.Phone == "" || login.ExpiresAt == "" {
			return errors.New("the server's answer lacks the token, the phone or the expiry")
		}
		a.stopAll(ctx, s) // they text the phone that was paired before
		s.Login, s.Pending, s.Dropped = &login, nil, ""
		return nil
	})
}

func fingerprint() string {
	folder, _ := os.Getwd()
	sum := md5.Sum([]byte(folder + ":" + hostname()))
	return hex.EncodeToString(sum[:8])
}

func hostname() string {
	if name, err := os.Hostname(); err == nil {
		return name
	}
	return "unknown"
}

// Logout implements sms.Account. It works when the server does not.
func (a *account) Logout(ctx context.Context) error {
	return a.store.Update(func(s *state) error {
		a.stopAll(ctx, s)
		*s = state{Server: s.Server}
		return removeClientLogin()
	})
}

// Start implements sms.Account. A session's description is fixed, so a new one replaces the session.
func (a *account) Start(ctx context.Context, agent fleet.Agent, description string) error {
	return a.store.Update(func(s *state) error {
		if _, err := a.authorize(s); err != nil {
			return err
		}
		if err := a.switches.Set(agent.Handle, true, description); err != nil {
			return err
		}
		if s.Sessions[agent.Handle].Description != a.sessionName(agent.Session) {
			if err := a.stop(ctx, s, agent.Handle, stoppedByUser); err != nil {
				return err
			}
		}
		return a.start(ctx, s, agent.Session)
	})
}

// Stop implements sms.Account.
func (a *account) Stop(ctx context.Context, agent fleet.Agent) error {
	if err := a.switches.Set(agent.Handle, false, ""); err != nil {
		return err
	}
	return a.store.Update(func(s *state) error {
		if _, err := a.authorize(s); err != nil && s.Dropped != "" {
			return fmt.Errorf("texting is off; %w", err)
		}
		if err := a.stop(ctx, s, agent.Handle, stoppedByUser); err != nil {
			return fmt.Errorf("texting is off, but the server was not told: %w", err)
		}
		return nil
	})
}

// Status implements sms.Account.
func (a *account) Status(context.Context) (status sms.Status, err error) {
	err = a.store.Set(func(s *state) {
		status.AwaitingCode = s.awaitingCode()
		login, loggedOut := a.authorize(s)
		if login != nil {
			status.Paired, status.PhoneEnding, status.Expires = true, sms.Ending(login.Phone), login.expires()
		}
		if _, err := a.server(s); err != nil {
			status.Problem = err.Error()
		} else if login == nil && s.Dropped != "" {
			status.Problem = loggedOut.Error()
		}
	})
	return status, err
}
