package credential

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agentgate/boundary/redact"
)

func tellIfReal(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer "+secret)
}

func TestOnlyTheNamedDestinationGetsTheValue(t *testing.T) {
	spec := bearer("api", "api.example.com", "GET docs.example.com/repos/**", "*.cdn.example.com:8443", "http://plain.example.com",
		"host.agentgate.internal:8080", "git git.example.com/org/app.git")
	g := newRig(t, Options{Specs: []Spec{spec}}, tellIfReal)
	for line, want := range map[string]bool{
		"POST https://api.example.com/x":                                              true,
		"GET https://API.example.com./":                                               true,
		"GET https://docs.example.com/repos/a/b":                                      true,
		"GET https://a.cdn.example.com:8443/":                                         true,
		"GET http://plain.example.com/":                                               true,
		"GET http://host.agentgate.internal:8080/":                                    true,
		"GET https://git.example.com/org/app/info/refs?service=git-upload-pack":       true,
		"POST https://git.example.com/org/app.git/git-upload-pack":                    true,
		"GET http://api.example.com/":                                                 false,
		"GET http://api.example.com:443/":                                             false,
		"GET https://api.example.com:8443/":                                           false,
		"GET https://api.example.com.other.example/":                                  false,
		"GET https://xapi.example.com/":                                               false,
		"GET https://cdn.example.com:8443/":                                           false,
		"GET https://xcdn.example.com:8443/":                                          false,
		"GET http://host.agentgate.internal:8081/":                                    false,
		"POST https://docs.example.com/repos/a":                                       false,
		"GET https://docs.example.com/repos/a?_method=DELETE":                         false,
		"GET https://docs.example.com/user":                                           false,
		"GET https://docs.example.com/repos/../user":                                  false,
		"GET https://docs.example.com/repos/%2e%2e/user":                              false,
		"GET https://docs.example.com/repos/%252e%252e/user":                          false,
		"GET https://docs.example.com/repos/..;/user":                                 false,
		"GET https://git.example.com/org/other.git/info/refs?service=git-upload-pack": false,
		"PUT https://git.example.com/org/app.git/refs/heads/main":                     false,
		"POST https://git.example.com/org/app.git/info/lfs/objects/batch":             false,
	} {
		if _, got, err := g.do(line, nil); err != nil || got != fmt.Sprint(want) {
			t.Errorf("%s: got %s, %v", line, got, err)
		}
	}
	equal(t, g.steps(), "use")
	equal(t, g.Opens("api.example.com", 443) && !g.Opens("api.example.com", 22) && !g.Opens("example.com", 443), true)
	equal(t, strings.Join(g.Placeholders(), " "), "TOKEN=agentgate-placeholder-api")

	_, _, err := g.do("GET http://api.example.com/", nil, "Authorization: token agentgate-placeholder-api")
	refused(t, err, 403, "not sent without TLS")
	for _, push := range []string{"GET /a/info/refs?service=git-receive-pack", "GET /a/info/refs?x=1&service=git%2Dreceive-pack", "POST /a/GIT-receive%2dpack"} {
		_, _, err := g.do(strings.Replace(push, " ", " https://api.example.com", 1), nil)
		refused(t, err, 403, "can fetch and not push")
	}
}

func TestAPlaceholderPicksAmongCredentials(t *testing.T) {
	first := bearer("api", "api.example.com")
	first.From = Env("OTHER")
	g := newRig(t, Options{Specs: []Spec{first, bearer("api2", "api.example.com")}, Env: []string{"OTHER=something-else", "MADE_UP=" + secret}}, tellIfReal)
	for header, want := range map[string]string{"": "false", "Bearer agentgate-placeholder-api": "false", "Bearer agentgate-placeholder-api2": "true"} {
		_, got, _ := g.do("GET https://api.example.com/", nil, "Authorization: "+header)
		equal(t, got, want)
	}
}

func TestNoRecordNoUse(t *testing.T) {
	var served atomic.Int32
	g := newRig(t, Options{Specs: []Spec{bearer("api", "api.example.com")}}, func(http.ResponseWriter, *http.Request) { served.Add(1) })
	g.full = true
	_, _, err := g.do("GET https://api.example.com/", nil)
	refused(t, err, 503, "could not be recorded")
	_, err = g.Reveal(t.Context())
	refused(t, err, 503, "could not be recorded")
	equal(t, served.Load(), 0)

	g.full = false
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { _, _, _ = g.do("GET https://api.example.com/", nil) })
	}
	all.Wait()
	equal(t, served.Load(), 8)
	equal(t, g.steps(), "use")
}

func TestACredentialThatIsNoLongerHeld(t *testing.T) {
	held := true
	g := newRig(t, Options{Specs: []Spec{bearer("api", "api.example.com")}, Holds: func(string) bool { return held }}, tellIfReal)
	_, got, _ := g.do("GET https://api.example.com/", nil)
	equal(t, got, "true")
	held = false
	_, got, _ = g.do("GET https://api.example.com/", nil)
	equal(t, got, "false")
	_, _, err := g.do("GET https://api.example.com/", nil, "Authorization: Bearer agentgate-placeholder-api")
	refused(t, err, 403, "may no longer be used")
}

func TestASealedCredentialIsNotRevealed(t *testing.T) {
	sealed := bearer("sealed", "api.example.com")
	sealed.Sealed = true
	open := Spec{Name: "db", From: Env("LOGIN"), Env: map[string]Template{"URL": "db://{username}:{password}@x/{ }"}}
	g := newRig(t, Options{Specs: []Spec{sealed, open}, Env: []string{`LOGIN={"username": "operator", "password": "` + secret + `"}`}}, nil)
	env := must(g.Reveal(t.Context()))
	equal(t, slices.Equal(env, []string{"TOKEN=agentgate-placeholder-sealed", "URL=db://operator:" + secret + "@x/{ }"}), true)
	equal(t, g.Mask("operator "+secret), "operator [redacted]")
	equal(t, len(g.Placeholders()), 1)
}

func TestWithin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a.example.com", "a.example.com"}:                 true,
		{"GET a.example.com/x/y/**", "*.example.com/x/**"}: true,
		{"git a.example.com/x/y", "a.example.com"}:         true,
		{"*.example.com", "a.example.com"}:                 false,
		{"a.example.com:8443", "a.example.com"}:            false,
		{"http://a.example.com", "a.example.com"}:          false,
		{"a.example.com", "GET a.example.com"}:             false,
		{"a.example.com", "a.example.com/x/**"}:            false,
		{"a.example.com/x/y", "git a.example.com/x/y"}:     false,
	} {
		if got := bearer("a", pair[0]).Send.Within(bearer("a", pair[1]).Send); got != want {
			t.Errorf("%q within %q: %v", pair[0], pair[1], got)
		}
	}
}

func FuzzDestination(f *testing.F) {
	for _, text := range []string{"GET,PUT http://a.example.com:80/x/**", "[::1]:8080", "*", "*.com", "a b c", "u@h", "h:0", "."} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDestination(text); err == nil && (!d.within(d) || d.names("") || d.names("never.invalid") && !strings.Contains(strings.ToLower(text), "never.invalid")) {
			t.Errorf("%q reads as %+v", text, d)
		}
	})
}

// BenchmarkRoundTrip measures what a broker adds to a request, as the server is a stub.
func BenchmarkRoundTrip(b *testing.B) {
	broker := New(Options{
		Specs: []Spec{bearer("api", "api.example.com")}, Env: []string{"MADE_UP=" + secret}, Masker: redact.FromEnv(nil),
		Record: func(Event) error { return nil }, Ask: func(context.Context, Disclosure) error { return nil },
	})
	body := strings.Repeat(`{"role": "user", "content": "an ordinary line"}`, 20)
	stub := tripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
	for b.Loop() {
		response := must(broker.RoundTrip(request(b.Context(), "POST https://api.example.com/v1", strings.NewReader(body)), stub))
		must(io.Copy(io.Discard, response.Body))
	}
}

func TestOnlyAnApprovedSandboxPushes(t *testing.T) {
	sealed := bearer("a", "example.com")
	sealed.Sealed = true
	for name, c := range map[string]struct {
		specs            []Spec
		approved, pushes bool
	}{
		"a task":             {[]Spec{bearer("a", "example.com")}, false, false},
		"an action":          {[]Spec{bearer("a", "example.com")}, true, true},
		"sealed":             {[]Spec{sealed}, true, false},
		"to fetch only":      {[]Spec{bearer("a", "git example.com/app")}, true, false},
		"another repository": {[]Spec{bearer("a", "example.com/other.git/**")}, true, false},
		"one of two":         {[]Spec{bearer("a", "git example.com/app"), bearer("b", "example.com/app.git/**")}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRig(t, Options{Specs: c.specs, Approved: c.approved}, func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer "+secret)
			})
			_, got, err := g.do("POST https://example.com/app.git/git-receive-pack", nil)
			if equal(t, got == "true", c.pushes); !c.pushes {
				refused(t, err, 403, "can fetch and not push")
			}
		})
	}
}
