// Package hub is how hosts reach each other: their keys and files, the messages between them, and the registrar that lets them in.
// NATS carries the messages, and a JetStream stream keeps those that must not be lost.
//
// Every message is signed by its sender, and its receiver checks that against a roster which the hub has signed.
// The permissions on subjects only decide who can read what, and keep noise out.
package hub

import (
	"fmt"
	"regexp"
	"strings"
)

// Stream is the name of the JetStream stream.
const Stream = "WAKERELAY"

// registrarName is the registrar's own name on subjects. No host can have it.
const registrarName = "_hub"

const (
	rosterOfAll       = "wakerelay.roster.all"
	rosterOfOperators = "wakerelay.roster.operators"
)

func newsOf(host string) string              { return "wakerelay.news." + host }
func beaconOf(host string) string            { return "wakerelay.beacon." + host }
func inboxOf(host string) string             { return "wakerelay.inbox." + host }
func petitionOf(host string) string          { return "wakerelay.petition." + host }
func commandTo(host, operator string) string { return "wakerelay.command." + host + "." + operator }
func lastOn(subject string) string           { return "$JS.API.DIRECT.GET." + Stream + "." + subject }

func rosterFor(operator bool) string {
	if operator {
		return rosterOfAll
	}
	return rosterOfOperators
}

// senderOf is the last word of a subject, which names who may publish on it.
func senderOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

// Permissions are the subjects that one connection may use. It may also reply to the requests that it gets.
type Permissions struct{ Publish, Subscribe []string }

// Permissions are all that the host needs.
func (m Member) Permissions() Permissions {
	roster := rosterFor(m.Operator)
	p := Permissions{
		Publish:   []string{petitionOf(m.Name), newsOf(m.Name), beaconOf(m.Name), lastOn(newsOf(m.Name)), lastOn(roster)},
		Subscribe: []string{inboxOf(m.Name) + ".>", commandTo(m.Name, "*"), roster},
	}
	if m.Operator {
		p.Publish = append(p.Publish, commandTo("*", m.Name), "$JS.API.STREAM.INFO."+Stream, "$JS.API.CONSUMER.*."+Stream+".>", "$JS.API.CONSUMER.MSG.NEXT."+Stream+".>")
		p.Subscribe = append(p.Subscribe, beaconOf("*"))
	}
	return p
}

func (i invite) permissions() Permissions {
	return Permissions{Publish: []string{petitionOf(i.Name)}, Subscribe: []string{inboxOf(i.Name) + ".>"}}
}

// CheckName returns a host's name in lower case, or says why it cannot be one.
func CheckName(name string) (string, error) {
	lower := strings.ToLower(name)
	if fits, _ := regexp.MatchString(`^[a-z0-9][a-z0-9_-]{0,39}$`, lower); !fits {
		return "", fmt.Errorf("a host's name has 1 to 40 letters from a to z, digits, dashes and underscores, and starts with a letter or digit; %.50q does not", name)
	}
	return lower, nil
}
