package hub

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// ServeOptions are the flags of `wakerelay hub serve`, which it hands on to the hub's own program.
type ServeOptions struct {
	// Listen and Advertise are for the hub's own server.
	Listen, Advertise string
	// Servers, if set, are an existing cluster that is used instead.
	Servers                 []string
	CAFile, CredentialsFile string
	Replicas                int
}

// Bind defines the flags.
func (o *ServeOptions) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:4222", "the `ADDRESS` to listen on; 0.0.0.0:4222 lets other machines in")
	flags.StringVar(&o.Advertise, "advertise", "", "the `HOST:PORT` by which hosts reach this machine (default: --listen, or this machine's name)")
	flags.StringSliceVar(&o.Servers, "servers", nil, "use the existing NATS cluster at these `HOST:PORT`s, and run no server")
	flags.StringVar(&o.CAFile, "ca", "", "a `FILE` with the authority of the cluster's certificates, in PEM")
	flags.StringVar(&o.CredentialsFile, "credentials", "", CredentialsUsage)
	flags.IntVar(&o.Replicas, "replicas", 3, "`N` of the cluster's servers keep the stream")
}

// CredentialsUsage describes the flag that ReadCredentials serves.
const CredentialsUsage = "for an existing cluster, a `FILE` with USER:PASSWORD, or a NATS .creds file"

// ReadCredentials is empty for an empty path.
func ReadCredentials(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := files.ReadText(path)
	return strings.TrimSpace(string(text)), err
}

// Cluster is how the hub reaches the existing cluster. It has no servers if none was named.
func (o ServeOptions) Cluster() (access Access, err error) {
	for _, server := range o.Servers {
		address := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(server), "tls://"), "nats://")
		if _, _, err := net.SplitHostPort(address); err != nil || strings.ContainsAny(address, "@/") {
			return access, errors.New("--servers takes HOST:PORT for each server; a password goes into the file of --credentials")
		}
		access.Servers = append(access.Servers, address)
	}
	if o.CAFile != "" {
		text, err := files.ReadText(o.CAFile)
		if err != nil {
			return access, err
		}
		// The authority goes into every token, so a file that also has a private key must not.
		if !x509.NewCertPool().AppendCertsFromPEM(text) || strings.Contains(string(text), "PRIVATE KEY") {
			return access, fmt.Errorf("%s must have certificates in PEM, and no private key", o.CAFile)
		}
		access.CA = string(text)
	}
	access.Credentials, err = ReadCredentials(o.CredentialsFile)
	return access, err
}
