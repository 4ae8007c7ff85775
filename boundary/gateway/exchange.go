package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/policy"
)

// RoundTrip judges one request, and carries it out. Closing the reply's body records it.
func (s *session) RoundTrip(r *http.Request) (*http.Response, error) {
	g := s.g
	to, no := destination(r)
	if no != nil {
		return nil, s.refuse(no, false)
	}
	p, err := g.begin(r.Context(), to)
	if err != nil {
		return nil, err
	}
	r = outgoing(p, r)
	var body io.Reader = r.Body
	err = s.admit(p, Request{To: to, Query: r.URL.RawQuery, Size: r.ContentLength, Route: g.Warden.Rules().Network(to)}, func() {
		if r.Body != nil {
			// At the body's end the server watches for a hang-up.
			held := readAhead(r.Body, &g.meter.ahead, func() {})
			context.AfterFunc(p.ctx, func() { held.Close() })
			body = held
		}
	})
	if err != nil {
		return nil, p.fail(err)
	}
	p.send(headSize(r))
	if r.Body != nil && r.Body != http.NoBody {
		r.Body, r.GetBody = readCloser{counted{body, p.send}, r.Body}, nil
	}
	reply, err := g.Secrets.RoundTrip(r, sender{s, to, r.URL.Scheme})
	if err != nil {
		return nil, p.fail(err)
	}
	switch socket, twoWay := reply.Body.(io.ReadWriteCloser); {
	case reply.StatusCode != http.StatusSwitchingProtocols:
		reply.Body = replyBody{reply.Body, p}
	case twoWay && to.Method == netrule.WebSocket && strings.EqualFold(reply.Header.Get("Upgrade"), "websocket"):
		context.AfterFunc(p.ctx, func() { socket.Close() })
		reply.Body = socketBody{replyBody{socket, p}, socket}
	default:
		reply.Body.Close()
		return nil, p.fail(errors.New("it switched to a protocol that was not asked for"))
	}
	p.note(func(e *Entry) {
		e.Unheard = true // from here on, an error can only break the reply off
		// A reply that nobody reads or closes must not keep the gateway open.
		e.Status, p.release = reply.StatusCode, append(p.release, context.AfterFunc(p.ctx, func() { _ = p.fail(nil) }))
	})
	return reply, nil
}

func usualPort(scheme string) int { return map[string]int{"http": 80, "https": 443}[scheme] }

func destination(r *http.Request) (policy.Destination, *Refusal) {
	port := usualPort(r.URL.Scheme)
	if port == 0 {
		return policy.Destination{}, refusef(http.StatusBadRequest, "the gateway carries http and https, and other protocols through CONNECT")
	}
	to, err := netrule.At(r.URL.Host, port)
	to.Method, to.Path = cmp.Or(r.Method, http.MethodGet), cmp.Or(r.URL.EscapedPath(), "/")
	switch {
	case err != nil:
		return to, refusef(http.StatusBadRequest, "%.400v", err)
	case to.Path[0] != '/' || r.URL.Opaque != "" || strings.EqualFold(r.Method, http.MethodConnect):
		return to, refusef(http.StatusBadRequest, "the gateway carries HTTP/1 requests whose path starts with /")
	case to.Method == http.MethodGet && strings.EqualFold(r.Header.Get("Upgrade"), "websocket"):
		to.Method = netrule.WebSocket
	}
	return to, nil
}

// outgoing returns a copy of r in which nothing says other than what was judged.
func outgoing(p *passage, r *http.Request) *http.Request {
	r = r.Clone(httptrace.WithClientTrace(p.ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		p.note(func(e *Entry) { e.Address = got.Conn.RemoteAddr().String() })
	}}))
	r.URL.User, r.URL.Host, r.RequestURI = nil, p.to.Address(), ""
	if p.to.Port == usualPort(r.URL.Scheme) {
		r.URL.Host = r.URL.Host[:strings.LastIndexByte(r.URL.Host, ':')]
	}
	r.Host = r.URL.Host
	if p.to.Method != netrule.WebSocket {
		// After any other upgrade, such as to HTTP/2, requests would pass unread.
		r.Header.Del("Upgrade")
		r.Header.Del("Connection")
	}
	for name := range r.Header {
		switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
		case "x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url", "x-forwarded-host", "x-host":
			delete(r.Header, name)
		}
	}
	return r
}

func headSize(r *http.Request) int {
	size := len(r.Method) + len(r.URL.RequestURI()) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}

// A sender sends a request to the place that was judged.
type sender struct {
	s      *session
	to     policy.Destination
	scheme string
}

func (x sender) RoundTrip(r *http.Request) (*http.Response, error) {
	if to, err := netrule.At(r.URL.Host, usualPort(x.scheme)); err != nil || to != x.to.Connection() || r.URL.Scheme != x.scheme {
		return nil, errors.New("the request was turned to another destination")
	}
	u := x.s.g.upstream
	if proxy, err := u.proxyFor(x.scheme, x.to); err != nil {
		return nil, err
	} else if proxy == nil || x.scheme == "https" || x.s.scheme != "" {
		return x.s.transport.RoundTrip(r)
	}
	if err := u.checkForProxy(r.Context(), x.to); err != nil {
		return nil, err
	}
	return u.viaProxy.RoundTrip(r)
}

type readCloser struct {
	io.Reader
	io.Closer
}

// A replyBody ends its passage.
type replyBody struct {
	from io.ReadCloser
	p    *passage
}

func (b replyBody) Read(p []byte) (int, error) {
	n, err := counted{b.from, b.p.receive}.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, b.p.fail(err)
	}
	return n, err
}

func (b replyBody) Close() error {
	defer b.p.end()
	return b.from.Close()
}

type socketBody struct {
	replyBody
	to io.Writer
}

func (b socketBody) Write(p []byte) (int, error) {
	n, err := b.to.Write(p)
	b.p.send(n)
	return n, err
}
