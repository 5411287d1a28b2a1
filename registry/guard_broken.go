package registry

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	guard "github.com/wakerelay/wakerelay/internal/guard/settings"
)

// soundRules leaves out the rules that the mistakes of their file touch:
// a rule that lost a misspelt condition would deny far more than was meant.
func soundRules(rules []guard.Rule, data []byte, loadErr error) []guard.Rule {
	mistakes, _ := errors.AsType[Mistakes](loadErr)
	if len(mistakes) == 0 || len(rules) == 0 {
		return rules
	}
	touched := rulesTouchedBy(mistakes, KeyLines(data))
	var sound []guard.Rule
	for i, rule := range rules {
		var own Mistakes
		checkRules(&Report{found: &own}, []guard.Rule{rule})
		if len(own) == 0 && !touched[everyRule] && !touched[strconv.Itoa(i)] {
			sound = append(sound, rule)
		}
	}
	return sound
}

const everyRule = ""

// rulesTouchedBy has the number of each rule with a key on the line of a mistake, or else on the last line before it that has a key.
func rulesTouchedBy(mistakes Mistakes, lines Lines) map[string]bool {
	keyed, faulty := slices.Sorted(maps.Values(lines)), map[int]bool{}
	for _, mistake := range mistakes {
		// A byte that is not UTF-8 was replaced, and the rule lost no condition.
		if after, _ := slices.BinarySearch(keyed, mistake.Line+1); after > 0 && mistake.Problem != notUTF8 {
			faulty[keyed[after-1]] = true
		}
	}
	touched := map[string]bool{}
	for key, line := range lines {
		if rest, inRules := strings.CutPrefix(key+".", "guard.rules."); inRules && faulty[line] {
			number, _, _ := strings.Cut(rest, ".")
			touched[number] = true
		}
	}
	return touched
}
