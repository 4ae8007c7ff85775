package credential

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Send says which requests the gateway adds a credential to, and how.
type Send struct {
	To []Destination
	// Header is empty for keys from [STS], with which a request is signed anew.
	Header string
	Value  Template
	// Basic makes Value the user:password of Basic authentication.
	Basic bool
}

func (s *Send) String() string {
	texts := make([]string, len(s.To))
	for i, to := range s.To {
		texts[i] = to.String()
	}
	return strings.Join(texts, " and ")
}

// Within reports whether s sends as bound does, and nowhere else.
func (s *Send) Within(bound *Send) bool {
	return s == nil || bound != nil && s.Header == bound.Header && s.Value == bound.Value && s.Basic == bound.Basic &&
		!slices.ContainsFunc(s.To, func(to Destination) bool { return !slices.ContainsFunc(bound.To, to.within) })
}

func (s *Send) header(v *value) (string, error) {
	text, err := s.Value.expand(v.field)
	if s.Basic {
		text = "Basic " + base64.StdEncoding.EncodeToString([]byte(text))
	}
	if err == nil && !httpguts.ValidHeaderFieldValue(text) {
		err = errors.New("it holds a line break or a control character, which a header cannot")
	}
	return text, err
}

// Opens reports whether a credential may be sent to a host, so that the gateway
// has to read the requests to it.
func (b *Broker) Opens(host string, port int) bool {
	return slices.ContainsFunc(b.slots, func(s *slot) bool { return s.goesTo(host, port) })
}

func (s Spec) goesTo(host string, port int) bool {
	return s.Send != nil && slices.ContainsFunc(s.Send.To, func(to Destination) bool { return to.at(host, port) })
}

// Adds returns the names of the credentials that requests to a host may be
// given, or those to another that also picks.
func (b *Broker) Adds(host string, port int, also func(host string, port int) bool) (names []string) {
	picked := func(to Destination) bool { return to.at(host, port) || also(to.host, cmp.Or(to.port, 443)) }
	for _, s := range b.slots {
		if s.Send != nil && slices.ContainsFunc(s.Send.To, picked) && b.holds(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// RoundTrip sends a request through next, which must neither follow a redirect
// nor decompress. The client follows a redirect by itself, with a request that
// is judged anew, so a credential never goes along. An error is a [*Refusal], or
// wraps that of next or of [Options.Ask].
func (b *Broker) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	r = r.Clone(r.Context())
	var response *http.Response
	chosen, err := b.choose(r)
	if err == nil {
		err = b.inspect(r, chosen)
	}
	if err == nil && b.Opens(endpoint(r.URL)) {
		response, err = b.sendRenewing(r, chosen, next)
	} else if err == nil {
		response, err = next.RoundTrip(r)
	}
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	b.noteIssued(r, response)
	return response, nil
}

// choose returns the credentials for a request, one for each header. Of several,
// that whose placeholder the request holds is taken, and else the first.
func (b *Broker) choose(r *http.Request) (chosen []*slot, err error) {
	host, port := endpoint(r.URL)
	_, _, signed := signedScope(r)
	var noPush error
	for _, s := range b.slots {
		if s.Send == nil {
			continue
		}
		var fits, exposed, here bool
		for _, to := range s.Send.To {
			covers := to.at(host, port) && to.covers(r)
			fits, exposed, here = fits || covers && to.secure(r.URL), exposed || covers, here || to.at(host, port)
		}
		switch {
		case here && pushes(r) && (!b.options.Approved || s.Sealed || !fits):
			noPush = b.refusePush(s)
			continue
		case exposed && !fits && s.named(r):
			return nil, refusef(http.StatusForbidden, "the credential %s is not sent without TLS; use https://%s", s.Name, r.URL.Host)
		case !fits || s.Send.Header == "" && !signed || !b.holds(s) && !s.named(r):
			continue
		}
		if i := slices.IndexFunc(chosen, func(other *slot) bool { return other.header() == s.header() }); i < 0 {
			chosen = append(chosen, s)
		} else if s.named(r) {
			chosen[i] = s
		}
	}
	if len(chosen) == 0 {
		return nil, noPush
	}
	return chosen, nil
}

func (b *Broker) refusePush(s *slot) error {
	next := "propose your changes with `agentgate propose`, or ask with `agentgate request -- git push`"
	if b.options.Approved {
		next = "an action needs one that names the repository under send.to, and whose destinations no ceiling, role or phase fixes"
	}
	return refusef(http.StatusForbidden, "the credential %s can fetch and not push; %s", s.Name, next)
}

func (s *slot) header() string {
	return http.CanonicalHeaderKey(cmp.Or(s.Send.Header, "Authorization"))
}

// named reports whether a request holds the credential's placeholder.
func (s *slot) named(r *http.Request) bool {
	text := r.Header.Get(s.header())
	if user, password, ok := r.BasicAuth(); ok && s.header() == "Authorization" {
		text = user + " " + password
	}
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" =/;,\"", r) }), s.Placeholder())
}

// send serves a request to a host that is, or may have been, given a credential.
func (b *Broker) send(r *http.Request, chosen []*slot, next http.RoundTripper) (*http.Response, error) {
	values := make([]*value, len(chosen))
	for i, s := range chosen {
		v, err := b.obtain(r.Context(), s, r.URL.Host)
		if err != nil {
			return nil, err
		}
		if values[i] = v; s.Send.Header == "" {
			err = sign(r, v, &b.bodies)
		} else {
			text, _ := s.Send.header(v) // obtain has tried it
			r.Header.Set(s.Send.Header, text)
			for name, text := range v.headers {
				r.Header.Set(name, text)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("the credential %s: %w", s.Name, err)
		}
	}
	response, err := maskedTrip(r, b.echoes(endpoint(r.URL)), next)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		for i, s := range chosen {
			s.doubt(values[i])
		}
	}
	return response, err
}
