package alert

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/wake"
)

const (
	digestLines     = 6
	digestLineLimit = 120
)

// digest lists open prompts first, then the gravest and newest, so that a cut loses what matters least.
// It has no buttons: a person could not tell which line they would answer.
func (words wording) digest(wakes []wake.Wake) Alert {
	slices.Reverse(wakes)
	slices.SortStableFunc(wakes, func(a, b wake.Wake) int { return weight(b) - weight(a) })
	first := wakes[0]
	digest := Alert{Title: words.count("digest", len(wakes)), Kind: kindOf(first.Status)}
	oneAgent := !slices.ContainsFunc(wakes, func(w wake.Wake) bool { return w.Session.Handle != first.Session.Handle })
	if oneAgent {
		digest.Label = words.label(first.Session)
	}

	var lines []string
	for _, w := range wakes[:min(len(wakes), digestLines)] {
		heading := words.title(w.Status)
		if !oneAgent {
			heading = join(separator, heading, name(w.Session))
		}
		lines = append(lines, Cut(join(": ", heading, Summary(w)), digestLineLimit))
	}
	if left := len(wakes) - len(lines); left > 0 {
		lines = append(lines, words.count("more", left))
	}
	digest.Summary = strings.Join(lines, "\n")
	return digest
}

func weight(w wake.Wake) int {
	rising := []Kind{Info, Success, Warning, Error}
	if w.Prompt != nil {
		return len(rising)
	}
	return slices.Index(rising, kindOf(w.Status))
}
