package credential

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"agentgate/boundary/redact"
)

const secret = "made-up/V+alue-1234"

// A rig is a broker whose every request, whatever its host, goes to one server
// on loopback.
type rig struct {
	*Broker
	t    *testing.T
	next http.RoundTripper

	mu     sync.Mutex
	events []Event
	// full makes the journal fail.
	full bool
}

type tripper func(*http.Request) (*http.Response, error)

func (f tripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newRig(t *testing.T, o Options, handler http.HandlerFunc) *rig {
	server := httptest.NewServer(handler)
	transport := &http.Transport{DisableCompression: true}
	g := &rig{t: t, next: tripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.URL.Scheme, r.URL.Host = "http", server.Listener.Addr().String()
		return transport.RoundTrip(r)
	})}
	if o.Env == nil {
		o.Env = []string{"MADE_UP=" + secret}
	}
	o.Masker = redact.FromEnv(nil)
	o.Record = func(e Event) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.full {
			return errors.New("the disk is full")
		}
		g.events = append(g.events, e)
		return nil
	}
	g.Broker = New(o)
	t.Cleanup(func() { g.Close(); transport.CloseIdleConnections(); server.Close() })
	return g
}

func bearer(name string, to ...string) Spec {
	send := &Send{Header: "Authorization", Value: "Bearer {}"}
	for _, text := range to {
		if repository, ok := strings.CutPrefix(text, "git "); ok {
			send.To = append(send.To, must(ParseRepository(repository)))
		} else {
			send.To = append(send.To, must(ParseDestination(text)))
		}
	}
	return Spec{Name: name, From: Env("MADE_UP"), Send: send, Env: map[string]Template{"TOKEN": "{}"}}
}

// request reads "METHOD URL", and headers as "Name: value".
func request(ctx context.Context, line string, body io.Reader, headers ...string) *http.Request {
	method, url, _ := strings.Cut(line, " ")
	r := must(http.NewRequestWithContext(ctx, method, url, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	return r
}

func (g *rig) do(line string, body io.Reader, headers ...string) (*http.Response, string, error) {
	response, err := g.RoundTrip(request(g.t.Context(), line, body, headers...), g.next)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response, string(data), err
}

func (g *rig) steps() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var steps []string
	for _, e := range g.events {
		steps = append(steps, string(e.Step))
	}
	return strings.Join(steps, " ")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func refused(t *testing.T, err error, status int, words string) {
	t.Helper()
	if no, ok := errors.AsType[*Refusal](err); !ok || no.Status() != status || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want a %d with %q", err, status, words)
	}
}
