package docker

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/client"
)

// A line is all the connections to one engine.
type line struct {
	// route is the last that was seen to work, or else the first.
	route     atomic.Pointer[route]
	transport *http.Transport
	// cuts counts how often it was cut, of which the engine may know nothing.
	cuts atomic.Int64

	mu    sync.Mutex
	conns map[*lineConn]bool
}

func newLine(r *route) *line {
	l := &line{conns: map[*lineConn]bool{}}
	l.route.Store(r)
	// Over ssh each new connection is a new login.
	l.transport = &http.Transport{DialContext: l.dial, DisableCompression: true, MaxIdleConnsPerHost: 4, IdleConnTimeout: time.Minute}
	return l
}

func (l *line) client(g greeting) (*client.Client, error) {
	api, err := client.NewClientWithOpts(client.WithHost("tcp://"+l.route.Load().base()), client.WithHTTPClient(&http.Client{Transport: l.transport}))
	if err == nil {
		api.NegotiateAPIVersionPing(types.Ping{APIVersion: g.version})
	}
	return api, err
}

func (l *line) ping(ctx context.Context) (greeting, error) {
	r := l.route.Load()
	g, err := r.ping(ctx, l.transport)
	if err != nil {
		return g, r.unreachable(err)
	}
	return g, nil
}

func (l *line) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := l.route.Load().dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &lineConn{Conn: conn, line: l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns[c] = true
	return c, nil
}

// cut ends every call and every sandbox's stream.
func (l *line) cut() {
	l.cuts.Add(1)
	l.mu.Lock()
	conns := slices.Collect(maps.Keys(l.conns))
	l.mu.Unlock()
	for _, c := range conns {
		c.Close()
	}
}

// watch cuts the line whenever the engine, while in use, has left pings
// unanswered for so long. A link that goes silent would otherwise hang its tasks
// for many minutes.
func (l *line) watch(ctx context.Context, silence time.Duration, inUse func() bool) {
	ticker := time.NewTicker(silence / 6)
	defer ticker.Stop()
	for heard := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !inUse() || l.answers(ctx, silence-time.Since(heard)) {
			heard = time.Now()
		} else if time.Since(heard) >= silence {
			l.cut()
			heard = time.Now()
		}
	}
}

// answers blames the engine only for silence. One that refuses a new connection,
// as when a key has left ssh-agent, may still be serving the old ones.
func (l *line) answers(ctx context.Context, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	began := time.Now()
	_, err := l.ping(ctx)
	return err == nil || ctx.Err() == nil && time.Since(began) < dialPatience
}

type lineConn struct {
	net.Conn
	line *line
}

func (c *lineConn) Close() error {
	c.line.mu.Lock()
	delete(c.line.conns, c)
	c.line.mu.Unlock()
	return c.Conn.Close()
}
