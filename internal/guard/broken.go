package guard

import (
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/registry"
)

// asksForGuard reads a config file that has mistakes line by line, since one of them may hide `enabled = true`.
// In doubt the answer is yes: a typo must not take the brake off.
func asksForGuard(file string) bool {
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
			if strings.HasPrefix(rest, "enab") && !strings.Contains(rest, "=false") && registry.Suggest(name, []string{"guard"}) != "" {
				return true
			}
		}
	}
	return false
}
