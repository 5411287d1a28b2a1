package names

import "strings"

// OnHost names an agent of another host. Only such an agent's handle has an "@", so it can never be taken for a local one.
func OnHost(name, host string) string { return name + "@" + host }

// SplitHost undoes OnHost. host is empty for a bare name.
func SplitHost(name string) (bare, host string) {
	at := strings.LastIndexByte(name, '@')
	if at < 0 {
		return name, ""
	}
	return name[:at], strings.ToLower(name[at+1:])
}

// IsRemote is true for the handle of an agent that runs on another host.
func IsRemote(handle string) bool { return strings.Contains(handle, "@") }
