package relay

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

func boundTimes(state *journal.Destination, now time.Time) {
	state.PausedUntil = within(state.PausedUntil, now, longestPause)
	for i, at := range state.Attempts {
		state.Attempts[i] = within(at, now, 0)
	}
	for _, breaker := range state.Breakers {
		breaker.ProbeAt = within(breaker.ProbeAt, now, probeAfter)
	}
}

// allowance is how many more messages the rate limit permits now, and with none, when it next does.
func (o *outlet) allowance(now time.Time) (left int, next time.Time) {
	limit := o.sender.RatePerMinute
	if limit == 0 {
		return math.MaxInt, now
	}
	o.state.Attempts = slices.DeleteFunc(o.state.Attempts, func(at time.Time) bool { return now.Sub(at) >= rateWindow })
	if over := len(o.state.Attempts) - limit; over >= 0 {
		return 0, o.state.Attempts[over].Add(rateWindow)
	}
	return limit - len(o.state.Attempts), now
}

func (o *outlet) countAttempt(now time.Time) {
	if o.sender.RatePerMinute > 0 {
		o.state.Attempts, o.unsaved = append(o.state.Attempts, now), true
	}
}

// uncountAttempt is for an attempt that never reached the service.
func (o *outlet) uncountAttempt(began time.Time) {
	if at := slices.IndexFunc(o.state.Attempts, began.Equal); at >= 0 {
		o.state.Attempts, o.unsaved = slices.Delete(o.state.Attempts, at, at+1), true
	}
}

// breakerAllows says from when an agent may use a lane, and whether only as its one probe.
// Failures that all came from one agent may be that agent's own, and hold up no other.
func (o *outlet) breakerAllows(lane, handle string) (from time.Time, alone bool) {
	breaker := o.state.Breakers[lane]
	switch {
	case breaker == nil || breaker.Failures < failuresToOpen:
		return time.Time{}, false
	case breaker.Culprit != "" && breaker.Culprit != handle:
		return time.Time{}, true
	}
	return breaker.ProbeAt, true
}

func (o *outlet) failed(lane, handle string, now time.Time) {
	if o.state.Breakers == nil {
		o.state.Breakers = map[string]*journal.Breaker{}
	}
	breaker := o.state.Breakers[lane]
	if breaker == nil {
		breaker = &journal.Breaker{Culprit: handle}
		o.state.Breakers[lane] = breaker
	}
	if breaker.Culprit != handle {
		breaker.Culprit = ""
	}
	if breaker.Failures, breaker.Successes = breaker.Failures+1, 0; breaker.Failures >= failuresToOpen {
		breaker.ProbeAt = now.Add(probeAfter)
	}
}

func (o *outlet) succeeded(lane string) {
	if breaker := o.state.Breakers[lane]; breaker != nil {
		breaker.Successes, breaker.ProbeAt = breaker.Successes+1, time.Time{}
		if breaker.Failures < failuresToOpen || breaker.Successes >= successesToClose {
			delete(o.state.Breakers, lane)
		}
	}
}
