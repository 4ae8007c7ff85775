package tool

import (
	"io"
	"net/http"
	"strings"
)

// bounded limits the size of a server's replies. The SDK does that only for events.
type bounded struct {
	next  http.RoundTripper
	limit int
}

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := b.next.RoundTrip(r)
	if err == nil && (reply.StatusCode != http.StatusOK || !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream")) {
		reply.Body = &boundedBody{reply.Body, b.limit, b.limit}
	}
	return reply, err
}

type boundedBody struct {
	io.ReadCloser
	limit, left int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, tooLong{limit: b.limit}
	}
	return n, err
}
