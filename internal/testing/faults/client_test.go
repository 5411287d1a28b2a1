//go:build linux

package faults

import (
	"net"
	"net/rpc"
	"os"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// serveStandIns puts the stand-in on a user's PATH as each program, and reports every start of one.
func serveStandIns(h *testrig.Home, started func(*client)) {
	self, err := os.Executable()
	check(h.T, err)
	for _, name := range processNames {
		check(h.T, os.Symlink(self, h.Path+"/"+name))
	}
	h.Script("gemini", `exec node "$0" "$@"`)
	listener, err := net.Listen("unix", standInSocket(h.Dir))
	check(h.T, err)
	h.T.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			c := &client{process: rpc.NewClient(conn), submitted: make(chan string, 100), chosen: make(chan string, 100)}
			if c.process.Call("StandIn.Describe", false, &c.Start) == nil {
				started(c)
			}
		}
	}()
}

// client is a running stand-in, with an input box and dialogs that work.
type client struct {
	Start
	process *rpc.Client
	program dialect
	// note is told of all that reaches the client, except for the first key at a dialog.
	note func(text string, submitted bool)
	// submitted has each instruction, and chosen the key that closed each dialog.
	submitted, chosen chan string

	mutex sync.Mutex
	draft string
	// dialog is the subject of the open one.
	dialog string
	// dialogStays is true for a client that is slow to act on a key.
	dialogStays bool
	// entersToMiss counts those that are yet to get lost.
	entersToMiss int
	// overdue is a text that has come too late to be shown.
	overdue string
}

// change makes a change, and draws the result. A client that has been killed draws nothing.
func (c *client) change(change func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
	screen := c.program.inputBox(c.draft)
	if c.dialog != "" {
		screen = c.program.dialog(c.dialog)
	}
	_ = c.process.Call("StandIn.Draw", screen, nil)
}

func (c *client) showDialog(subject string) { c.change(func() { c.dialog = subject }) }

// readKeys returns when the client has ended.
func (c *client) readKeys() {
	const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	var unread string
	for {
		var typed []byte
		if c.process.Call("StandIn.Read", false, &typed) != nil {
			return
		}
		for unread += string(typed); unread != ""; {
			if text, rest, whole := strings.Cut(unread, pasteEnd); whole && strings.HasPrefix(text, pasteStart) {
				c.change(func() { c.paste(text[len(pasteStart):]) })
				unread = rest
			} else if strings.HasPrefix(unread, pasteStart[:2]) {
				break
			} else {
				c.change(func() { c.press(unread[:1]) })
				unread = unread[1:]
			}
		}
	}
}

func (c *client) paste(text string) {
	// A lone space is what closes a text that an earlier try has left in the input.
	words := strings.TrimSpace(text)
	if words != "" {
		c.note(words, false)
	}
	if c.dialog == "" && words != "" && words != c.overdue {
		c.draft += text
	}
}

func (c *client) press(key string) {
	const enter, eraseLine, eraseWord, backspace = "\r", "\x15", "\x17", "\x7f"
	switch text := strings.TrimSpace(c.draft); {
	case c.dialog != "":
		if !c.dialogStays {
			c.dialog = ""
		}
		c.chosen <- key
	case key == enter && c.entersToMiss > 0:
		c.entersToMiss--
	case key == enter && text != "":
		c.draft = ""
		c.note(text, true)
		c.submitted <- text
	case key == eraseLine, key == eraseWord:
		c.draft = ""
	case key != enter && key != backspace:
		c.note("the key "+key, true)
	}
}

// giveUpOn is a person who finds that a text has not been submitted. They press Enter if it is in the input.
func (c *client) giveUpOn(text string) {
	c.change(func() {
		if c.overdue = text; c.draft != "" {
			c.press("\r")
		}
	})
}

func (c *client) hasDraft() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.draft != ""
}

func (c *client) hook(run HookRun) (end HookEnd, err error) {
	run.Program = c.program.traits().name
	err = c.process.Call("StandIn.Hook", run, &end)
	return end, err
}
