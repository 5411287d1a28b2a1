package remote

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/wakerelay/wakerelay/registry"
)

// The values of detail.
const (
	DetailFull    = "full"
	DetailMinimal = "minimal"
)

// Service holds the keys that every destination beyond this machine has.
type Service struct {
	// URL is the webhook, or the address of the service's API.
	URL registry.Secret `toml:"url"`
	// Detail = "minimal" sends only the status and the label.
	Detail string `toml:"detail"`
}

// CheckService checks the keys; parse is ParseAddress or ParseSecureAddress.
func (s *Service) CheckService(report *registry.Report, parse func(string) (*url.URL, error)) {
	report.Word("detail", &s.Detail, DetailFull, DetailMinimal)
	if s.URL != "" && !s.URL.Indirect() {
		if _, err := parse(string(s.URL)); err != nil {
			report.Add("url", "%v", err)
		}
	}
}

// These say why a key that promises safety or a way to answer is refused where it would do nothing.
const (
	NoAnswers       = "only telegram, ntfy and twilio can take answers"
	NoAllowedUsers  = "only telegram knows who answers"
	NoSigningSecret = "only lark and custom webhooks are signed"
	NoDailyCap      = "only twilio has one; see rate_limit"
)

// ParseAddress reads the url of a destination. Its errors never repeat it.
func ParseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("must be an address that starts with https:// or http://")
	}
	return address, nil
}

// ParseSecureAddress is ParseAddress for a service that must not be reached in the clear.
func ParseSecureAddress(text string) (*url.URL, error) {
	address, err := ParseAddress(text)
	if err != nil || address.Scheme == "https" || strings.EqualFold(address.Hostname(), "localhost") {
		return address, err
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() {
		return nil, errors.New("must start with https://, unless the server is on loopback")
	}
	return address, nil
}
