package screen

import (
	"strconv"
	"strings"
)

// contextPercent prefers a percentage that is labelled as the context's. One with no label at all,
// as after a progress bar, counts only if it is alone; one with another label never does.
func contextPercent(footer []row) int {
	var unlabelled []int
	text := strings.ReplaceAll(strings.ToLower(join(footer)), "  ", "|")
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n|│·•", r) }) {
		percent, ok := percentIn(field)
		switch {
		case !ok:
		case !containsAny(field, "context", "ctx", "auto-compact"):
			if label := letters(field); label == "" || label == "used" {
				unlabelled = append(unlabelled, percent)
			}
		case containsAny(field, "left", "remaining", "until", "free"):
			return 100 - percent
		default:
			return percent
		}
	}
	if len(unlabelled) == 1 {
		return unlabelled[0]
	}
	return -1
}

// percentIn reads a field's only percentage.
func percentIn(field string) (int, bool) {
	before, _, _ := strings.Cut(field, "%")
	value, err := strconv.ParseFloat(before[len(strings.TrimRight(before, "0123456789.")):], 64)
	return int(value), err == nil && value <= 100 && strings.Count(field, "%") == 1
}
