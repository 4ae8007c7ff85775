package credential

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

// It is put together here so that no scanner takes it for real.
var stray = "ghp" + "_" + strings.Repeat("aB3dE6gH9", 4)

func TestASecretOnItsWayOutAsks(t *testing.T) {
	var asked []Disclosure
	var leaked atomic.Bool
	g := newRig(t, Options{Ask: func(_ context.Context, d Disclosure) error {
		asked = append(asked, d)
		return errors.New("p1 was denied")
	}}, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		leaked.CompareAndSwap(false, strings.Contains(fmt.Sprint(r.URL, r.Header, string(body)), stray))
	})
	for where, send := range map[string]func() (*http.Response, string, error){
		"the URL": func() (*http.Response, string, error) { return g.do("GET http://a.example/?k=%67"+stray[1:], nil) },
		"the header Authorization": func() (*http.Response, string, error) {
			return g.do("GET http://a.example/", nil, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x:"+stray)))
		},
		"the body": func() (*http.Response, string, error) {
			return g.do("PUT http://a.example/", strings.NewReader("a="+stray+" b="+strings.ToUpper(stray)))
		},
	} {
		_, _, err := send()
		refused(t, err, 403, where+" holds a GitHub token, so it was not sent: p1 was denied")
	}
	_, _, err := g.do("PUT http://a.example/", iotest.OneByteReader(strings.NewReader("a long stream "+stray)))
	equal(t, err != nil && len(asked) == 4 && asked[3].Begun, true)
	equal(t, leaked.Load(), false)
	equal(t, strings.Contains(fmt.Sprint(asked), stray[4:12]), false)
}

func TestOneApprovalCoversOneSecretAndHost(t *testing.T) {
	var asked atomic.Int32
	g := newRig(t, Options{Ask: func(context.Context, Disclosure) error { asked.Add(1); return nil }}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "http://cdn.example/f?sig="+stray+"Z")
		_, _ = w.Write(must(io.ReadAll(r.Body)))
	})
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			_, got, _ := g.do("PUT http://a.example/", strings.NewReader(stray))
			equal(t, got, stray)
		})
	}
	all.Wait()
	equal(t, asked.Load(), 1)
	_, _, _ = g.do("GET http://cdn.example/f?sig="+stray+"Z", nil) // a server gave this one
	equal(t, asked.Load(), 1)
	_, _, _ = g.do("PUT http://b.example/", strings.NewReader(stray))
	_, _, _ = g.do("PUT http://a.example/", strings.NewReader(stray+"Y"))
	equal(t, asked.Load(), 3)
}

func TestASecretInAHostsNameAsks(t *testing.T) {
	var asked []Disclosure
	g := newRig(t, Options{Ask: func(_ context.Context, d Disclosure) error {
		asked = append(asked, d)
		return errors.New("no")
	}}, func(http.ResponseWriter, *http.Request) {})
	g.options.Masker.Learn("a key", "0123abcd4567")
	g.options.Masker.Learn("the value of AUTH_DOMAIN", "dev-123.example.com")
	_, _, err := g.do("GET http://0123abcd4567.example.com/", nil)
	refused(t, err, 403, "the host's name holds a key")
	refused(t, g.Tunnel(t.Context(), "0123abcd4567.example.com:443"), 403, "the host's name holds a key")
	equal(t, g.Tunnel(t.Context(), "dev-123.example.com:443"), nil)
	equal(t, strings.Contains(fmt.Sprint(asked), "0123abcd"), false)
}

func TestHeldBodiesShareOneBound(t *testing.T) {
	var begun []bool
	g := newRig(t, Options{Ask: func(_ context.Context, d Disclosure) error {
		begun = append(begun, d.Begun)
		return errors.New("no")
	}}, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	slow := request(t.Context(), "PUT http://a.example/", strings.NewReader("x"))
	must(g.bodies.hold(slow, mostHeld))
	for range 2 {
		_, _, err := g.do("PUT http://a.example/", strings.NewReader(stray))
		refused(t, err, 403, "a GitHub token")
		slow.Body.Close()
	}
	equal(t, fmt.Sprint(begun), "[true false]")
	equal(t, g.bodies.held.Load(), 0)
}
