package docker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"agentgate/runner"
)

// dialPatience bounds the wait for a machine that does not answer.
const dialPatience = 10 * time.Second

// A route is an endpoint with the environment that named it, which stays in memory.
type route struct {
	endpoint
	env []string
}

func (r *route) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialPatience}
	if socket, local := strings.CutPrefix(r.Host, "unix://"); local {
		return dialer.DialContext(ctx, "unix", socket)
	}
	address, err := url.Parse(r.Host)
	switch {
	case err != nil:
		return nil, err
	case address.Scheme == "ssh":
		return dialSSH(address, r.env)
	case r.TLS == keyFiles{}:
		return dialer.DialContext(ctx, "tcp", address.Host)
	}
	config, err := r.TLS.config(address.Hostname())
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: &dialer, Config: config}).DialContext(ctx, "tcp", address.Host)
}

// base returns the address that requests name. The connection is made by dial, whatever it says.
func (r *route) base() string {
	if rest, found := strings.CutPrefix(r.Host, "tcp://"); found {
		return rest
	}
	return "docker.invalid"
}

// A greeting is what an engine's answer to a ping says of it.
type greeting struct {
	version string
	podman  bool
}

func (r *route) get(ctx context.Context, transport http.RoundTripper, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.base()+path, nil)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

// ping goes past the client library, whose errors hide their causes.
func (r *route) ping(ctx context.Context, transport http.RoundTripper) (greeting, error) {
	response, err := r.get(ctx, transport, "/_ping")
	if err != nil {
		return greeting{}, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // it only explains
	g := greeting{response.Header.Get("Api-Version"), response.Header.Get("Libpod-Api-Version") != ""}
	if response.StatusCode != http.StatusOK || g.version == "" {
		line, _, _ := strings.Cut(string(body), "\n")
		return g, &strangeAnswer{fmt.Sprintf("%s, %q", response.Status, line)}
	}
	return g, nil
}

// A strangeAnswer comes from a server that is no engine, or not to this caller.
type strangeAnswer struct{ said string }

func (s *strangeAnswer) Error() string { return "the server there says " + s.said }

// unreachable says what was tried and what to do.
func (r *route) unreachable(err error) error {
	const keysHint = "check ca.pem, cert.pem and key.pem in %s"
	silent := func(why error) *runner.Error {
		return runner.NotStarted.Errorf("no Docker engine answers at %s: %v", r.endpoint, why)
	}
	refused := runner.NotStarted.Errorf("cannot use the Docker engine at %s: %v", r.endpoint, err)
	ssh, bySSH := errors.AsType[*sshError](err)
	_, badKeys := errors.AsType[keysError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, strange := errors.AsType[*strangeAnswer](err)
	switch {
	case bySSH && ssh.connected:
		return silent(ssh).WithHint("ssh gets there; check that `docker version` works on that machine")
	case bySSH:
		return silent(ssh).WithHint("check that `ssh %s true` works and asks nothing, as with a key in ssh-agent", r.sshDestination())
	case badKeys, unverified, strings.Contains(err.Error(), "remote error: tls"):
		return refused.WithHint(keysHint, r.TLS.Dir)
	case notTLS:
		return refused.WithHint("it does not speak TLS there; check the port, or unset DOCKER_TLS_VERIFY and DOCKER_TLS")
	case strange && strings.Contains(err.Error(), "HTTPS"):
		return refused.WithHint("it wants TLS; set DOCKER_TLS_VERIFY=1, and DOCKER_CERT_PATH to the folder of your keys")
	case strange:
		return refused.WithHint("check the address")
	case !r.far() && errors.Is(err, os.ErrPermission):
		return runner.NotStarted.Errorf("you may not use the Docker engine at %s", r.endpoint).
			WithHint("join the group that owns that socket, log in again, and run `agentgate daemon stop`")
	}
	hint := "start Docker, or name a running engine with DOCKER_HOST or `docker context use`"
	if r.far() {
		hint = "check the network and that the engine runs, or name another with DOCKER_HOST or `docker context use`"
	}
	return silent(plainly(err)).WithHint("%s", hint)
}

// plainly leaves out the address, which the sentence has already.
func plainly(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	} else if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("it timed out")
	} else if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) {
		return errors.New("the connection was cut")
	} else if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// sshDestination is the host without the path of its socket, which ssh would refuse.
func (r *route) sshDestination() string {
	host, _, _ := strings.Cut(strings.TrimPrefix(r.Host, "ssh://"), "/")
	return "ssh://" + host
}

// exposure is a notice for a link that others could read or answer, or else empty.
func (r *route) exposure() string {
	address, err := url.Parse(r.Host)
	if err != nil || address.Scheme != "tcp" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		return ""
	}
	switch {
	case r.TLS == keyFiles{}:
		return fmt.Sprintf("the project and all that the task does travel to %s unencrypted; ssh:// or TLS would protect them", r.Host)
	case r.TLS.Unverified:
		return fmt.Sprintf("the project goes to whoever answers at %s, as its certificate is not verified", r.Host)
	}
	return ""
}
