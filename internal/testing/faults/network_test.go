//go:build linux

package faults

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

var inNamespaces = flag.Bool("namespaces", false, "give each host of the soak a network namespace; the test must run in an empty one")

// site is where a host is on the network. Without -namespaces, that is loopback, behind a cable.
type site struct {
	// namespace is nil for the test's own.
	namespace *os.File
	// hubAddress is how the host reaches the hub.
	hubAddress string
	cut, mend  func()
}

// do runs act on a thread in the site's namespace, which the programs that it starts inherit.
func (s site) do(act func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if s.namespace != nil {
			runtime.LockOSThread() // The thread ends with the goroutine.
			if err := unix.Setns(int(s.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
				panic(err)
			}
		}
		act()
	}()
	<-done
}

func (s site) ip(t *testing.T, format string, args ...any) {
	s.do(func() {
		if output, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
			t.Errorf("ip %s: %v: %s", format, err, output)
		}
	})
}

func newNamespace(t *testing.T) (s site) {
	var err error
	s.do(func() {
		runtime.LockOSThread()
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			s.namespace, err = os.Open("/proc/thread-self/ns/net")
		}
	})
	check(t, err)
	s.ip(t, "link set lo up")
	return s
}

// network joins each host to the hub by a link of its own.
type network struct {
	t       *testing.T
	hub     *testrig.Hub
	hubSite site
	links   int
}

// hubIP exists only in the hub's namespace.
const hubIP = "10.77.0.1"

func newNetwork(t *testing.T) *network {
	if !*inNamespaces {
		return &network{t: t, hub: testrig.StartHub(t)}
	}
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 || interfaces[0].Flags&net.FlagUp != 0 {
		t.Fatal("-namespaces changes the network, so run it as `make soak` does, under unshare")
	}
	site{}.ip(t, "link set lo up")
	n := &network{t: t, hubSite: newNamespace(t), hub: &testrig.Hub{Home: testrig.NewHome(t), Flags: []string{"--listen", hubIP + ":4222"}}}
	n.hubSite.ip(t, "address add %s/32 dev lo", hubIP)
	n.hubSite.do(n.hub.Start)
	return n
}

// newSite is, for the operator, in the test's own namespace, where the webhook listens.
func (n *network) newSite(operator bool) (s site) {
	if !*inNamespaces {
		cable := testrig.NewCable(n.t, n.hub.Address)
		return site{hubAddress: cable.Address, cut: cable.Cut, mend: cable.Mend}
	}
	if !operator {
		s = newNamespace(n.t)
	}
	n.links++
	link := n.links
	s.ip(n.t, "link add uplink type veth peer name host%d netns /proc/%d/fd/%d", link, os.Getpid(), n.hubSite.namespace.Fd())
	s.cut = func() { n.hubSite.ip(n.t, "link set host%d down", link) }
	s.mend = func() { n.hubSite.ip(n.t, "link set host%d up", link) }
	n.hubSite.ip(n.t, "address add 10.77.%d.1/24 dev host%[1]d", link)
	s.mend()
	s.ip(n.t, "address add 10.77.%d.2/24 dev uplink", link)
	s.ip(n.t, "link set uplink up")
	s.ip(n.t, "route add %s via 10.77.%d.1", hubIP, link)
	s.hubAddress = n.hub.Address
	return s
}

// machine is a host of the soak.
type machine struct {
	*testrig.Home
	site
	name string
}

// run runs wakerelay where a relay that it starts belongs.
func (m *machine) run(args ...string) (result testrig.Result) {
	m.do(func() { result = m.Run(args...) })
	return result
}

func (n *network) join(name string, inviteFlags ...string) *machine {
	m := &machine{testrig.NewHome(n.t), n.newSite(len(inviteFlags) > 0), name}
	token := n.hub.Through(m.hubAddress, n.hub.Invite(name, inviteFlags...))
	m.do(func() { m.Must("join", token) })
	return m
}
