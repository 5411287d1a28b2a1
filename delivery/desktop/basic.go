package desktop

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/gen2brain/beeep"
)

// basicScreen is beeep, on Windows and on macOS without terminal-notifier. It shows text, and can take nothing back.
type basicScreen struct{ escape func(string) string }

var nameApplication = sync.OnceFunc(func() { beeep.AppName = appName })

func (basicScreen) name(context.Context) (string, error) {
	return "the system's notifications, without click-to-focus", nil
}

func (s basicScreen) show(ctx context.Context, c *card) (func(context.Context), error) {
	nameApplication()
	return await(ctx, func() (func(context.Context), error) {
		return func(context.Context) {}, beeep.Notify(s.escape(c.Heading()), s.escape(c.Body()), "")
	})
}

// escapeForToast steps out of the CDATA section in which beeep puts text on Windows, to give as a reference each character
// that could end it, or that PowerShell would expand in the here-string of beeep's fallback.
func escapeForToast(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("]$`\"“”„", r) {
			fmt.Fprintf(&out, "]]>&#%d;<![CDATA[", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
