// Package gateway is a sandbox's only way to the network.
//
// A [Gateway] is an HTTP proxy for one sandbox. It judges each connection, and
// each request that it can read, by the task's policy, and takes the verdict to
// a [Warden], who records it and asks the operator if need be. Only then is a
// name resolved. The address is judged too, and is the one that is dialled.
//
// TLS passes through unopened, once its server name is seen to be the host that
// was judged. It is opened only where a rule tells requests apart, or where
// [Secrets] has a credential to add. The gateway then speaks to the task with a
// certificate from its own [Authority], and verifies the server's.
package gateway

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/boundary/policy"
)

// A Warden stands between a gateway and the operator.
type Warden interface {
	// Rules returns the policy to judge the next request by, with its grants.
	Rules() *policy.Policy
	// Decide takes a verdict down the one path, and returns what lets the request
	// through: its rule, or an approval. A no is a [*Refusal]. An ask waits for
	// the operator until ctx ends, which is when nothing waits for it any more.
	Decide(context.Context, Request) (rule string, err error)
	// Sent is told of bytes as they leave for a host, and of none as soon as
	// something is let through to it. It must not wait.
	Sent(host string, bytes int64)
	// Record notes a connection or a request. It must not wait.
	Record(Entry)
}

// A Request is a destination with the ruling on it. Its secrets are masked.
type Request struct {
	To policy.Destination
	// Query is an HTTP request's, and Size the length of its body, or -1 if it
	// does not say.
	Query string
	Size  int64
	policy.Route
}

// An Entry tells of one connection, or of one request that was read. Its secrets are masked.
type Entry struct {
	Time time.Time
	// To is zero if the task did not say in a way that could be read.
	To policy.Destination
	// Address is the one that was dialled.
	Address string
	// Rule is what let it through. It is empty if nothing did.
	Rule           string
	Status         int
	Sent, Received int64
	Took           time.Duration
	// Open marks an entry for something that goes on, and will have another.
	Open bool
	// Error is what the task was told, or why it was cut off.
	Error string
	// Unheard says that the task's program is unlikely to show that error.
	Unheard bool
}

// A Config describes a gateway.
type Config struct {
	Warden Warden
	// Secrets may be nil.
	Secrets Secrets
	// Authority is nil if TLS is never to be opened. A rule about requests then
	// holds for the whole connection if it forbids, and not at all if it allows.
	Authority *Authority
	// Env is the operator's environment, for their proxy.
	Env []string
	// CAs are the operator's own, as [OperatorCAs] gives them.
	CAs []byte
	// Within, if set, is a gateway whose limits this one's traffic counts against too.
	Within *Gateway

	// Resolve and Dial are the system's if nil.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address string) (net.Conn, error)
	// Patience is how long a server has to begin its reply. Zero is ten minutes.
	Patience time.Duration
}

// A Gateway serves one sandbox. It is safe for concurrent use.
type Gateway struct {
	Config
	life context.Context
	end  context.CancelFunc

	meter     *meter
	upstream  *upstream
	transport *http.Transport
	questions questions
	buffers   buffers
	reviews   atomic.Int64
	heads     atomic.Int64

	mu       sync.Mutex
	passages map[*passage]bool
	// work counts what may still call the warden.
	work sync.WaitGroup
}

// New returns a gateway, which has cost nothing yet and must be closed.
func New(c Config) *Gateway {
	if c.Secrets == nil {
		c.Secrets = noSecrets{}
	}
	c.Patience = cmp.Or(c.Patience, 10*time.Minute)
	g := &Gateway{Config: c, passages: map[*passage]bool{}}
	g.life, g.end = context.WithCancel(context.Background())
	g.meter = newMeter(c.Warden.Rules().Limits())
	if c.Within != nil {
		g.meter.outer = c.Within.meter
	}
	g.upstream = newUpstream(g)
	g.transport = g.upstream.transport(g.upstream.dial)
	return g
}

// Close ends all connections and questions, and returns once they are recorded.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.work.Wait()
	g.closeIdle()
}

func (g *Gateway) closeIdle() {
	g.transport.CloseIdleConnections()
	g.upstream.viaProxy.CloseIdleConnections()
}

// enter counts some work, unless the gateway is closed.
func (g *Gateway) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() == nil {
		g.work.Add(1)
	}
	return g.life.Err() == nil
}

// Serve is the proxy for one connection from the sandbox, which it closes.
func (g *Gateway) Serve(conn net.Conn) {
	g.host(conn, func(crowded error) {
		(&session{g: g, transport: g.transport, crowded: crowded}).serve(conn)
	})
}

// ServeService joins a connection from the sandbox to a port of the operator's
// loopback, if policy lets it, and closes it.
func (g *Gateway) ServeService(conn net.Conn, port int) {
	g.host(conn, func(crowded error) {
		s := &session{g: g, crowded: crowded}
		s.tunnel(conn, policy.Destination{Host: policy.OperatorHost, Port: port}, false)
	})
}

// host gives serve the refusal for a connection that is one too many.
func (g *Gateway) host(conn net.Conn, serve func(crowded error)) {
	defer conn.Close()
	if !g.enter() {
		return
	}
	defer g.work.Done()
	defer context.AfterFunc(g.life, func() { conn.Close() })()
	leave, err := g.meter.connect()
	defer leave()
	if err != nil {
		_ = conn.SetDeadline(time.Now().Add(5 * time.Second)) // it is only to be told
	}
	serve(err)
}

// RoundTrip sends a request of the supervisor's own as if the sandbox had: it is
// judged, recorded and given credentials in the same way.
func (g *Gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	return (&session{g: g, transport: g.transport}).RoundTrip(r)
}

// Review cuts off what the warden's rules no longer let through.
func (g *Gateway) Review() {
	g.reviews.Add(1)
	rules := g.Warden.Rules()
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range g.passages {
		p.review(rules)
	}
	g.closeIdle()
}
