package outbox

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

const (
	firstBackoff = time.Second
	// With its jitter this is probeAfter, so that no wake waits longer than its breaker.
	longestBackoff = probeAfter * 4 / 5
	longestPause   = 24 * time.Hour
	rateWindow     = time.Minute
	// waitingInterval is how often a destination that cannot be tried yet is asked again.
	waitingInterval = 3 * time.Second

	failuresToOpen   = 5
	probeAfter       = 30 * time.Second
	successesToClose = 2
)

func backoffCeiling(attempts int) time.Duration {
	const doublings = 16
	return min(firstBackoff<<min(attempts-1, doublings), longestBackoff) * 5 / 4
}

// backoff doubles from a second, plus up to a quarter, so that many agents do not return at once.
func backoff(attempts int) time.Duration {
	ceiling := backoffCeiling(attempts)
	return ceiling - rand.N(ceiling/5)
}

// within puts a stored time on the monotonic clock, at most longest from now.
func within(at, now time.Time, longest time.Duration) time.Time {
	if !at.After(now) {
		return at
	}
	return now.Add(min(at.Sub(now), longest))
}

func boundTimes(stored *journal.Destination, now time.Time) {
	stored.PausedUntil = within(stored.PausedUntil, now, longestPause)
	for i, at := range stored.Attempts {
		stored.Attempts[i] = within(at, now, 0)
	}
	for _, breaker := range stored.Breakers {
		breaker.ProbeAt = within(breaker.ProbeAt, now, probeAfter)
	}
}

// allowance is how many more messages the rate limit permits now, and with none, when it next does.
func (d *destination) allowance(now time.Time) (left int, next time.Time) {
	limit := d.instance.RatePerMinute
	if limit == 0 {
		return math.MaxInt, now
	}
	d.stored.Attempts = slices.DeleteFunc(d.stored.Attempts, func(at time.Time) bool { return now.Sub(at) >= rateWindow })
	if over := len(d.stored.Attempts) - limit; over >= 0 {
		return 0, d.stored.Attempts[over].Add(rateWindow)
	}
	return limit - len(d.stored.Attempts), now
}

func (d *destination) countAttempt(now time.Time) {
	if d.instance.RatePerMinute > 0 {
		d.stored.Attempts, d.unsaved = append(d.stored.Attempts, now), true
	}
}

// uncountAttempt is for an attempt that never reached the service.
func (d *destination) uncountAttempt(began time.Time) {
	if at := slices.IndexFunc(d.stored.Attempts, began.Equal); at >= 0 {
		d.stored.Attempts, d.unsaved = slices.Delete(d.stored.Attempts, at, at+1), true
	}
}

// breakerAllows says from when an agent may use a lane, and whether only as its one probe.
// Failures that all came from one agent may be that agent's own, and hold up no other.
func (d *destination) breakerAllows(lane, handle string) (from time.Time, alone bool) {
	breaker := d.stored.Breakers[lane]
	switch {
	case breaker == nil || breaker.Failures < failuresToOpen:
		return time.Time{}, false
	case breaker.Culprit != "" && breaker.Culprit != handle:
		return time.Time{}, true
	}
	return breaker.ProbeAt, true
}

func (d *destination) failed(lane, handle string, now time.Time) {
	if d.stored.Breakers == nil {
		d.stored.Breakers = map[string]*journal.Breaker{}
	}
	breaker := d.stored.Breakers[lane]
	if breaker == nil {
		breaker = &journal.Breaker{Culprit: handle}
		d.stored.Breakers[lane] = breaker
	}
	if breaker.Culprit != handle {
		breaker.Culprit = ""
	}
	if breaker.Failures, breaker.Successes = breaker.Failures+1, 0; breaker.Failures >= failuresToOpen {
		breaker.ProbeAt = now.Add(probeAfter)
	}
}

func (d *destination) succeeded(lane string) {
	if breaker := d.stored.Breakers[lane]; breaker != nil {
		breaker.Successes, breaker.ProbeAt = breaker.Successes+1, time.Time{}
		if breaker.Failures < failuresToOpen || breaker.Successes >= successesToClose {
			delete(d.stored.Breakers, lane)
		}
	}
}

// pause obeys a service that asked for a wait.
func (d *destination) pause(by *instance, until time.Time) {
	if by.config.Fingerprint() == d.fingerprint() {
		d.stored.PausedUntil, d.stored.PausedUnder = until, d.fingerprint()
	}
}

func (d *destination) fingerprint() string {
	if d.instance == nil {
		return ""
	}
	return d.instance.config.Fingerprint()
}

// resume clears all that keeps a destination from being tried: a halt, a pause and open circuits.
func (d *destination) resume() {
	d.stored.HaltedUnder, d.stored.Breakers = "", nil
	d.stored.PausedUntil, d.stored.PausedUnder = time.Time{}, ""
	d.waitUntil, d.unsaved = time.Time{}, true
}
