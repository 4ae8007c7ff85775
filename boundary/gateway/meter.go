package gateway

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"golang.org/x/time/rate"

	"agentgate/boundary/policy"
)

// A meter holds a sandbox to its limits.
type meter struct {
	limits   policy.Limits
	requests *rate.Limiter
	// outer counts the same again, under its own limits. It may be nil.
	outer *meter
	// up and down are nil if bandwidth is not limited.
	up, down                 *rate.Limiter
	connections, sent, ahead atomic.Int64
}

func newMeter(l policy.Limits) *meter {
	m := &meter{limits: l, requests: rate.NewLimiter(rate.Limit(l.NetworkRequestsPerMinute)/60, int(l.NetworkRequestsPerMinute))}
	if l.NetworkBandwidth > 0 {
		burst := int(min(max(l.NetworkBandwidth/10, 1), bufferSize))
		m.up, m.down = rate.NewLimiter(rate.Limit(l.NetworkBandwidth), burst), rate.NewLimiter(rate.Limit(l.NetworkBandwidth), burst)
	}
	return m
}

func (m *meter) connect() (leave func(), err error) {
	if most := m.limits.NetworkConnections; m.connections.Add(1) > most {
		m.connections.Add(-1)
		return func() {}, refusef(http.StatusTooManyRequests,
			"the task has %d connections open, which is its limit; close some, or have limits.network_connections raised in the policy", most)
	}
	if m.outer == nil {
		return func() { m.connections.Add(-1) }, nil
	}
	leaveOuter, err := m.outer.connect()
	if err != nil {
		m.connections.Add(-1)
		return leaveOuter, err
	}
	return func() { leaveOuter(); m.connections.Add(-1) }, nil
}

// request counts a request that is to send size bytes or more.
func (m *meter) request(size int64) error {
	if !m.requests.Allow() {
		return refusef(http.StatusTooManyRequests,
			"the task has made %d network requests in a minute, which is its limit; wait, or have limits.network_requests_per_minute raised in the policy",
			m.limits.NetworkRequestsPerMinute)
	}
	if m.outer != nil {
		if err := m.outer.request(size); err != nil {
			return err
		}
	}
	return m.spent(max(size, 1))
}

// spent returns a refusal if so many more bytes would pass the limit.
func (m *meter) spent(more int64) error {
	if most := m.limits.NetworkSent; most > 0 && more > most-m.sent.Load() {
		return refusef(http.StatusForbidden, "the task may send %d bytes in all, and this would pass that; limits.network_sent in the policy raises the limit", most)
	} else if m.outer != nil {
		return m.outer.spent(more)
	}
	return nil
}

// A metered connection is one to a server. All that leaves passes through one.
type metered struct {
	net.Conn
	m      *meter
	open   context.Context
	closed context.CancelFunc
}

func (m *meter) wrap(conn net.Conn) net.Conn {
	if m.outer != nil {
		conn = m.outer.wrap(conn)
	}
	c := &metered{Conn: conn, m: m}
	c.open, c.closed = context.WithCancel(context.Background())
	return c
}

func (c *metered) Read(p []byte) (int, error) {
	if c.m.down == nil {
		return c.Conn.Read(p)
	}
	n, err := c.Conn.Read(p[:min(len(p), c.m.down.Burst())])
	if c.m.down.WaitN(c.open, n) != nil {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c *metered) Write(p []byte) (written int, err error) {
	c.m.sent.Add(int64(len(p)))
	if err := c.m.spent(0); err != nil {
		return 0, err
	} else if c.m.up == nil {
		return c.Conn.Write(p)
	}
	for written < len(p) && err == nil {
		n := min(len(p)-written, c.m.up.Burst())
		if c.m.up.WaitN(c.open, n) != nil {
			return written, net.ErrClosed
		}
		n, err = c.Conn.Write(p[written : written+n])
		written += n
	}
	return written, err
}

func (c *metered) CloseWrite() error { return closeWrite(c.Conn) }

func (c *metered) Close() error {
	c.closed()
	return c.Conn.Close()
}

// closeWrite says that no more is to come, by hanging up if there is no other way.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// A counted reader tells of what passes.
type counted struct {
	io.Reader
	add func(int)
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.add(n)
	return n, err
}
