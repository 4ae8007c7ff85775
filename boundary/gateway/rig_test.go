package gateway_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a gateway in a made-up world. Its resolver knows a few names, and its
// dialer leads every address to one of the test's own listeners.
type rig struct {
	t       testing.TB
	gateway *gateway.Gateway
	proxy   string
	client  *http.Client
	// world signs the servers' certificates, and local is the gateway's.
	world, local *gateway.Authority
	// asks brings each question to the test.
	asks chan ask

	mu                       sync.Mutex
	rules                    *policy.Policy
	listeners                map[string]string // by port
	entries                  []gateway.Entry
	lookups, dials, requests []string
}

type ask struct {
	gateway.Request
	withdrawn <-chan struct{}
	answer    chan<- error
}

func compile(text string) *policy.Policy {
	return must(policy.Compile(policy.Source{Name: "p.yaml", Text: []byte(text)}, policy.Options{}))
}

// newRig serves handler at ports 80 and 443 of every address.
func newRig(t testing.TB, rules string, handler http.HandlerFunc, change ...func(*gateway.Config)) *rig {
	r := &rig{t: t, rules: compile(rules), world: must(gateway.NewAuthority()), local: must(gateway.NewAuthority()), asks: make(chan ask, 100), listeners: map[string]string{}}
	for _, port := range []string{"80", "443"} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
			r.note(&r.requests, q.Method+" "+q.Host+q.RequestURI)
			if handler == nil {
				fmt.Fprint(w, "hello")
			} else {
				handler(w, q)
			}
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		if port == "443" {
			server.Listener = tls.NewListener(server.Listener, &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				return r.world.Issue(strings.Replace(hello.ServerName, "misnamed", "other", 1))
			}})
		}
		server.Start()
		t.Cleanup(server.Close)
		r.listeners[port] = server.Listener.Addr().String()
	}
	config := gateway.Config{Warden: r, Authority: r.local, CAs: r.world.PEM(), Resolve: r.resolve, Dial: r.dial}
	for _, change := range change {
		change(&config)
	}
	r.gateway = gateway.New(config)
	t.Cleanup(r.gateway.Close)
	r.proxy = r.listen("", r.gateway.Serve)
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: r.proxy}), TLSClientConfig: r.trust(""), DisableCompression: true}
	r.client = &http.Client{Transport: transport}
	t.Cleanup(transport.CloseIdleConnections)
	return r
}

func (r *rig) trust(name string) *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(append(r.world.PEM(), r.local.PEM()...))
	return &tls.Config{RootCAs: roots, ServerName: name}
}

// listen serves a port of every address, and returns where it really is.
func (r *rig) listen(port string, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listeners[port] = listener.Addr().String()
	return listener.Addr().String()
}

func (r *rig) resolve(_ context.Context, host string) (found []netip.Addr, err error) {
	r.note(&r.lookups, host)
	name, _, _ := strings.Cut(host, ".")
	addresses, ok := map[string]string{"inside": "10.0.0.7", "mixed": "169.254.1.1 2001:db8::1 198.51.100.2", "nowhere": ""}[name]
	if !ok {
		addresses = "198.51.100.1"
	} else if addresses == "" {
		return nil, &net.DNSError{Err: "no such host", Name: host}
	}
	for address := range strings.FieldsSeq(addresses) {
		found = append(found, netip.MustParseAddr(address))
	}
	return found, nil
}

func (r *rig) dial(ctx context.Context, address string) (net.Conn, error) {
	r.note(&r.dials, address)
	_, port, _ := net.SplitHostPort(address)
	r.mu.Lock()
	ours, ok := r.listeners[port]
	r.mu.Unlock()
	if !ok {
		return nil, fmt.Errorf("%s: connection refused", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", ours)
}

func (r *rig) note(list *[]string, item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, item)
}

// saw fails unless a list holds exactly these items.
func (r *rig) saw(list *[]string, want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(*list, want) {
		r.t.Errorf("saw %q, want %q", *list, want)
	}
}

func (r *rig) Rules() *policy.Policy {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rules
}

func (r *rig) Sent(string, int64) {}

func (r *rig) Record(e gateway.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !e.Open {
		r.entries = append(r.entries, e)
	}
}

func (r *rig) Decide(ctx context.Context, q gateway.Request) (string, error) {
	switch q.Verdict {
	case policy.Allow:
		return q.Rule, nil
	case policy.Deny:
		return "", &gateway.Refusal{Code: 403, Message: "denied by " + q.Rule}
	}
	answer := make(chan error, 1)
	r.asks <- ask{q, ctx.Done(), answer}
	select {
	case err := <-answer:
		return "an approval", err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// entry waits for an entry whose printed form holds text.
func (r *rig) entry(text string) gateway.Entry {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		r.mu.Lock()
		entries := slices.Clone(r.entries)
		r.mu.Unlock()
		if i := slices.IndexFunc(entries, func(e gateway.Entry) bool { return strings.Contains(fmt.Sprintf("%+v", e), text) }); i >= 0 {
			return entries[i]
		} else if time.Now().After(deadline) {
			r.t.Fatalf("no entry has %q: %+v", text, entries)
		}
	}
}

// do returns the status and body of a reply, or the error.
func (r *rig) do(method, url string, body io.Reader) string {
	reply, err := r.client.Do(must(http.NewRequest(method, url, body)))
	if err != nil {
		return err.Error()
	}
	return summary(reply)
}

func summary(reply *http.Response) string {
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return fmt.Sprintf("%d %s, then %v", reply.StatusCode, body, err)
	}
	return fmt.Sprintf("%d %s", reply.StatusCode, body)
}

func (r *rig) get(url, want string) {
	r.t.Helper()
	has(r.t, r.do("GET", url, nil), want)
}

func has(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.300q, want %q in it", got, want)
	}
}

// send opens a connection to the proxy, and writes to it.
func (r *rig) send(text string) *net.TCPConn {
	conn := must(net.Dial("tcp", r.proxy)).(*net.TCPConn)
	r.t.Cleanup(func() { conn.Close() })
	_, _ = io.WriteString(conn, text)
	return conn
}

func (r *rig) tunnel(address string) *net.TCPConn {
	r.t.Helper()
	conn := r.send("CONNECT " + address + " HTTP/1.1\r\n\r\n")
	head := make([]byte, len("HTTP/1.1 200 Connection established\r\n\r\n"))
	must(io.ReadFull(conn, head))
	has(r.t, string(head), " 200 ")
	return conn
}

func replyOn(conn net.Conn, request string) string {
	_, _ = io.WriteString(conn, request)
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	return summary(reply)
}
