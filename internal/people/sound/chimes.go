package sound

import (
	"math"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// tune is a run of struck notes, in semitones from A4.
type tune struct {
	notes []int
	step  time.Duration
}

// tunes go up for what went well or needs an answer, and down for what broke. Routine events are one short note.
func tunes() map[wake.Status]tune {
	const quick, even, slow = 80 * time.Millisecond, 130 * time.Millisecond, 200 * time.Millisecond
	return map[wake.Status]tune{
		wake.StatusTaskComplete:     {[]int{3, 7, 10, 15}, quick},
		wake.StatusReviewComplete:   {[]int{10, 7, 15}, even},
		wake.StatusQuestion:         {[]int{7, 14}, slow},
		wake.StatusPlanReady:        {[]int{5, 10, 12, 17}, even},
		wake.StatusPermission:       {[]int{12, 12, 17}, even},
		wake.StatusLimitReached:     {[]int{7, 3, 0, -5}, slow},
		wake.StatusAPIError:         {[]int{3, -3}, slow},
		wake.StatusAPIOverloaded:    {[]int{3, 2, 1}, even},
		wake.StatusAnswered:         {[]int{14, 19}, quick},
		wake.StatusAttention:        {[]int{10, 10}, slow},
		wake.StatusToolFailure:      {[]int{0, -1}, even},
		wake.StatusInterrupted:      {[]int{8, 2}, quick},
		wake.StatusCompacting:       {[]int{12, 7, 12}, quick},
		wake.StatusSessionStart:     {[]int{-2, 5}, even},
		wake.StatusSessionEnd:       {[]int{5, -2}, even},
		wake.StatusHostLost:         {[]int{6, -6, 0, -6}, slow},
		wake.StatusSessionLost:      {[]int{6, 0, -6}, slow},
		wake.StatusLooping:          {[]int{-2, 0, -2, 0}, slow},
		wake.StatusStalled:          {[]int{-2, -2, -2}, slow},
		wake.StatusSubagentComplete: {[]int{15, 19, 22}, quick},
		wake.StatusToolUsed:         {[]int{22}, quick},
		wake.StatusGuardDenied:      {[]int{1, -5, 1, -5}, quick},
		wake.StatusNotice:           {[]int{14, 10}, slow},
		wake.StatusSent:             {[]int{17}, quick},
		wake.StatusStartupBlocked:   {[]int{5, 5, 12}, slow},
		wake.StatusLifecycle:        {[]int{20}, quick},
		wake.StatusCompacted:        {[]int{7, 12, 19}, quick},
	}
}

// synthesise strikes each note like a small bell: a few partials, of which the higher die sooner.
func (t tune) synthesise() Clip {
	const attack, loudest = 0.004, 0.6
	ring := 4 * t.step
	clip := make(Clip, rate.N(time.Duration(len(t.notes)-1)*t.step+ring)+1)
	peak := 0.0
	for i, note := range t.notes {
		pitch := 440 * math.Exp2(float64(note)/12)
		frames := clip[rate.N(time.Duration(i)*t.step):][:rate.N(ring)]
		for n := range frames {
			seconds, left := float64(n)/float64(rate), 1-float64(n)/float64(len(frames))
			phase := 2 * math.Pi * pitch * seconds
			value := min(seconds/attack, 1) * left * left * left * (math.Sin(phase) + left*left*(0.3*math.Sin(2*phase)+0.1*left*math.Sin(4*phase)))
			frames[n][0] += value
			peak = max(peak, math.Abs(frames[n][0]))
		}
	}
	for n := range clip {
		value := clip[n][0] * loudest / peak
		clip[n] = [2]float64{value, value}
	}
	return clip
}
