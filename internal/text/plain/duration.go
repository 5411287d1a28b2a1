package plain

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a length of time as people write it in a config, such as "90s", "2m" or "30d".
func ParseDuration(text string) (time.Duration, error) {
	written := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	value, err := time.ParseDuration(written)
	if days, ok := strings.CutSuffix(written, "d"); ok {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		value = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || value < 0 {
		return 0, fmt.Errorf(`%q is not a duration such as "90s", "2m" or "30d"`, text)
	}
	return value, nil
}
