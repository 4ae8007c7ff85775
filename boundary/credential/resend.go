package credential

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// sendRenewing is send, with a second try if a server refuses a login's token.
// The agent has only a placeholder, and would take that for the end of its login.
func (b *Broker) sendRenewing(r *http.Request, chosen []*slot, next http.RoundTripper) (*http.Response, error) {
	const longest = 16 << 20
	isLogin := func(s *slot) bool { _, ok := s.From.(Login); return ok }
	if !slices.ContainsFunc(chosen, isLogin) || r.ContentLength < 0 || r.ContentLength > longest {
		return b.send(r, chosen, next)
	}
	var body []byte
	if hasBody(r) {
		var err error
		if body, err = b.bodies.hold(r, r.ContentLength); errors.Is(err, errNoRoom) {
			return b.send(r, chosen, next)
		} else if err != nil {
			return nil, err
		}
		defer r.Body.Close()
	}
	try := func() (*http.Response, error) {
		again := r.Clone(r.Context())
		if body != nil {
			again.Body = io.NopCloser(bytes.NewReader(body))
		}
		response, err := b.send(again, chosen, next)
		if over, ok := errors.AsType[*Refusal](err); ok && over.status == http.StatusUnauthorized {
			// As a model API would put it, so that the agent shows it.
			message, _ := json.Marshal(over.text) // any string can be
			return jsonReply(r, over.status, `{"error":{"type":"authentication_error","message":`+string(message)+`}}`), nil
		}
		return response, err
	}
	response, err := try()
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	response.Body.Close()
	return try()
}

func jsonReply(r *http.Request, status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Request: r,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
}
