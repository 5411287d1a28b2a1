package client

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, time.March, 1, 7, 30, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		"8h": "2026-02-28 23:30:00", "2d": "2026-02-27 07:30:00", "22:00": "2026-02-28 22:00:00", " 7:15 ": "2026-03-01 07:15:00",
		"2026-02-20": "2026-02-20 00:00:00", "2026-02-20 22:00": "2026-02-20 22:00:00", "2026-02-20t20:00:00z": "2026-02-20 22:00:00",
	} {
		if got, err := ParseSince(text, now); err != nil || got.In(now.Location()).Format(time.DateTime) != want {
			t.Errorf("%q gave %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "8", "-1h", "25:00", "2026-02-30"} {
		if got, err := ParseSince(text, now); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestOverlappingSpansCountOnce(t *testing.T) {
	if got := covered([]span{{30, 40}, {10, 20}, {12, 15}, {18, 25}, {50, 45}}); got != 25 {
		t.Errorf("got %d, want 25", got)
	}
}
