package testrig

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
)

// Daemon is a program that runs until Stop, or the end of the test.
type Daemon struct {
	Process *os.Process
	Stop    func()
}

// StartDaemon starts cmd. It is asked to end, not killed, so that it removes its sockets.
func (h *Home) StartDaemon(cmd *exec.Cmd) Daemon {
	h.T.Helper()
	h.check(cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	h.T.Cleanup(stop)
	return Daemon{cmd.Process, stop}
}

// Output runs a program as this user, and returns what it printed, whether it succeeded or not.
func (h *Home) Output(program string, args ...string) string {
	h.T.Helper()
	return strings.TrimSpace(h.Exec(h.Command(Need(h.T, program), args...)).Stdout)
}

// DisplayEnv is what a hook of this user would put in Origin.Env.
func (h *Home) DisplayEnv() map[string]string {
	env := map[string]string{}
	for _, entry := range h.Env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(spool.DisplayVariables(), name) {
			env[name] = value
		}
	}
	return env
}

// StartBus gives the user a session bus that can start no service.
func (h *Home) StartBus() Daemon {
	h.T.Helper()
	address := "unix:path=" + h.Root + "/run/session"
	config := h.Write(h.Root+"/bus.conf", `<busconfig><type>session</type><listen>`+address+`</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	h.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	bus := h.StartDaemon(h.Command(Need(h.T, "dbus-daemon"), "--nofork", "--config-file="+config))
	Eventually(h.T, "the session bus", func() bool { return h.onBus("org.freedesktop.DBus") })
	return bus
}

func (h *Home) onBus(name string) bool {
	return strings.Contains(h.Output("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"), `"`+name+`"`)
}

// StartX gives the user a display with a window manager.
func (h *Home) StartX() {
	h.T.Helper()
	number, err := os.Create(h.Root + "/display")
	h.check(err)
	defer number.Close()
	server := h.Command(Need(h.T, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1200x340x24")
	server.Stdout = number
	h.StartDaemon(server)
	Eventually(h.T, "the X server", func() bool { return strings.HasSuffix(h.Read(number.Name()), "\n") })
	h.Setenv("DISPLAY", ":"+strings.TrimSpace(h.Read(number.Name())))
	ready := h.Root + "/openbox-ready"
	h.StartDaemon(h.Command(Need(h.T, "openbox"), "--startup", "touch "+ready))
	Eventually(h.T, "the window manager", func() bool { _, err := os.Stat(ready); return err == nil })
}

// StartXterm runs a program in a new window, and returns the window's id once it has the focus.
func (h *Home) StartXterm(geometry string, argv ...string) string {
	h.T.Helper()
	look := []string{"-u8", "-fa", "DejaVu Sans Mono", "-fs", "10", "-bg", "#1d1f21", "-fg", "#d8d8d8", "-geometry", geometry, "-e"}
	xterm := h.StartDaemon(h.Command(Need(h.T, "xterm"), append(look, argv...)...))
	Eventually(h.T, "the xterm", func() bool {
		return h.Output("xdotool", "getactivewindow", "getwindowpid") == strconv.Itoa(xterm.Process.Pid)
	})
	return h.ActiveWindow()
}

// ActiveWindow is the id of the X window that has the focus.
func (h *Home) ActiveWindow() string { return h.Output("xdotool", "getactivewindow") }

// StartDunst runs a notification server on the user's bus and display. Its menu picks the button that PressButton names.
func (h *Home) StartDunst() Daemon {
	h.T.Helper()
	menu := h.Script("dunst-menu", fmt.Sprintf(`tee %[1]s/buttons | grep -F "#$(cat %[1]s/button) ("`, h.Root))
	config := h.Write(h.Root+"/dunstrc", `[global]
dmenu = `+menu+`
markup = full
font = DejaVu Sans 11
width = 420
offset = 22x16
padding = 12
horizontal_padding = 14
frame_width = 2
frame_color = "#d97757"
corner_radius = 8
icon_position = off
show_indicators = false
[urgency_normal]
background = "#2b2e33"
foreground = "#f0f0f0"
timeout = 0
`)
	dunst := h.StartDaemon(h.Command(Need(h.T, "dunst"), "-config", config))
	Eventually(h.T, "dunst", func() bool { return h.onBus("org.freedesktop.Notifications") })
	return dunst
}

// AwaitNotifications waits until dunst shows so many.
func (h *Home) AwaitNotifications(count int) {
	h.T.Helper()
	Eventually(h.T, fmt.Sprintf("%d notifications", count), func() bool { return h.Output("dunstctl", "count", "displayed") == strconv.Itoa(count) })
}

// PressButton picks an action from dunst's menu, and returns all that it offered.
func (h *Home) PressButton(label string) string {
	h.T.Helper()
	h.Write(h.Root+"/button", label)
	h.Write(h.Root+"/buttons", "")
	h.Output("dunstctl", "context")
	Eventually(h.T, "dunst's menu", func() bool { return h.Read(h.Root+"/buttons") != "" })
	return h.Read(h.Root + "/buttons")
}

// StartPulse gives the user a sound server with two outputs that lead nowhere: "speakers", the default, and "headset".
func (h *Home) StartPulse() {
	h.T.Helper()
	socket := h.Root + "/run/pulse-socket"
	args := []string{"-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes", "--realtime=no", "--high-priority=no"}
	for _, sink := range []string{"speakers", "headset"} {
		args = append(args, "-L", fmt.Sprintf("module-null-sink sink_name=%[1]s rate=48000 norewinds=1 sink_properties=device.description=Test-%[1]s", sink))
	}
	h.StartDaemon(h.Command(Need(h.T, "pulseaudio"), append(args, "-L", "module-native-protocol-unix auth-anonymous=1 socket="+socket)...))
	h.Setenv("PULSE_SERVER", "unix:"+socket)
	Eventually(h.T, "PulseAudio", func() bool { return h.Output("pactl", "get-default-sink") == "speakers" })
}

// Recording is what reaches one output.
type Recording struct {
	home *Home
	file string
	from int
}

// Record listens to an output of StartPulse.
func (h *Home) Record(sink string) *Recording {
	h.T.Helper()
	file, err := os.CreateTemp(h.Root, sink)
	h.check(err)
	defer file.Close()
	recorder := h.Command(Need(h.T, "parec"), "--device="+sink+".monitor", "--format=s16le", "--rate=48000", "--channels=1", "--latency-msec=50")
	recorder.Stdout = file
	h.StartDaemon(recorder)
	Eventually(h.T, "the recording to start", func() bool { return h.Read(file.Name()) != "" })
	return &Recording{home: h, file: file.Name()}
}

// Sound is a stretch of a recording, at 48 kHz, without the silence around it.
type Sound []float64

// Peak is the loudest sample.
func (s Sound) Peak() (peak float64) {
	for _, sample := range s {
		peak = max(peak, math.Abs(sample))
	}
	return peak
}

// Audible is the number of samples that are not silent. Unlike the length, a hiccup of a busy machine does not change it.
func (s Sound) Audible() (count int) {
	for _, sample := range s {
		if math.Abs(sample) > 0.002 {
			count++
		}
	}
	return count
}

// Next waits for a sound and half a second of silence after it.
func (r *Recording) Next() (sound Sound) {
	r.home.T.Helper()
	Eventually(r.home.T, "a sound", func() bool {
		data, end := []byte(r.home.Read(r.file)), 0
		sound = nil
		for at := r.from; at+2 <= len(data); at += 2 {
			sample := int16(binary.LittleEndian.Uint16(data[at:]))
			if sample != 0 || len(sound) > 0 {
				sound = append(sound, float64(sample)/(1<<15))
			}
			if sample != 0 {
				end = len(sound)
			}
		}
		if len(sound)-end < 24000 {
			return false
		}
		sound, r.from = sound[:end], len(data)&^1
		return true
	})
	return sound
}
