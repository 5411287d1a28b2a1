package registry

import (
	"errors"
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
	lines := KeyLines(mendUTF8(data))
	var sound []guard.Rule
	for i, rule := range rules {
		var own Mistakes
		checkRules(&Report{found: &own}, []guard.Rule{rule})
		touched := len(own) > 0
		for _, mistake := range mistakes {
			if mistake.Problem == notUTF8 {
				continue // the byte was replaced, and the rule lost no condition
			}
			key := lines.keyUpTo(mistake.Line) + "."
			touched = touched || key == "guard.rules." || strings.HasPrefix(key, "guard.rules."+strconv.Itoa(i)+".")
		}
		if !touched {
			sound = append(sound, rule)
		}
	}
	return sound
}

// keyUpTo is the last key that starts on or before line.
func (l Lines) keyUpTo(line int) string {
	last, lastLine := "", 0
	for key, at := range l {
		if lastLine < at && at <= line {
			last, lastLine = key, at
		}
	}
	return last
}
