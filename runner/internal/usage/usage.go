// Package usage reads how many tokens a model has used from its replies, as they pass.
//
// It knows Anthropic's Messages, OpenAI's Responses, chat completions and
// embeddings, and Gemini: as JSON, as server-sent events and over a WebSocket.
// A reply is never held back or gathered, so its size does not matter.
package usage

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Reply is what one answer of a model says of itself.
type Reply struct {
	Model string
	// Input does not include Cached, which was read from the provider's cache.
	// Output includes reasoning. All are zero if the reply gave no figures.
	Input, Cached, Output int64
}

// Total returns the tokens of all kinds.
func (r Reply) Total() int64 { return r.Input + r.Cached + r.Output }

// A Tally is told of the replies to one request, one call at a time. It must not wait.
type Tally interface {
	// Grew is told of tokens before the bytes that give them are passed on.
	Grew(tokens int64)
	// Replied is told of a reply that has ended, or was broken off. A WebSocket has many.
	Replied(Reply)
	// Close is the last call.
	Close()
}

// Spends reports whether a request asks a model for an answer.
func Spends(r *http.Request) bool {
	path := strings.TrimSuffix(r.URL.Path, "/")
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return strings.HasSuffix(path, "/responses")
	}
	return r.Method == http.MethodPost && slices.ContainsFunc([]string{
		"/v1/messages", "/responses", "/responses/compact", "/completions", "/embeddings",
		":generateContent", ":streamGenerateContent", ":rawPredict", ":streamRawPredict",
	}, func(end string) bool { return strings.HasSuffix(path, end) })
}

// RoundTrip sends a request that [Spends], and reads its reply for a tally as
// the caller does. A compressed reply is returned plain.
func RoundTrip(r *http.Request, send func(*http.Request) (*http.Response, error), tally Tally) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Del("Sec-Websocket-Extensions")
	accepted := strings.ToLower(strings.Join(r.Header.Values("Accept-Encoding"), ","))
	if r.Header.Set("Accept-Encoding", "identity"); strings.Contains(accepted, "gzip") {
		r.Header.Set("Accept-Encoding", "gzip")
	}
	response, err := send(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		tally.Close()
		return response, err
	}
	b := &body{from: response.Body, Closer: response.Body, counter: counter{tally: tally}}
	b.scanner.counter = &b.counter
	if socket, ok := response.Body.(io.Writer); ok && response.StatusCode == http.StatusSwitchingProtocols {
		b.feed = (&frames{scanner: &b.scanner}).feed
		response.Body = struct {
			io.ReadCloser
			io.Writer
		}{b, socket}
	} else {
		b.begun, b.feed = true, (&events{scanner: &b.scanner}).feed
		b.from, response.Body = plain(response), b
	}
	context.AfterFunc(r.Context(), b.finish)
	return response, nil
}

// plain undoes a reply's compression. It reads nothing until it is read, so that
// the headers are not held back.
func plain(response *http.Response) io.Reader {
	raw := response.Body
	var open func() (io.Reader, error)
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		open = func() (io.Reader, error) { return gzip.NewReader(raw) }
	case "deflate":
		open = func() (io.Reader, error) { return zlib.NewReader(raw) }
	default:
		return raw
	}
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	response.ContentLength = -1
	return lazy(sync.OnceValues(open))
}

type lazy func() (io.Reader, error)

func (open lazy) Read(p []byte) (int, error) {
	r, err := open()
	if err != nil {
		return 0, err
	}
	return r.Read(p)
}

type body struct {
	from io.Reader
	io.Closer

	mu sync.Mutex
	counter
	scanner scanner
	// feed is nil once the tally is closed.
	feed func([]byte)
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	b.mu.Lock()
	if b.feed != nil {
		b.feed(p[:n])
	}
	b.mu.Unlock()
	if err != nil {
		b.finish()
	}
	return n, err
}

func (b *body) Close() error {
	b.finish()
	return b.Closer.Close()
}

func (b *body) finish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.feed != nil {
		b.feed = nil
		b.end()
		b.tally.Close()
	}
}
