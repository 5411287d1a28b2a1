package client

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func FuzzSinceIsAMomentThatCanBeGivenAgain(f *testing.F) {
	for _, text := range []string{"8h", "65535d", "22:00", "23:59:59", "2026-03-01", "2026-03-01 22:00", "2026-03-01T22:00:00+24:00", "0000-01-01T00:00:00+01:00", "-1h"} {
		f.Add(text, uint32(1798519430), int8(36))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32, quarterHours int8) {
		now := time.Unix(int64(seconds), 0).In(time.FixedZone("", int(quarterHours%57)*15*60))
		at, err := ParseSince(text, now)
		if err != nil {
			return
		}
		if isDate := strings.Count(text, "-") > 1; !isDate && at.After(now) {
			t.Errorf("%q at %s is %s", text, now, at)
		}
		// A report names its start in JSON, and a script may pass that on.
		written, err := json.Marshal(at.UTC())
		if again, _ := ParseSince(strings.Trim(string(written), `"`), now); err != nil || !again.Equal(at) {
			t.Errorf("%q is %s, and then %s: %v", text, at, again, err)
		}
	})
}
