package desktop

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/display"
)

const toastBodyLimit = 200

// The scripts hold no text of an alert, only base64 and an id, so nothing in one can become code.
// PowerShell's own application id needs no registration.
const (
	scriptStart = `$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$null = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType = WindowsRuntime]
$application = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
function Read-Text($encoded) { [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($encoded)) }
`
	showScript = scriptStart + `$document = New-Object Windows.Data.Xml.Dom.XmlDocument
$document.LoadXml((Read-Text '%s'))
$toast = New-Object Windows.UI.Notifications.ToastNotification $document
$toast.Tag = Read-Text '%s'
$toast.Group = 'wakerelay'
[Windows.UI.Notifications.ToastNotificationManager]::CreateToastNotifier($application).Show($toast)
`
	removeScript = scriptStart + `[Windows.UI.Notifications.ToastNotificationManager]::History.Remove((Read-Text '%s'), 'wakerelay', $application)
`
)

// findPowerShell is "" outside WSL, and in a container that merely shares its kernel.
func findPowerShell(env display.Env) string {
	if env["WSL_DISTRO_NAME"] == "" && env["WSL_INTEROP"] == "" {
		release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
		if !strings.Contains(strings.ToLower(string(release)), "microsoft") {
			return ""
		}
	}
	return findProgram("powershell.exe", "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe")
}

func findProgram(candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

type wslScreen struct {
	powershell string
	env        display.Env
}

func (s wslScreen) name(context.Context) (string, error) {
	return "Windows toasts through " + s.powershell, nil
}

func (s wslScreen) show(ctx context.Context, c *card) (func(context.Context), error) {
	tag := encode(c.wake.ID)
	if err := s.run(ctx, fmt.Sprintf(showScript, encode(toastXML(c)), tag)); err != nil {
		return nil, err
	}
	return func(ctx context.Context) { _ = s.run(ctx, fmt.Sprintf(removeScript, tag)) }, nil
}

// run passes a command, to which no execution policy applies.
func (s wslScreen) run(ctx context.Context, script string) error {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(script)
	if err == nil {
		_, err = s.env.Run(ctx, s.powershell, "-NoProfile", "-NonInteractive", "-EncodedCommand", encode(wide))
	}
	return err
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func toastXML(c *card) string {
	marks := map[alert.Kind]string{alert.Info: "ℹ️", alert.Success: "✅", alert.Warning: "⚠️", alert.Error: "❌"}
	duration := "short"
	if c.Kind == alert.Warning || c.Kind == alert.Error {
		duration = "long"
	}
	return fmt.Sprintf(`<toast duration="%s"><visual><binding template="ToastGeneric"><text>%s</text><text>%s</text></binding></visual><audio silent="%t"/></toast>`,
		duration, escapeXML(marks[c.Kind]+" "+c.Heading()), escapeXML(alert.Cut(c.Body(), toastBodyLimit)), c.silent)
}

func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder takes everything
	return out.String()
}
