package credential

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"agentgate/boundary/redact"
)

// A Disclosure is a request that would carry secrets out of the sandbox.
type Disclosure struct {
	Method string
	// Host and URL have their secrets masked.
	Host, URL string
	Secrets   []Secret
	// Begun is set if the start of a long request has gone already.
	Begun bool
}

// A Secret is one in a request, without its value.
type Secret struct {
	// What is its kind, and Where its place, such as "the URL" or "the body".
	What, Where string
	// Around is the text about it, with every secret masked.
	Around string

	sum [sha256.Size]byte
}

// clearances are the secrets that may go to a host without a question: those
// that the operator let go there, and those that came from a server to be sent.
type clearances struct {
	mu   sync.Mutex
	sums map[clearance]bool
	// asking has a channel for each host with a question open, closed at its end.
	asking map[string]chan struct{}
}

type clearance struct {
	host string
	sum  [sha256.Size]byte
}

func (c *clearances) add(host string, secrets []Secret) {
	const most = 10_000
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sums == nil || len(c.sums) > most {
		c.sums = map[clearance]bool{}
	}
	for _, secret := range secrets {
		c.sums[clearance{host, secret.sum}] = true
	}
}

// turn waits until no other question about a host is open, as its answer may
// settle this one. It returns the secrets that are still not cleared and, if
// there are any, a function that ends the turn.
func (c *clearances) turn(ctx context.Context, host string, secrets []Secret) ([]Secret, func(), error) {
	for {
		c.mu.Lock()
		secrets = slices.DeleteFunc(secrets, func(s Secret) bool { return c.sums[clearance{host, s.sum}] })
		other := c.asking[host]
		if len(secrets) == 0 {
			c.mu.Unlock()
			return nil, nil, nil
		}
		if other == nil {
			own := make(chan struct{})
			c.asking[host] = own
			c.mu.Unlock()
			return secrets, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.asking, host)
				close(own)
			}, nil
		}
		c.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

// inspect asks before a request takes a secret out. A header that a credential
// is about to replace goes nowhere, so it is left out.
func (b *Broker) inspect(r *http.Request, chosen []*slot) error {
	const readAhead = 4 << 20
	if b.options.Ask == nil {
		return nil
	}
	found := append(b.findInHost(r.URL.Host), b.find("the URL", []byte(decodedTarget(r.URL)))...)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if slices.ContainsFunc(chosen, func(s *slot) bool { return s.header() == name }) {
			continue
		}
		text := strings.Join(r.Header[name], ", ")
		if user, password, ok := r.BasicAuth(); ok && name == "Authorization" {
			text = user + ":" + password
		}
		found = append(found, b.find("the header "+name, []byte(text))...)
	}
	about := Disclosure{Method: r.Method, Host: r.URL.Host}
	target := *r.URL
	permit := func(found []Secret, begun bool) error {
		if len(found) == 0 {
			return nil
		}
		about.URL, about.Secrets, about.Begun = b.Mask(target.Scheme+"://"+target.Host+decodedTarget(&target)), found, begun
		return b.permit(r.Context(), about)
	}
	if !hasBody(r) {
		return permit(found, false)
	}
	if r.ContentLength > 0 && r.ContentLength <= readAhead {
		if body, err := b.bodies.hold(r, r.ContentLength); err == nil {
			return permit(append(found, b.find("the body", body)...), false)
		} else if !errors.Is(err, errNoRoom) {
			return refusef(http.StatusBadRequest, "the request's body broke off: %v", err)
		}
	}
	r.Body = readCloser{&watch{from: r.Body, judge: func(text []byte) error { return permit(b.find("the body", text), true) }}, r.Body}
	return permit(found, false)
}

// Tunnel asks before a connection that is not read takes a secret out in the
// name of its host. The address is host:port.
func (b *Broker) Tunnel(ctx context.Context, address string) error {
	if b.options.Ask == nil {
		return nil
	}
	return b.permit(ctx, Disclosure{Method: http.MethodConnect, Host: address, URL: b.Mask(address), Secrets: b.findInHost(address)})
}

// findInHost leaves out the last two labels. A task cannot choose them freely,
// and a variable such as AUTH_DOMAIN may hold a whole name.
func (b *Broker) findInHost(address string) []Secret {
	labels := strings.Split(address, ".")
	return b.find("the host's name", []byte(strings.Join(labels[:max(0, len(labels)-2)], ".")))
}

func decodedTarget(u *url.URL) string {
	if query, err := url.PathUnescape(u.RawQuery); err == nil && query != "" {
		return u.Path + "?" + query
	}
	return strings.TrimSuffix(u.Path+"?"+u.RawQuery, "?")
}

func (b *Broker) find(where string, text []byte) (secrets []Secret) {
	const margin = 40
	findings := b.options.Masker.Find(text)
	seen := map[[sha256.Size]byte]bool{}
	for i, f := range findings {
		sum := sha256.Sum256(text[f.Start:f.End])
		if seen[sum] {
			continue
		}
		// What is shown stops short of the neighbours, so that none is cut in two.
		from, to := max(0, f.Start-margin), min(len(text), f.End+margin)
		if i > 0 {
			from = max(from, findings[i-1].End)
		}
		if i+1 < len(findings) {
			to = min(to, findings[i+1].Start)
		}
		around := b.Mask(string(text[from:f.Start])) + redact.Mask + b.Mask(string(text[f.End:to]))
		seen[sum], secrets = true, append(secrets, Secret{What: f.What, Where: where, Around: around, sum: sum})
	}
	return secrets
}

func (b *Broker) permit(ctx context.Context, d Disclosure) error {
	secrets, done, err := b.cleared.turn(ctx, d.Host, d.Secrets)
	if len(secrets) == 0 {
		return err
	}
	defer done()
	host := d.Host
	d.Host, d.Secrets = b.Mask(host), secrets
	if err := b.options.Ask(ctx, d); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return refusef(http.StatusForbidden, "%s holds %s, so it was not sent: %v", secrets[0].Where, secrets[0].What, err)
	}
	b.cleared.add(host, secrets)
	return nil
}

// noteIssued clears what a server hands out to be sent again: the token in a
// signed address to which it redirects, or in a cookie.
func (b *Broker) noteIssued(r *http.Request, response *http.Response) {
	if b.options.Ask == nil {
		return
	}
	if location := response.Header.Get("Location"); location != "" {
		if to, err := r.URL.Parse(location); err == nil {
			b.cleared.add(to.Host, b.find("", []byte(decodedTarget(to))))
		}
	}
	for _, cookie := range response.Header.Values("Set-Cookie") {
		b.cleared.add(r.URL.Host, b.find("", []byte(cookie)))
	}
}

// A watch has each piece of a long body judged before it is passed on, together
// with the end of what went before, in which a secret may have begun.
type watch struct {
	from  io.Reader
	judge func([]byte) error
	text  []byte
	err   error
}

func (w *watch) Read(p []byte) (int, error) {
	const overlap = 4 << 10
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.from.Read(p)
	w.text = append(w.text[:copy(w.text, w.text[max(0, len(w.text)-overlap):])], p[:n]...)
	if w.err = w.judge(w.text); w.err != nil {
		return 0, w.err
	}
	return n, err
}
