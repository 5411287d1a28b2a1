package desktop

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// notifierScreen is terminal-notifier, which can run a command on a click but has no buttons.
type notifierScreen struct {
	delivery.Setup
	program string
	env     display.Env
}

func (d *destination) macScreen(env display.Env) screen {
	// Under launchd, PATH lacks Homebrew.
	if program := findProgram("terminal-notifier", "/opt/homebrew/bin/terminal-notifier", "/usr/local/bin/terminal-notifier"); program != "" {
		return notifierScreen{d.Setup, program, env}
	}
	return basicScreen{escape: func(text string) string { return text }}
}

func (s notifierScreen) name(context.Context) (string, error) { return s.program, nil }

func (s notifierScreen) show(ctx context.Context, c *card) (func(context.Context), error) {
	group := appName + "-" + c.wake.ID
	args := []string{"-group", group, "-title", literal(c.Title), "-message", literal(c.Body())}
	if c.Label != "" {
		args = append(args, "-subtitle", literal(c.Label))
	}
	if c.open != nil {
		self, err := install.Beside(install.CLI)
		if err != nil {
			return nil, err
		}
		// The click runs in a shell that has none of the user's variables.
		args = append(args, "-execute", strings.Join([]string{
			"XDG_CONFIG_HOME=" + plain.Quote(filepath.Dir(s.Dirs.Config)), "XDG_STATE_HOME=" + plain.Quote(filepath.Dir(s.Dirs.State)),
			plain.Quote(self), "focus", "--", plain.Quote(c.wake.Session.Handle),
		}, " "))
		if bundle := s.env.BundleID(s.Config.Focus.BundleID); bundle != "" {
			args = append(args, "-activate", bundle)
		}
	}
	if _, err := s.env.Run(ctx, s.program, args...); err != nil {
		return nil, err
	}
	return func(ctx context.Context) { _, _ = s.env.Run(ctx, s.program, "-remove", group) }, nil
}

// literal keeps a value from being read as a flag or a property list. terminal-notifier drops one leading backslash.
func literal(text string) string {
	switch {
	case strings.HasPrefix(text, "-"):
		return " " + text
	case strings.IndexAny(text, `[({<"'\`) == 0:
		return `\` + text
	}
	return text
}
