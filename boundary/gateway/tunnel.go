package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"agentgate/boundary/policy"
)

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

// tunnel serves a connection to one place: after a CONNECT, or else to a service.
func (s *session) tunnel(client net.Conn, to policy.Destination, connect bool) {
	g := s.g
	reviews := g.reviews.Load()
	route := g.Warden.Rules().Network(to)
	if connect && s.crowded == nil && g.Authority != nil && (route.Read || route.Verdict != policy.Deny && g.Secrets.Opens(to.Host, to.Port)) {
		s.open(client, to)
		return
	}
	p, err := g.begin(g.life, to)
	if err != nil {
		return
	}
	defer p.end()
	p.reviews = reviews
	p.note(func(e *Entry) { e.Unheard = true })
	var held *ahead
	waiting := sync.OnceFunc(func() {
		held = readAhead(client, &g.meter.ahead, func() { p.cut(nil) })
		client = readFrom{client, held}
	})
	err = s.admit(p, Request{To: to, Route: route}, waiting)
	if err == nil && p.host != to.Host {
		waiting()
		err = g.Secrets.Tunnel(p.ctx, to.Address())
	}
	if held != nil {
		defer held.Close()
		held.stop()
	}
	var server net.Conn
	if err == nil {
		server, err = g.upstream.dial(p.ctx, "https", to)
	}
	if err != nil {
		if no := p.fail(err); connect {
			no.answerConnect(client)
		}
		return
	}
	defer server.Close()
	p.note(func(e *Entry) { e.Address = server.RemoteAddr().String() })
	if connect {
		_, _ = io.WriteString(client, established) // a hang-up shows in the first read
	}
	s.join(p, client, server, connect)
}

// open reads the requests in a tunnel. Nothing is dialled before one is allowed.
func (s *session) open(client net.Conn, to policy.Destination) {
	_, _ = io.WriteString(client, established) // a hang-up shows in the first read
	in := bufio.NewReader(client)
	first, err := in.Peek(1)
	if err != nil {
		return
	}
	s.inside, s.scheme, client = to, "http", unread(client, in)
	if first[0] == tlsHandshake {
		s.scheme = "https"
		joined := writeBehind(client)
		defer joined.Close()
		if client, err = s.g.Authority.accept(s.g.life, joined, to); err != nil {
			no, ok := errors.AsType[*Refusal](err)
			if !ok {
				no = refusef(http.StatusBadRequest, "TLS to %s is opened by the gateway, and the program broke it off (%v); it has to trust the CAs in $SSL_CERT_FILE", to.Host, err)
			}
			_ = s.refuse(no, true) // there is no way left to tell it
			return
		}
	}
	s.serve(client)
}

// join copies both ways until both ends are done. With check, the client's
// first words must be for the host that was judged.
func (s *session) join(p *passage, client, server net.Conn, check bool) {
	hangUp := func() { client.Close(); server.Close() }
	keep := context.AfterFunc(p.ctx, hangUp)
	defer keep()
	down := make(chan error, 1)
	go func() { down <- s.g.pour(client, server, p.receive) }() // a server may speak first

	var err error
	from := client
	if check {
		var plainHTTP bool
		if from, plainHTTP, err = greeting(client, p.to); plainHTTP {
			_ = server.SetReadDeadline(time.Unix(1, 0)) // fails only once it is closed
			if err := <-down; errors.Is(err, os.ErrDeadlineExceeded) && keep() {
				_ = server.SetReadDeadline(time.Time{})
				p.end()
				s.readThrough(from, server, p.to)
			}
			return
		}
	}
	if err == nil {
		err = s.g.pour(server, from, p.send)
	}
	if _, refused := errors.AsType[*Refusal](err); refused {
		_ = p.fail(err)
		hangUp()
	}
	// A program may drop a connection in any way that it likes. A server's reset is news.
	err = <-down
	if _, cut := errors.AsType[*Refusal](context.Cause(p.ctx)); cut || err != nil && !errors.Is(err, errUnwritten) {
		_ = p.fail(err)
	}
}

// readThrough serves plain HTTP in a tunnel, where each request names a host again.
func (s *session) readThrough(client, server net.Conn, to policy.Destination) {
	var used atomic.Bool
	s.inside, s.scheme = to, "http"
	s.transport = s.g.upstream.transport(func(ctx context.Context, _ string, to policy.Destination) (net.Conn, error) {
		if used.CompareAndSwap(false, true) {
			return server, nil
		}
		return s.g.upstream.dial(ctx, "https", to)
	})
	defer s.transport.CloseIdleConnections()
	s.serve(client)
}

// errUnwritten says that the receiving end has gone, which its own side reports.
var errUnwritten = errors.New("the other end has gone")

// pour copies one direction, and passes its end on. An end that breaks takes the
// other with it, unless it was only told to stop reading.
func (g *Gateway) pour(to, from net.Conn, count func(int)) error {
	buffer := g.buffers.Get()
	defer g.buffers.Put(buffer)
	for {
		n, err := counted{from, count}.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return errors.Join(errUnwritten, err)
			}
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, io.EOF):
			_ = closeWrite(to) // it may be closed already
			return nil
		case errors.Is(err, net.ErrClosed):
			err = errors.Join(errUnwritten, err)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return err
		}
		to.Close()
		return err
	}
}
