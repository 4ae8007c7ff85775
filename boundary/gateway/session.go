package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/policy"
)

const (
	bufferSize = 64 << 10
	// mostHeader bounds the head of a request.
	mostHeader = 256 << 10
)

// A session is one connection from the sandbox. Its requests come one at a time.
type session struct {
	g         *Gateway
	transport *http.Transport
	// crowded is the answer to a connection that is one too many.
	crowded error
	// inside is the far end of the tunnel that the requests come through, if
	// any, and scheme how that is spoken to.
	inside policy.Destination
	scheme string
	// approved holds the host that the operator approved for this connection.
	approved map[policy.Destination]string
}

// serve reads HTTP requests until the connection ends.
func (s *session) serve(conn net.Conn) {
	head := &headMeter{from: conn, all: &s.g.heads}
	defer head.close()
	l := &oneConn{conn: readFrom{conn, head}, done: make(chan struct{})}
	unread, taken := false, false // only the connection's goroutine has these
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			unread = false
			head.handle()
			defer func() {
				if taken {
					close(l.done)
				}
			}()
			s.handle(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateActive:
				unread = true
			case http.StateIdle:
				head.reset()
			case http.StateHijacked:
				taken = true
			case http.StateClosed:
				if unread {
					_ = s.refuse(refusef(http.StatusBadRequest, "a request was not HTTP/1, was cut short, or had headers past the fixed limit of %d KiB, or of %d MiB for all that are open", mostHeader>>10, mostHeads>>20), false)
				}
				close(l.done)
			}
		},
		BaseContext:                  func(net.Listener) context.Context { return s.g.life },
		MaxHeaderBytes:               mostHeader,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0),
	}
	_ = server.Serve(l) // it ends with its one connection
}

// refuse records what went wrong before there was anything to judge.
func (s *session) refuse(r *Refusal, unheard bool) *Refusal {
	r.Message = s.g.Secrets.Mask(r.Message)
	s.g.Warden.Record(Entry{Time: time.Now(), To: s.g.masked(s.inside), Status: r.Code, Error: r.Message, Unheard: unheard})
	return r
}

func (s *session) handle(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/1 always can
	if r.Method == http.MethodConnect && s.scheme == "" {
		s.connect(control, w, r)
		return
	}
	if no := s.locate(r); no != nil {
		s.refuse(no, false).answer(w)
		return
	}
	w.Header()["Content-Type"] = nil // or one would be guessed
	proxy := httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		Transport:    s,
		BufferPool:   &s.g.buffers,
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { s.g.explain(r.URL.Host, err).answer(w) },
	}
	proxy.ServeHTTP(prompt{w}, r)
}

// prompt passes on each piece of a reply as it comes. Unlike the proxy's own
// flushing, it lets the head of a short reply go with its body.
type prompt struct{ http.ResponseWriter }

func (w prompt) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w prompt) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	if err == nil {
		err = http.NewResponseController(w.ResponseWriter).Flush()
	}
	return n, err
}

// locate makes a request's URL say where it goes. In a tunnel that is the
// tunnel's far end, and a request that names another host is refused.
func (s *session) locate(r *http.Request) *Refusal {
	if s.scheme == "" {
		if r.URL.Host == "" {
			return refusef(http.StatusBadRequest, "this is the sandbox's proxy, and a request to it needs a whole URL")
		}
		return nil
	}
	if named, err := netrule.At(r.Host, s.inside.Port); r.Host != "" && (err != nil || named.Host != s.inside.Host) {
		return refusef(http.StatusForbidden, "a connection to %s cannot carry a request for the host %.300q; connect to that host itself", s.inside.Address(), r.Host)
	}
	r.URL.Scheme, r.URL.Host = s.scheme, s.inside.Address()
	return nil
}

func (s *session) connect(control *http.ResponseController, w http.ResponseWriter, r *http.Request) {
	to, err := netrule.At(r.RequestURI, 0)
	if err != nil {
		s.refuse(refusef(http.StatusBadRequest, "CONNECT needs a host and a port: %.400v", err), true).answer(w)
		return
	}
	conn, buffered, err := control.Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	s.tunnel(unread(conn, buffered.Reader), to, true)
}

// unread returns conn with what a buffer has taken from it put back.
func unread(conn net.Conn, buffer *bufio.Reader) net.Conn {
	return readFrom{conn, io.MultiReader(io.LimitReader(buffer, int64(buffer.Buffered())), conn)}
}

// readFrom is a connection whose bytes come through another reader.
type readFrom struct {
	net.Conn
	from io.Reader
}

func (c readFrom) Read(p []byte) (int, error) { return c.from.Read(p) }
func (c readFrom) CloseWrite() error          { return closeWrite(c.Conn) }

// oneConn is a listener with one connection.
type oneConn struct {
	conn     net.Conn
	accepted bool
	done     chan struct{}
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.done
		return nil, errors.New("the connection has ended")
	}
	l.accepted = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
