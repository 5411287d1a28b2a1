package arbitrary

import (
	"encoding/json"
	"regexp"
)

var jsonScalar = regexp.MustCompile(`("(?:[^"\\]|\\.)*"|-?\d[\d.]*|true|false|null)(\s*:)?`)

// Replace puts value in the place of one string, number or switch of a JSON text, which at picks. A value that is no JSON goes in as a string,
// and an empty one changes nothing. A fuzzer gets past a reader's syntax check with it, which changing bytes seldom does.
func Replace(text string, at uint16, value string) string {
	var places [][]int
	for _, found := range jsonScalar.FindAllStringSubmatchIndex(text, -1) {
		if isKey := found[4] >= 0; !isKey {
			places = append(places, found)
		}
	}
	if value == "" || len(places) == 0 {
		return text
	}
	if !json.Valid([]byte(value)) {
		quoted, _ := json.Marshal(value)
		value = string(quoted)
	}
	place := places[int(at)%len(places)]
	return text[:place[0]] + value + text[place[1]:]
}
