package remotetest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What the Tocsin stand-in texts and issues.
const (
	TocsinCode  = "424242"
	TocsinToken = "access" + Credential
)

// Tocsin stands in for a tocsin server, as its own client expects one.
type Tocsin struct {
	*Server

	mutex    sync.Mutex
	sessions []TocsinSession
}

// TocsinSession is one monitoring session, with all that it was told.
type TocsinSession struct {
	Start, Stop        Request
	Events, Heartbeats []Request
	forgotten          bool
}

// Stopped is true after a call of stop.
func (s TocsinSession) Stopped() bool { return s.Stop.Body != "" }

// StartTocsin serves one user.
func StartTocsin(t testing.TB) *Tocsin {
	f := &Tocsin{}
	f.Server = Serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, body := f.answer(Read(r))
		Reply(w, status, body)
	})
	return f
}

// TocsinLogin is the answer to an exchange, and so the content of auth.json.
func TocsinLogin(token string, expires time.Time) string {
	return fmt.Sprintf(`{"access_token":%q,"phone":%q,"expires_at":%q}`, token, Phone, expires.UTC().Format("2006-01-02T15:04:05.000Z"))
}

const tocsinTime = `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`

var tocsinFields = map[string]map[string]string{
	"login":     {"phone": `^\+[1-9]\d{1,14}$`, "state": `^[\da-f-]{36}$`, "mode": `^remote$`},
	"exchange":  {"temp_token": `^temp` + Credential, "pairing_code": `^\d{6}$`, "device_fingerprint": `^[\da-f]{16}$`},
	"start":     {"claude_session_id": `.`, "description": `(?s)^.{1,100}$`, "hostname": `.`, "started_at": tocsinTime},
	"events":    {"event_type": `^(done|waiting|error)$`, "timestamp": tocsinTime, "details.error": `(?s)^.{0,500}$`},
	"heartbeat": {"timestamp": tocsinTime, "last_activity": tocsinTime},
	"stop":      {"reason": `.`, "final_state": `^(success|interrupted)$`, "ended_at": tocsinTime},
}

func (f *Tocsin) answer(r Request) (int, string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for field, pattern := range tocsinFields[r.Path[strings.LastIndex(r.Path, "/")+1:]] {
		if !regexp.MustCompile(pattern).MatchString(r.Get(field).Str) {
			return http.StatusBadRequest, `{"error":"bad ` + field + `"}`
		}
	}
	var id int
	var call string
	_, err := fmt.Sscanf(r.Path, "/sessions/m%d/%s", &id, &call)
	switch bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case r.Path == "/login":
		return http.StatusOK, `{"temp_token":"temp` + Credential + `"}`
	case r.Path == "/auth/exchange" && r.Get("pairing_code").Str == TocsinCode:
		return http.StatusOK, TocsinLogin(TocsinToken, time.Now().Add(time.Hour))
	case r.Path == "/sessions/start" && bearer == TocsinToken:
		f.sessions = append(f.sessions, TocsinSession{Start: r})
		return http.StatusOK, fmt.Sprintf(`{"monitoring_id":"m%d","session_token":"%s%[1]d"}`, len(f.sessions)-1, Credential)
	case err != nil || bearer != fmt.Sprint(Credential, id):
		return http.StatusUnauthorized, `{"error":"unauthorized"}`
	case id >= len(f.sessions) || f.sessions[id].forgotten || f.sessions[id].Stopped():
		return http.StatusNotFound, `{"error":"no such session"}`
	case call == "events":
		f.sessions[id].Events = append(f.sessions[id].Events, r)
	case call == "heartbeat":
		f.sessions[id].Heartbeats = append(f.sessions[id].Heartbeats, r)
	case call == "stop":
		f.sessions[id].Stop = r
	}
	return http.StatusOK, `{}`
}

// Sessions lists all that were started.
func (f *Tocsin) Sessions() []TocsinSession {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.sessions)
}

// Forget makes a session unknown.
func (f *Tocsin) Forget(id int) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.sessions[id].forgotten = true
}
