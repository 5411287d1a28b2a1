package desktop

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const awkward = "it's \"$(Write-Output x)\" `n $env:HOME ‘a’ “b” '@ \"@ ]]> <b>&amp; %s 🎉 한글 日本語"

// winRT stands in for the Windows classes, and prints what they are given.
const winRT = `[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
Add-Type 'namespace Windows.Data.Xml.Dom { public class XmlDocument : System.Xml.XmlDocument {} }
namespace Windows.UI.Notifications {
 public class ToastNotification { public string Tag, Group; public System.Xml.XmlDocument Content;
  public ToastNotification(Windows.Data.Xml.Dom.XmlDocument content) { Content = content; } }
 public class ToastNotificationManager { public static ToastNotificationManager History = new ToastNotificationManager();
  public static ToastNotificationManager CreateToastNotifier(string application) { return History; }
  public void Remove(string tag, string group, string application) { System.Console.WriteLine("remove " + tag); }
  public void Show(ToastNotification toast) { System.Console.WriteLine("show " + toast.Tag);
   foreach (System.Xml.XmlNode text in toast.Content.GetElementsByTagName("text")) System.Console.WriteLine(text.InnerText); } } }'
`

func wslDesk(t *testing.T, powershell string) *desk {
	h := testrig.NewBareHome(t)
	h.Script("powershell.exe", strings.ReplaceAll(powershell, "ROOT", h.Root))
	h.Setenv("WSL_DISTRO_NAME", "Debian")
	t.Setenv("PATH", h.Path+":/usr/bin:/bin")
	return newDesk(h, "")
}

func TestPowerShellKeepsTextIntact(t *testing.T) {
	pwsh := testrig.Need(t, "pwsh")
	d := wslDesk(t, `[ "$1 $2 $3" = "-NoProfile -NonInteractive -EncodedCommand" ] && echo "$4" >>ROOT/scripts`)
	d.deliver(notice("w1", "a", wake.StatusAPIError, awkward))
	d.settle("w1")

	test := winRT
	for i, encoded := range strings.Fields(d.h.Read(d.h.Root + "/scripts")) {
		wide, _ := base64.StdEncoding.DecodeString(encoded)
		script, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(string(wide))
		file := d.h.Write(fmt.Sprint(d.h.Root, "/script", i), script)
		// All of it must parse; it then runs without the lines that only Windows can load.
		test += fmt.Sprintf("$null = [ScriptBlock]::Create([IO.File]::ReadAllText('%s'))\n", file) +
			regexp.MustCompile(`(?m)^.*ContentType = WindowsRuntime.*$`).ReplaceAllString(script, "")
	}
	// As beeep's fallback wraps text on native Windows.
	test += "([xml]@\"\n<text><![CDATA[" + escapeForToast(awkward+"\n\"@") + "]]></text>\n\"@).DocumentElement.InnerText\n"

	cmd := d.h.Command(pwsh, "-NoProfile", "-NonInteractive", "-File", d.h.Write(d.h.Root+"/test.ps1", test))
	cmd.Env = append(cmd.Env, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "TERM=dumb")
	want := "show w1\n❌ API error · a\n" + awkward + "\nremove w1\n" + awkward + "\n\"@\n"
	if got := d.h.Exec(cmd); got.Stdout != want || got.Code != 0 {
		t.Errorf("got %+v\nwant %s", got, want)
	}
}

func TestToastKindsAndLength(t *testing.T) {
	var titles []string
	for _, kind := range []alert.Kind{alert.Info, alert.Success, alert.Warning, alert.Error} {
		var toast struct {
			Texts []string `xml:"visual>binding>text"`
		}
		err := xml.Unmarshal([]byte(toastXML(&card{Alert: alert.Alert{Kind: kind, Summary: strings.Repeat("語", 300)}})), &toast)
		if err != nil || toast.Texts[1] != strings.Repeat("語", 199)+"…" || slices.Contains(titles, toast.Texts[0]) {
			t.Errorf("%s: %q, %v", kind, toast.Texts, err)
		}
		titles = append(titles, toast.Texts[0])
	}
}

func TestHungPowerShellIsEnded(t *testing.T) {
	d := wslDesk(t, "sleep 600 & echo $! >ROOT/pid; wait")
	if name, err := diagnose(t.Context(), d.h.DisplayEnv()); err != nil || !strings.Contains(name, "powershell.exe") {
		t.Errorf("diagnose: %q, %v", name, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan delivery.Result)
	go func() { result <- d.Deliver(ctx, d.message(permission("w", "a", "ls"))) }()
	testrig.Eventually(t, "PowerShell", func() bool { return strings.HasSuffix(d.h.Read(d.h.Root+"/pid"), "\n") })
	cancel()
	if got := <-result; got.Outcome != delivery.Again {
		t.Errorf("%+v", got)
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(d.h.Read(d.h.Root + "/pid")))
	testrig.Eventually(t, "its child to end", func() bool { _, running := proc.Lookup(pid); return !running })
}

func TestTerminalNotifier(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.Script("terminal-notifier", `printf '%s|' "$@" >`+h.Root+"/args")
	h.Setenv("TERM_PROGRAM", "iTerm.app")
	h.Adopt()
	d := newDesk(h, "")
	d.system = "darwin"
	for text, message := range map[string]string{"-remove ALL": " -remove ALL", "(a, b)": `\(a, b)`, awkward: awkward} {
		m := d.message(notice("w", "a1", wake.StatusAPIError, text))
		m.Origin.Process.PID = -1
		d.expect(m, delivery.Done)
		args := h.Read(h.Root + "/args")
		if !strings.HasPrefix(args, "-group|wakerelay-w|-title|API error|-message|"+message+"|-subtitle|a1|-execute|XDG_CONFIG_HOME="+h.Dir+"/.config ") ||
			!strings.HasSuffix(args, "/wakerelay focus -- a1|-activate|com.googlecode.iterm2|") {
			t.Error(args)
		}
	}
	d.settle("w")
	if args := h.Read(h.Root + "/args"); args != "-remove|wakerelay-w|" {
		t.Error(args)
	}
}

func TestBellAndOSCReachAHiddenPanesTerminal(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	agent := h.StartPane("work", "cat")
	h.Tmux("new-window", "-t", "work", "cat")
	client := h.Attach("work", "SSH_TTY=/dev/pts/99")
	rang := func() bool { return h.Tmux("display-message", "-p", "-t", agent.ID, "#{window_bell_flag}") == "1" }
	for osc, want := range map[int]string{
		9:   "\x1b]9;API error · a: 4;1 x\a",
		777: "\x1b]777;notify;API error · a;4；1 x\a",
		99:  "\x1b]99;i=w:d=0:e=1;" + encode("API error · a") + "\x1b\\\x1b]99;i=w:p=body:e=1;" + encode("4;1 x") + "\x1b\\",
	} {
		d := newDesk(h, fmt.Sprint("bell = false\nosc = ", osc))
		m := d.message(notice("w", "a", wake.StatusAPIError, "4;1\a\u009c \x1b[2Jx"))
		m.Origin.Pane = agent.Ref()
		d.expect(m, delivery.Done)
		testrig.Eventually(t, fmt.Sprint("OSC ", osc), func() bool { return strings.Contains(client.Received(), want) })
	}
	if rang() {
		t.Error("the bell rang though it is off")
	}

	d := newDesk(h, "")
	m := d.message(notice("w", "a", wake.StatusTaskComplete, ""))
	m.Origin.Pane = agent.Ref()
	if detail := d.expect(m, delivery.Skipped); detail != "no desktop: no D-Bus session; bell sent to the terminal" {
		t.Error(detail)
	}
	testrig.Eventually(t, "tmux to mark the window", rang)
}
