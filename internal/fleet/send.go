package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// The verbs of `send`.
const (
	VerbType      = "type"
	VerbChoose    = "choose"
	VerbEnter     = "enter"
	VerbEsc       = "esc"
	VerbSubmit    = "submit"
	VerbClearThen = "clear_then"
	VerbSnapshot  = "snapshot"
)

// MaxTyped is the most bytes that one send types. zellij takes them as one argument, which Linux limits to 128 KiB.
const MaxTyped = 100_000

// ErrNotNow marks a refused send that left nothing in the pane, and that may succeed later.
var ErrNotNow = errors.New("not now")

// Verbs lists what `send` can do.
func Verbs() []string {
	return []string{VerbType, VerbChoose, VerbEnter, VerbEsc, VerbSubmit, VerbClearThen, VerbSnapshot}
}

// CheckSend finds mistakes of usage in a verb and its text.
func CheckSend(verb, text string) error {
	switch {
	case !slices.Contains(Verbs(), verb):
		return fmt.Errorf("unknown verb %q: use %s", verb, strings.Join(Verbs(), ", "))
	case len(text) > MaxTyped:
		return fmt.Errorf("the text has %d bytes, and the limit is %d: put it in a file, and send the path", len(text), MaxTyped)
	case verb == VerbType || verb == VerbClearThen:
		if AsTyped(text) == "" {
			return fmt.Errorf("%s needs text", verb)
		}
	case verb == VerbChoose:
		if OptionNumber(text) < 1 {
			return fmt.Errorf("choose needs an option's number, from 1, not %q", plain.Clip(text, 40))
		}
	case text != "":
		return fmt.Errorf("%s takes no text", verb)
	}
	return nil
}

// AsTyped is text without control characters, and with nothing invisible in front that could hide a "!".
func AsTyped(text string) string {
	text = strings.TrimLeftFunc(plain.Text(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	return strings.TrimSpace(text)
}

// OptionNumber reads the argument of choose. It is 0 for text that is not a number.
func OptionNumber(text string) int {
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0
	}
	return number
}
