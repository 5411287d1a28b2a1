package remotetest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const (
	twilioSID    = "AC" + Credential
	twilioToken  = "token" + Credential
	twilioNumber = "+15555550100"
)

// Twilio stands in for the Messages resource. A text of over two segments fails the test.
type Twilio struct {
	*Server
	// Keys are those of a destination that uses it.
	Keys string

	t     testing.TB
	mutex sync.Mutex
	texts []Text
	// trial is true for a new trial account, which has verified these phones.
	trial    bool
	verified []string
}

// Text is a message, as Twilio lists it.
type Text struct {
	SID       string `json:"sid"`
	Direction string `json:"direction"`
	From      string `json:"from"`
	To        string `json:"to"`
	Body      string `json:"body"`
	Status    string `json:"status"`
	Created   string `json:"date_created"`
	ErrorCode int    `json:"error_code,omitempty"`
}

// StartTwilio serves one account with one number.
func StartTwilio(t testing.TB) *Twilio {
	f := &Twilio{t: t}
	f.Server = Serve(t, f.serve)
	f.Keys = fmt.Sprintf("type = \"twilio\"\nurl = %q\naccount_sid = %q\nauth_token = %q\nfrom = %q\n", f.URL, twilioSID, twilioToken, twilioNumber)
	return f
}

// TwilioError is an error's body, which names the number as Twilio's do.
func TwilioError(status, code int) string {
	return fmt.Sprintf(`{"code":%d,"status":%d,"message":"Error for %s"}`, code, status, Phone)
}

// MakeTrial makes it a new trial account, which sends only Twilio's own templates, and only to verified phones.
func (f *Twilio) MakeTrial(verified ...string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.trial, f.verified = true, verified
}

func (f *Twilio) serve(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	to, from, body := r.FormValue("To"), r.FormValue("From"), r.FormValue("Body")
	refuse := func(status, code int) { Reply(w, status, TwilioError(status, code)) }
	f.mutex.Lock()
	trial, verified := f.trial, slices.Contains(f.verified, to)
	f.mutex.Unlock()
	switch {
	case user != twilioSID || password != twilioToken:
		refuse(http.StatusUnauthorized, 20003)
	case r.URL.Path != "/2010-04-01/Accounts/"+twilioSID+"/Messages.json":
		refuse(http.StatusNotFound, 20404)
	case r.Method == http.MethodGet:
		texts := f.list(func(t Text) bool { return (to == "" || t.To == to) && (from == "" || t.From == from) })
		slices.Reverse(texts)
		size, _ := strconv.Atoi(r.FormValue("PageSize"))
		Reply(w, http.StatusOK, string(remote.JSON(map[string][]Text{"messages": texts[:min(size, len(texts))]})))
	case !regexp.MustCompile(`^\+[1-9]\d+$`).MatchString(to):
		refuse(http.StatusBadRequest, 21211)
	case from != twilioNumber && !strings.HasPrefix(r.FormValue("MessagingServiceSid"), "MG"):
		refuse(http.StatusBadRequest, 21606)
	case body == "":
		refuse(http.StatusBadRequest, 21602)
	case trial && !verified:
		refuse(http.StatusUnprocessableEntity, 572002)
	case trial:
		refuse(http.StatusBadRequest, 572006)
	default:
		if Segments(body) > 2 {
			f.t.Errorf("%d segments: %q", Segments(body), body)
		}
		Reply(w, http.StatusCreated, string(remote.JSON(f.Add(Text{Direction: "outbound-api", From: twilioNumber, To: to, Body: body, Status: "queued"}))))
	}
}

var gsm = regexp.MustCompile(`^[\n\r\f -_a-~¡£¤¥§¿ÄÅÆÇÉÑÖØÜßàäåæèéìñòöøùüΓΔΘΛΞΠΣΦΨΩ€]*$`)

// Segments is what a text is billed as.
func Segments(body string) int {
	size, alone, part := Units(body), 70, 67
	if gsm.MatchString(body) {
		size, alone, part = size+len(regexp.MustCompile(`[\[\\\]^{|}~€\f]`).FindAllString(body, -1)), 160, 153
	}
	if size <= alone {
		return 1
	}
	return (size + part - 1) / part
}

// Add puts a text on the account's list.
func (f *Twilio) Add(text Text) Text {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	text.SID, text.Created = fmt.Sprintf("SM%032d", len(f.texts)), time.Now().UTC().Format(time.RFC1123Z)
	f.texts = append(f.texts, text)
	return text
}

// Receive is a text from a phone to the account's number.
func (f *Twilio) Receive(from, body string) {
	f.Add(Text{Direction: "inbound", From: from, To: twilioNumber, Body: body, Status: "received"})
}

func (f *Twilio) list(match func(Text) bool) []Text {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(f.texts), func(text Text) bool { return !match(text) })
}

// Sent is the body of each text that went out, oldest first.
func (f *Twilio) Sent() (bodies []string) {
	for _, text := range f.list(func(text Text) bool { return text.Direction != "inbound" }) {
		bodies = append(bodies, text.Body)
	}
	return bodies
}

// Newest is the last text that went out.
func (f *Twilio) Newest() string { return f.Sent()[len(f.Sent())-1] }

// PairingCode is the code in the newest text.
func (f *Twilio) PairingCode() string { return regexp.MustCompile(`\d{6}`).FindString(f.Newest()) }

// ReplyCode is the code in the newest text.
func (f *Twilio) ReplyCode() string {
	_, hint, _ := strings.Cut(f.Newest(), "\nReply: ")
	code, _, _ := strings.Cut(hint, " ")
	return code
}
