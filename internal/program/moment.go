package program

import "time"

// Plausible is a time that a program wrote, in UTC. It is zero for one that cannot be meant, such as microseconds taken for
// milliseconds. JSON cannot hold every time, and a wake with such a one could not be stored.
func Plausible(at time.Time) time.Time {
	const year2200 = 7_258_118_400
	if seconds := at.Unix(); seconds <= 0 || seconds > year2200 {
		return time.Time{}
	}
	return at.UTC()
}
