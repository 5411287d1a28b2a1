//go:build linux

package hosts

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const nodeVariable = "WAKERELAY_TEST_NATS_CONFIG"

// TestMain lets this program be a plain NATS server too, so that each node of a cluster is a process that can be killed.
func TestMain(m *testing.M) {
	config := os.Getenv(nodeVariable)
	if config == "" {
		os.Exit(m.Run())
	}
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	node, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
}

type cluster struct {
	*testrig.Home
	servers []string
	nodes   map[string]*exec.Cmd
	ca      string
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startCluster runs three nodes with the users that the manual gives.
func startCluster(t *testing.T) cluster {
	c := cluster{Home: testrig.NewHome(t), nodes: map[string]*exec.Cmd{}}
	lender := httptest.NewTLSServer(nil) // Its certificate is for 127.0.0.1.
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	c.ca = c.Write(c.Root+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	keyFile := c.Write(c.Root+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	users := regexp.MustCompile("(?s)```text\n(authorization .*?)```").FindStringSubmatch(c.Read(testrig.Root() + "/docs/hosts.md"))[1]
	routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	self, err := os.Executable()
	check(t, err)
	for i, route := range routes {
		name, address := fmt.Sprint("node", i), freeAddress(t)
		config := c.Write(c.Root+"/"+name+".conf", fmt.Sprintf(`server_name: %s
listen: %q
tls { cert_file: %q, key_file: %q, timeout: 10 }
jetstream { store_dir: %q, sync_interval: always, max_file_store: 2GB }
cluster { name: test, listen: %q, routes: ["nats://%s"] }
`, name, address, c.ca, keyFile, c.Root+"/"+name, route, strings.Join(routes, `", "nats://`))+strings.ReplaceAll(users, "…", "secret"))
		node := c.Command(self)
		node.Env = append(node.Env, nodeVariable+"="+config)
		check(t, node.Start())
		go func() { _ = node.Wait() }()
		c.servers, c.nodes[name] = append(c.servers, address), node
	}
	return c
}

func credentials(h *testrig.Home, user string) string {
	return h.Write(h.Root+"/credentials", user+":secret\r\n")
}

// streamLeader also requires that three nodes keep the stream.
func (c cluster) streamLeader(t *testing.T) string {
	connection, err := nats.Connect(strings.Join(c.servers, ","), nats.RootCAs(c.ca), nats.UserInfo("hub", "secret"))
	check(t, err)
	defer connection.Close()
	js, err := jetstream.New(connection)
	check(t, err)
	stream, err := js.Stream(t.Context(), hub.Stream)
	check(t, err)
	equal(t, "the stream's replicas", stream.CachedInfo().Config.Replicas, 3)
	return stream.CachedInfo().Cluster.Leader
}

func TestAnExistingClusterOutlivesANodeAndTheRegistrar(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	registrar := &testrig.Hub{Home: c.Home, Flags: []string{"--servers", strings.Join(c.servers, ","), "--ca", c.ca, "--credentials", credentials(c.Home, "hub")}}
	registrar.Start()
	desk, farm := newHost(t), newHost(t)
	token := registrar.Invite("farm")
	farm.refuses("--credentials", "join", token)
	farm.Must("join", token, "--credentials", credentials(farm.Home, "farm"))
	desk.Must("join", registrar.Invite("desk", "--operator"), "--credentials", credentials(desk.Home, "desk"))
	equal(t, "the token's having the hub's password", strings.Contains(farm.Read(farm.Dirs.Membership()), "hub:secret"), false)
	farm.finish("api", "1", "2")
	desk.expectJournal("1", "2")

	check(t, c.nodes[c.streamLeader(t)].Process.Kill())
	farm.finish("api", "3", "4")
	desk.expectJournal("1", "2", "3", "4")
	registrar.Kill()
	taken := farm.ask("web")
	question := desk.Next(wake.TriggerQuestion)
	testrig.Eventually(t, "the answer to arrive", func() bool { return desk.Run("answer", question.ID, "--reply", "2").Code == 0 })
	equal(t, "the answer", taken(), "Blue")

	// The cluster still lets a revoked host connect, so it is the signed roster that shuts it out.
	registrar.Start()
	registrar.Must("hub", "revoke", "farm")
	testrig.Eventually(t, "the desk to drop the farm", func() bool { return len(desk.Hosts()) == 1 })
	farm.finish("api", "5")
	farm.AwaitHosts("farm")
	desk.expectJournal("1", "2", "3", "4")
}
