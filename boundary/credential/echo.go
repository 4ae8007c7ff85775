package credential

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"

	"agentgate/boundary/redact"
)

// maskedTrip sends a request, and masks the secrets in all that comes back. A
// reply that could not be searched is refused.
func maskedTrip(r *http.Request, secrets redact.Exact, next http.RoundTripper) (*http.Response, error) {
	if secrets.IsZero() {
		return next.RoundTrip(r)
	}
	if upgrade := r.Header.Get("Upgrade"); upgrade != "" && !strings.EqualFold(upgrade, "websocket") {
		r.Header.Del("Upgrade")
	}
	r.Header.Del("Sec-Websocket-Extensions")
	accepted := strings.ToLower(strings.Join(r.Header.Values("Accept-Encoding"), ","))
	if r.Header.Set("Accept-Encoding", "identity"); strings.Contains(accepted, "gzip") && r.Header.Get("Range") == "" {
		r.Header.Set("Accept-Encoding", "gzip")
	}
	// This runs before any hook that passes an interim reply on.
	trace := &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		maskHeader(http.Header(header), secrets)
		return nil
	}}
	response, err := next.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	if err != nil {
		return nil, maskError(err, secrets)
	}
	response.Status = secrets.String(response.Status)
	maskHeader(response.Header, secrets)
	if err := maskBody(response, r.Method, accepted, secrets); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

func maskHeader(header http.Header, secrets redact.Exact) {
	for name, values := range header {
		for i := range values {
			values[i] = secrets.String(values[i])
		}
		// A name's case has been changed, but not that of most of a token.
		if lower := strings.ToLower(name); secrets.String(name) != name || secrets.String(lower) != lower {
			delete(header, name)
		}
	}
}

type maskedError struct {
	error
	text string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.error }

// maskError is for an error that quotes a malformed reply.
func maskError(err error, secrets redact.Exact) error {
	if text := secrets.String(err.Error()); text != err.Error() {
		return maskedError{err, text}
	}
	return err
}

func maskBody(response *http.Response, method, accepted string, secrets redact.Exact) error {
	raw := response.Body
	if both, ok := raw.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		if !strings.EqualFold(response.Header.Get("Upgrade"), "websocket") || response.Header.Get("Sec-Websocket-Extensions") != "" {
			return refusef(http.StatusBadGateway, "the server changed to a protocol in which a credential could not be masked")
		}
		// Frames from a server are not scrambled, and a mask keeps their length.
		response.Body = struct {
			io.Reader
			io.WriteCloser
		}{&frames{from: bufio.NewReader(both), secrets: secrets}, both}
		return nil
	}
	if !hasContent(response, method) {
		return nil
	}
	var body io.Reader
	switch coding := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ",")); {
	case coding == "" || coding == "identity" || coding == "utf-8" || coding == "aws-chunked":
		body = secrets.Reader(raw)
	case coding != "gzip" && coding != "x-gzip" && coding != "deflate" || response.StatusCode == http.StatusPartialContent:
		return refusef(http.StatusBadGateway, "the server's reply is encoded as %q, in which a credential could not be masked", coding)
	case strings.Contains(accepted, strings.TrimPrefix(coding, "x-")):
		// The client would have decoded it, so it loses nothing.
		body = secrets.Reader(&decoder{coding: coding, from: raw})
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.ContentLength = -1
	default:
		body = newScreen(coding, raw, secrets)
	}
	response.Body = readCloser{&ending{body, response, secrets}, raw}
	return nil
}

func hasContent(response *http.Response, method string) bool {
	return method != http.MethodHead && response.Body != http.NoBody
}

// An ending masks what follows a body: its trailer, or an error.
type ending struct {
	body     io.Reader
	response *http.Response
	secrets  redact.Exact
}

func (e *ending) Read(p []byte) (int, error) {
	n, err := e.body.Read(p)
	if err != nil {
		maskHeader(e.response.Trailer, e.secrets)
		err = maskError(err, e.secrets)
	}
	return n, err
}

// A decoder reads nothing until it is read, so that a reply's headers are not held back.
type decoder struct {
	coding string
	from   io.Reader
	plain  io.Reader
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.plain == nil {
		var plain io.Reader
		if d.coding == "deflate" {
			plain, err = zlib.NewReader(d.from)
		} else {
			plain, err = gzip.NewReader(d.from)
		}
		if err != nil {
			return 0, err
		}
		d.plain = plain
	}
	return d.plain.Read(p)
}

var errEchoed = errors.New("the reply was broken off, as it holds a credential in compressed form")

// A screen passes on a compressed body that the client did not ask to be
// compressed, and may be saving as it is. No byte of it can be changed, so each
// is held until what it decodes to is known to be clean.
type screen struct {
	raw     *bufio.Reader
	plain   *redact.Sieve
	held    []byte
	ready   bytes.Buffer
	scratch []byte
	err     error
}

func newScreen(coding string, raw io.Reader, secrets redact.Exact) *screen {
	// With room for more than its window, a decoder keeps no output back.
	s := &screen{raw: bufio.NewReader(raw), scratch: make([]byte, 64<<10)}
	s.plain = secrets.Reader(&decoder{coding: coding, from: tap{s}})
	return s
}

func (s *screen) Read(p []byte) (int, error) {
	for s.ready.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		_, s.err = s.plain.Read(s.scratch)
		if s.plain.Found() {
			s.err = errEchoed
		} else if errors.Is(s.err, io.EOF) || s.err == nil && !s.plain.Holding() {
			s.ready.Write(s.held)
			s.held = s.held[:0]
		}
	}
	return s.ready.Read(p)
}

// A tap gives a decoder no more bytes than it uses, and notes them.
type tap struct{ *screen }

func (t tap) ReadByte() (byte, error) {
	const longest = 16 << 20
	if len(t.held) > longest {
		return 0, errors.New("the reply was broken off, as too much of it could not be searched for a credential")
	}
	b, err := t.raw.ReadByte()
	if err == nil {
		t.held = append(t.held, b)
	}
	return b, err
}

func (t tap) Read(p []byte) (int, error) {
	n, err := t.raw.Read(p)
	t.held = append(t.held, p[:n]...)
	return n, err
}
