package control

import "github.com/wakerelay/wakerelay/internal/fleet"

// Protocol is the version of the calls. The first release has 0. A relay ignores the fields of a request that it does not
// know, so a new call, or a new field that changes what a call does, raises Current and gets a case in Needs.
type Protocol int

// Current is the protocol of this release.
const Current Protocol = 2

// Ping asks whether the relay takes calls, and which. A relay of any release answers it, however busy.
const Ping Call[Nothing, Protocol] = "/ping"

// Needs is the oldest protocol whose relay does all that the request asks for.
func (c Call[Request, Response]) Needs(request Request) Protocol {
	inFirstRelease := false
	switch request := any(request).(type) {
	case SyncRequest, Revision, RetryRequest, TestRequest, NotifyRequest:
		inFirstRelease = true
	case AnswerRequest:
		if request.Again {
			return 2
		}
		inFirstRelease = request.Note == ""
	case AckRequest:
		inFirstRelease = request.Note == ""
	case MuteRequest:
		inFirstRelease = !request.People
	case SendRequest:
		// The first release gives no outcome for a text, and no id by which to wait for its reply.
		inFirstRelease = request.Note == "" && request.Verb != fleet.VerbType && request.Verb != fleet.VerbClearThen
	}
	if inFirstRelease {
		return 0
	}
	return 1
}
