package registry

import (
	"errors"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// AsksForGuard reads a config file that has mistakes line by line, since one of them may hide `enabled = true`.
// In doubt the answer is yes: a typo must not take the brake off.
func AsksForGuard(file string) bool {
	data, err := files.ReadText(file)
	if err != nil {
		return true
	}
	// Without NULs, a file saved as UTF-16 reads well enough.
	bare := strings.NewReplacer("\x00", "", "\xff\xfe", "", "\xfe\xff", "", " ", "", "\t", "", `"`, "", "'", "", "\r", "")
	table := ""
	for line := range strings.SplitSeq(strings.ToLower(bare.Replace(string(data))), "\n") {
		line, _, _ = strings.Cut(strings.Replace(line, "={", ".", 1), "#")
		if strings.HasPrefix(line, "[") || line == "guard]" {
			table = strings.Trim(line, "[]") + "."
			continue
		}
		for _, setting := range [...]string{table + line, line} {
			name, rest, _ := strings.Cut(setting, ".")
			if strings.HasPrefix(rest, "enab") && !strings.Contains(rest, "=false") && Suggest(name, []string{"guard"}) != "" {
				return true
			}
		}
	}
	return false
}

// SoundRules leaves out the rules that the mistakes of their file touch:
// a rule that lost a misspelt condition would deny far more than was meant.
func SoundRules(rules []GuardRule, loadErr error) []GuardRule {
	mistakes, _ := errors.AsType[Mistakes](loadErr)
	if len(mistakes) == 0 || len(rules) == 0 {
		return rules
	}
	data, _ := files.ReadText(mistakes[0].File)
	lines := KeyLines(data)
	var sound []GuardRule
	for i, rule := range rules {
		var own Mistakes
		checkRules(&Report{found: &own}, []GuardRule{rule})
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
