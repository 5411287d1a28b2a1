package fleet

import "time"

// Host is one machine of a fleet, as another one or the hub sees it.
type Host struct {
	Name string `json:"name"`
	// Self is true for the machine that made the list. Connected is then about its own link to the hub.
	Self       bool `json:"self,omitempty"`
	Operator   bool `json:"operator"`
	ReportOnly bool `json:"report_only"`
	Connected  bool `json:"connected"`
	// Version is that of its wakerelay.
	Version string `json:"version"`
	// LagMS is for how long it has been known to have news that has not arrived.
	LagMS    int64     `json:"lag_ms"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	// Problem says what is wrong with the link, or with what the host sends.
	Problem string `json:"problem,omitempty"`
}

// Role is how commands name what the host may do.
func (h Host) Role() string {
	role := "host"
	if h.Operator {
		role = "operator"
	}
	if h.ReportOnly {
		role += ", report-only"
	}
	return role
}
