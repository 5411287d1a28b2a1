package testrig

import (
	"net"
	"sync"
	"testing"
	"time"
)

// Cable carries TCP connections on loopback to one address, until a test interferes.
type Cable struct {
	Address string

	mutex        sync.Mutex
	cut, stalled bool
	ends         []net.Conn
}

// NewCable lasts as long as the test.
func NewCable(t testing.TB, to string) *Cable {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Cable{Address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		c.Cut()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near, to)
		}
	}()
	return c
}

func (c *Cable) connect(near net.Conn, to string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.cut {
		if far, err := net.Dial("tcp", to); err == nil {
			c.ends = append(c.ends, near, far)
			go c.carry(near, far)
			go c.carry(far, near)
			return
		}
	}
	_ = near.Close()
}

func (c *Cable) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		count, readErr := from.Read(buffer)
		for c.isStalled() {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := to.Write(buffer[:count]); err != nil || readErr != nil {
			return
		}
	}
}

func (c *Cable) isStalled() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.stalled
}

// Cut ends the connections, and refuses new ones.
func (c *Cable) Cut() { c.set(true, false) }

// Stall holds every byte back and tells neither end, as a dead network does. The bytes arrive late once the cable is mended.
func (c *Cable) Stall() { c.set(false, true) }

// Mend undoes Cut and Stall.
func (c *Cable) Mend() { c.set(false, false) }

func (c *Cable) set(cut, stalled bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.cut, c.stalled = cut, stalled; cut {
		for _, end := range c.ends {
			_ = end.Close()
		}
		c.ends = nil
	}
}
