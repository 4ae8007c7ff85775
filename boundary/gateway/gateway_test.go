package gateway_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentgate/boundary/gateway"
)

func TestTLSIsOpenedOnlyWhereARuleNeedsIt(t *testing.T) {
	r := newRig(t, `network: {default: deny, allow: [whole.example, "GET part.example/ok/**", "GET misnamed.example"]}`, nil)
	for host, signer := range map[string]*gateway.Authority{"whole.example": r.world, "part.example": r.local} {
		reply := must(r.client.Get("https://" + host + "/ok/1"))
		has(t, summary(reply), "200 hello")
		if root := reply.TLS.VerifiedChains[0][1]; !bytes.Equal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Raw}), signer.PEM()) {
			t.Errorf("%s has the other CA's certificate", host)
		}
	}
	r.get("https://part.example/no", "403 agentgate: denied by network.default: deny")
	r.get("https://other.example/", "agentgate: denied by network.default: deny")
	r.get("https://misnamed.example/", "502 agentgate: cannot reach misnamed.example:443: tls: failed to verify")
	if e := r.entry("part.example:443/ok/1"); e.Status != 200 || e.Received != 5 || e.Sent == 0 || !strings.Contains(e.Rule, "network.allow") {
		t.Errorf("the entry is %+v", e)
	}
}

func TestWithoutACAARuleAboutRequestsFailsClosed(t *testing.T) {
	r := newRig(t, `network: {default: allow, deny: ["a.example/admin"]}`, nil, func(c *gateway.Config) { c.Authority = nil })
	r.get("https://a.example/", "denied by network.deny")
	r.saw(&r.dials)
}

func TestTheCheckedAddressIsTheOneDialled(t *testing.T) {
	r := newRig(t, `network: {allow: ["*.example"], deny: [no.example]}`, nil)
	r.get("http://inside.example/", "403 agentgate: denied by network: a private, loopback or link-local address needs a rule")
	r.get("https://inside.example/", "for its address 10.0.0.7")
	r.get("http://no.example/", "403")
	r.get("http://0x7f.1/", "400")
	r.get("http://mixed.example/", "200 hello")
	r.get("http://nowhere.example/", "502 agentgate: cannot reach nowhere.example:80: lookup nowhere.example: no such host")
	r.saw(&r.lookups, "inside.example", "inside.example", "mixed.example", "nowhere.example")
	r.saw(&r.dials, "198.51.100.2:80")

	r = newRig(t, `network: {allow: [inside.example, 10.0.0.0/24]}`, nil)
	r.get("https://inside.example/", "200 hello")
	r.saw(&r.dials, "10.0.0.7:443")
}

func TestAnotherNameDoesNotRideOnAConnection(t *testing.T) {
	r := newRig(t, `network: {default: deny, allow: [whole.example, "whole.example:8080", "GET part.example"]}`, nil)
	r.listeners["8080"] = r.listeners["80"]
	const ours, theirs = "GET / HTTP/1.1\r\nHost: WHOLE.example\r\n\r\n", "GET / HTTP/1.1\r\nHost: other.example\r\n\r\n"

	has(t, replyOn(r.send(""), "GET http://whole.example/?a;b HTTP/1.1\r\nHost: other.example\r\n\r\n"), "200 hello")
	for _, address := range []string{"whole.example:80", "whole.example:8080"} {
		conn := r.tunnel(address)
		has(t, replyOn(conn, ours), "200 hello")
		has(t, replyOn(conn, theirs), "403 agentgate: a connection to "+address+" cannot carry")
	}
	has(t, replyOn(r.tunnel("whole.example:80"), "GET http://other.example/ HTTP/1.1\r\nHost: whole.example\r\n\r\n"), "403")
	has(t, replyOn(tls.Client(r.tunnel("part.example:443"), r.trust("part.example")), theirs), "403")
	for _, host := range []string{"whole.example", "part.example"} {
		if tls.Client(r.tunnel(host+":443"), r.trust("other.example")).Handshake() == nil {
			t.Errorf("%s carried TLS for another name", host)
		}
		r.entry("a connection to " + host + ":443 cannot carry TLS")
	}
	r.saw(&r.requests, "GET whole.example/?a;b", "GET whole.example/", "GET whole.example:8080/")
}

func TestHeadersDoNotChangeWhatWasJudged(t *testing.T) {
	r := newRig(t, `network: {default: deny, allow: ["GET a.example/ok"]}`, func(w http.ResponseWriter, q *http.Request) { fmt.Fprint(w, q.Header) })
	has(t, replyOn(r.send(""), "GET http://a.example/ok HTTP/1.1\r\nHost: a.example\r\nX-HTTP-Method-Override: DELETE\r\nX-Original-URL: /no\r\n"+
		"Proxy-Authorization: x\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nKept: 1\r\n\r\n"), "200 map[Kept:[1]]")
	has(t, replyOn(r.send(""), "GET http://a.example/ok HTTP/1.1\r\nHost: a.example\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"), "403")
}

func TestARedirectIsJudgedAnew(t *testing.T) {
	r := newRig(t, `network: {default: deny, allow: [a.example]}`, func(w http.ResponseWriter, q *http.Request) {
		http.Redirect(w, q, "http://b.example/", http.StatusFound)
	})
	r.get("http://a.example/", "403")
	r.saw(&r.lookups, "a.example")
}

func TestAWebSocketPasses(t *testing.T) {
	r := newRig(t, `network: {allow: ["WEBSOCKET a.example/chat"]}`, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.CopyN(conn, conn, 4)
	})
	conn := tls.Client(r.tunnel("a.example:443"), r.trust("a.example"))
	has(t, replyOn(conn, "GET /chat HTTP/1.1\r\nHost: a.example\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"), "101")
	fmt.Fprint(conn, "ping")
	has(t, string(must(io.ReadAll(conn))), "ping")
	conn.Close()
	r.entry("WEBSOCKET a.example:443/chat")
}

func TestPlainTCP(t *testing.T) {
	r := newRig(t, `{network: {allow: ["db.example:7"]}, services: [7]}`, nil)
	r.listen("7", func(conn net.Conn) {
		fmt.Fprint(conn, "first ")
		_, _ = conn.Write(must(io.ReadAll(conn)))
	})
	service := must(net.Dial("tcp", r.listen("", func(conn net.Conn) { r.gateway.ServeService(conn, 7) }))).(*net.TCPConn)
	defer service.Close()
	for _, conn := range []*net.TCPConn{service, r.tunnel("db.example:7")} {
		must(io.ReadFull(conn, make([]byte, len("first "))))
		fmt.Fprint(conn, "GET key")
		_ = conn.CloseWrite()
		has(t, string(must(io.ReadAll(conn))), "GET key")
	}
	if e := r.entry("db.example:7"); e.Sent != 7 || e.Received != 13 || e.Error != "" {
		t.Errorf("the entry is %+v", e)
	}
}

func TestEventsAreNotHeldBack(t *testing.T) {
	next := make(chan bool)
	r := newRig(t, `network: {allow: ["GET read.example", whole.example]}`, func(w http.ResponseWriter, q *http.Request) {
		if q.URL.Path == "/sized" {
			w.Header().Set("Content-Length", "18")
		}
		for range 3 {
			fmt.Fprintln(w, "event")
			w.(http.Flusher).Flush()
			<-next
		}
	})
	for _, url := range []string{"http://read.example", "https://read.example", "https://read.example/sized", "https://whole.example"} {
		reply := must(r.client.Get(url))
		for events, n := bufio.NewReader(reply.Body), 0; n < 3; n++ {
			has(t, must(events.ReadString('\n')), "event")
			next <- true
		}
		reply.Body.Close()
	}
}

func TestBadRequestsAndBadServers(t *testing.T) {
	r := newRig(t, `network: {allow: ["a.example:*"]}`, func(_ http.ResponseWriter, q *http.Request) { <-q.Context().Done() },
		func(c *gateway.Config) { c.Patience = 50 * time.Millisecond })
	for request, want := range map[string]string{
		"nonsense\r\n\r\n":                                    "400",
		"GET / HTTP/1.1\r\nHost: a.example\r\n\r\n":           "400 agentgate: this is the sandbox's proxy",
		"CONNECT a.example HTTP/1.1\r\n\r\n":                  "400 agentgate: CONNECT needs a host and a port",
		"GET ftp://a.example/ HTTP/1.1\r\nHost: a\r\n\r\n":    "400 agentgate: the gateway carries http",
		"GET http://a.example:9/ HTTP/1.1\r\nHost: a\r\n\r\n": "502 agentgate: cannot reach a.example:9",
		"GET http://a.example/ HTTP/1.1\r\nHost: a\r\nX: " + strings.Repeat("x", 270<<10) + "\r\n\r\n": "431",
	} {
		has(t, replyOn(r.send(""), request), want)
	}
	r.entry("was not HTTP/1")
	r.get("http://a.example/hang", "504 agentgate: a.example:80 did not answer in time")
	r.entry("Status:504")

	r = newRig(t, `network: {allow: ["a.example:*"]}`, nil)
	r.listen("81", func(conn net.Conn) { _, _ = http.ReadRequest(bufio.NewReader(conn)) })
	r.get("http://a.example:81/", "502 agentgate: a.example:81 hung up")
	r.listen("80", func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")
	})
	r.get("http://a.example/", "200 half, then unexpected EOF")
	r.entry("hung up before its reply was whole")
}

func TestLimits(t *testing.T) {
	const open = "network: {default: allow}\nlimits: "
	r := newRig(t, open+"{network_requests_per_minute: 1}", nil)
	r.get("http://a.example/", "200")
	r.get("http://a.example/", "429 agentgate: the task has made 1 network requests in a minute")

	r = newRig(t, open+"{network_connections: 1}", nil)
	r.tunnel("a.example:443")
	r.get("http://a.example/", "429 agentgate: the task has 1 connections open")

	for _, url := range []string{"http://a.example/", "https://a.example/"} {
		arrived := make(chan int64, 1)
		r = newRig(t, open+"{network_sent: 100kB}", func(_ http.ResponseWriter, q *http.Request) {
			n, _ := io.Copy(io.Discard, q.Body)
			arrived <- n
		})
		r.do("POST", url, io.MultiReader(strings.NewReader(strings.Repeat("x", 1<<20))))
		if n := <-arrived; n > 100_000 {
			t.Errorf("%d bytes left", n)
		}
		r.entry("limits.network_sent")
		r.get("http://b.example/", "403 agentgate: the task may send 100000 bytes")
	}

	// A slow machine only makes it take longer.
	r = newRig(t, open+"{network_bandwidth: 100kB/s}", func(w http.ResponseWriter, q *http.Request) { _, _ = w.Write(must(io.ReadAll(q.Body))) })
	began := time.Now()
	if got := r.do("POST", "https://a.example/", bytes.NewReader(make([]byte, 20_000))); len(got) != 20_004 || time.Since(began) < 200*time.Millisecond {
		t.Errorf("%d bytes came back in %s", len(got), time.Since(began))
	}
}

func TestTheOperatorsProxy(t *testing.T) {
	r := newRig(t, `{network: {default: allow, allow: ["GET read.example"], deny: ["POST read.example"]}, services: [80]}`, nil, func(c *gateway.Config) {
		c.Env = []string{"HTTPS_PROXY=http://me:made-up@proxy.example:3128", "http_proxy=proxy.example:3128", "NO_PROXY=.direct.example"}
	})
	var seen []string
	r.listen("3128", func(conn net.Conn) {
		q := must(http.ReadRequest(bufio.NewReader(conn)))
		r.note(&seen, strings.TrimSpace(q.Method+" "+q.RequestURI+" "+q.Header.Get("Proxy-Authorization")))
		if q.Method != "CONNECT" {
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nfrom the proxy")
			return
		}
		server := must(r.dial(q.Context(), "by-proxy:443"))
		defer server.Close()
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(conn, server) }()
		_, _ = io.Copy(server, conn)
	})
	r.get("http://a.example/", "200 from the proxy")
	r.get("https://nowhere.example/", "200 hello")
	r.get("https://read.example/", "200 hello")
	r.get("http://www.direct.example/", "200 hello")
	r.get("http://host.agentgate.internal/", "200 hello")
	r.get("http://inside.example/", "403")
	r.get("https://inside.example/", "for its address 10.0.0.7")
	r.saw(&seen, "GET http://a.example/", "CONNECT nowhere.example:443 Basic bWU6bWFkZS11cA==", "CONNECT read.example:443 Basic bWU6bWFkZS11cA==")

	r = newRig(t, `network: {default: allow}`, nil, func(c *gateway.Config) { c.Env = []string{"ALL_PROXY=ftp://me:made-up@proxy.example"} })
	r.get("http://a.example/", "502 agentgate: cannot reach a.example:80: the operator's proxy setting for http is not")
	r.saw(&r.dials)
}

func TestTheOperatorsSOCKSProxy(t *testing.T) {
	r := newRig(t, `network: {default: allow}`, nil, func(c *gateway.Config) { c.Env = []string{"all_proxy=socks5://proxy.example"} })
	r.listen("1080", func(conn net.Conn) {
		must(io.ReadFull(conn, make([]byte, 3)))
		must(conn.Write([]byte{5, 0}))
		request := make([]byte, 5+len("a.example")+2)
		must(io.ReadFull(conn, request))
		must(conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0}))
		_, _ = conn.Write(request[5 : len(request)-2])
	})
	got := make([]byte, len("a.example"))
	must(io.ReadFull(r.tunnel("a.example:22"), got))
	has(t, string(got), "a.example")
}

func TestOperatorCAsHoldNoKey(t *testing.T) {
	ca, file := must(gateway.NewAuthority()).PEM(), filepath.Join(t.TempDir(), "both.pem")
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("made up")})
	if err := os.WriteFile(file, bytes.ReplaceAll(append(key, ca...), []byte("\n"), []byte("\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	got, notices := gateway.OperatorCAs([]string{"SSL_CERT_FILE=" + file, "SSL_CERT_DIR=" + filepath.Dir(file), "NODE_EXTRA_CA_CERTS=" + file + ".gone"})
	if !bytes.Equal(got, ca) || len(notices) != 1 || !strings.HasPrefix(notices[0], "NODE_EXTRA_CA_CERTS") {
		t.Errorf("got %s and %q", got, notices)
	}
}

// stamp is secrets with one credential, for one host.
type stamp struct{}

func (stamp) Opens(host string, _ int) bool { return host == "api.example" }
func (stamp) Mask(text string) string       { return strings.ReplaceAll(text, "hunter2", "[redacted]") }

func (stamp) Tunnel(context.Context, string) error {
	return &gateway.Refusal{Code: 403, Message: "the name holds a secret"}
}

func (stamp) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	if r.URL.Host == "api.example" {
		r.Header.Set("Authorization", "real")
	}
	return next.RoundTrip(r)
}

func TestANameWithASecretIsNotLookedUpUnasked(t *testing.T) {
	r := newRig(t, `network: {default: allow}`, nil, func(c *gateway.Config) { c.Secrets = stamp{} })
	r.send("CONNECT hunter2.a.example:443 HTTP/1.1\r\n\r\n")
	has(t, fmt.Sprint(r.entry("the name holds a secret").Status), "403")
	r.saw(&r.lookups)
}

func TestSecretsSeeWhereARequestReallyGoes(t *testing.T) {
	r := newRig(t, `network: {default: allow, deny: ["no.example"]}`, func(w http.ResponseWriter, q *http.Request) {
		fmt.Fprintf(w, "[%s]", q.Header.Get("Authorization"))
	}, func(c *gateway.Config) { c.Secrets = stamp{} })
	r.get("https://API.example.:443/hunter2", "200 [real]")
	r.entry("api.example:443/[redacted]")
	has(t, replyOn(r.send(""), "GET http://other.example/ HTTP/1.1\r\nHost: api.example\r\n\r\n"), "200 []")
	has(t, summary(must(r.gateway.RoundTrip(must(http.NewRequest("GET", "https://api.example/", nil))))), "200 [real]")
	must(r.gateway.RoundTrip(must(http.NewRequest("GET", "https://api.example/never-closed", nil)))) // Close must return all the same
	_, err := r.gateway.RoundTrip(must(http.NewRequest("GET", "https://no.example/", nil)))
	has(t, fmt.Sprint(err), "denied by network.deny")
}

func TestTheEndOfAReplyOutlivesItsConnection(t *testing.T) {
	const size = 8 << 20
	r := newRig(t, `network: {allow: ["GET a.example"]}`, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
	conn := tls.Client(r.tunnel("a.example:443"), r.trust("a.example"))
	if got := replyOn(conn, "GET / HTTP/1.0\r\n\r\n"); len(got) != len("200 ")+size {
		t.Errorf("%d bytes came", len(got))
	}
}
