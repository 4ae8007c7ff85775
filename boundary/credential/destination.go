package credential

import (
	"cmp"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Destination is the requests that a credential is added to.
type Destination struct {
	text    string
	methods []string
	// scheme is empty unless it was written out, and port is zero.
	scheme, host string
	port         int
	// path is a pattern, or empty for any.
	path string
	// repository is set if path is that of a git repository, which may be fetched.
	repository bool
}

// ParseDestination reads "[METHOD[,METHOD] ][http://]host[:port][/path]".
func ParseDestination(text string) (Destination, error) {
	d := Destination{text: text}
	rest := strings.TrimSpace(text)
	if methods, after, ok := strings.Cut(rest, " "); ok {
		if strings.Trim(methods, "ABCDEFGHIJKLMNOPQRSTUVWXYZ,") != "" {
			return d, errors.New("only methods, in capitals, may stand before the host")
		}
		d.methods, rest = strings.Split(methods, ","), strings.TrimSpace(after)
	}
	if scheme, after, ok := strings.Cut(rest, "://"); ok {
		if d.scheme, rest = scheme, after; scheme != "http" && scheme != "https" {
			return d, errors.New("a credential can be added only to HTTP and HTTPS")
		}
	}
	authority, path, _ := strings.Cut(rest, "/")
	u, err := url.Parse("//" + authority)
	if err != nil || u.User != nil || u.Host != authority || u.Hostname() == "" {
		return d, errors.New("it names no host")
	}
	d.host = strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	name, below := strings.CutPrefix(d.host, "*.")
	if _, err := netip.ParseAddr(d.host); err != nil && (name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || below && !strings.Contains(name, ".")) {
		return d, errors.New("its host must be a name in ASCII, an address, or *. and a domain")
	}
	if u.Port() != "" {
		if d.port, err = strconv.Atoi(u.Port()); err != nil || d.port < 1 || d.port > 65535 {
			return d, errors.New("its port must be from 1 to 65535")
		}
	}
	if path != "" && path != "**" {
		if d.path = "/" + path; !doublestar.ValidatePattern(d.path) || strings.ContainsAny(path, " ?#") {
			return d, errors.New("its path is not a valid pattern")
		}
	}
	return d, nil
}

// ParseRepository reads the address of a git repository, or a pattern of them,
// and returns the destination of the requests that fetch it.
func ParseRepository(text string) (Destination, error) {
	d, err := ParseDestination(text)
	if err == nil && d.methods != nil {
		err = errors.New("a repository has no method")
	}
	d.repository, d.path = true, strings.TrimSuffix(strings.TrimSuffix(d.path, "/"), ".git")
	return d, err
}

func (d Destination) String() string {
	if d.repository {
		return d.text + " to fetch only"
	}
	return d.text
}

// within reports whether every request to d is surely one to bound.
func (d Destination) within(bound Destination) bool {
	return bound.names(d.host) && d.port == bound.port && d.scheme == bound.scheme &&
		(bound.methods == nil || d.methods != nil && !slices.ContainsFunc(d.methods, func(m string) bool { return !slices.Contains(bound.methods, m) })) &&
		(d.repository || !bound.repository) &&
		(bound.path == "" || d.path == bound.path && d.repository == bound.repository ||
			strings.HasSuffix(bound.path, "/**") && strings.HasPrefix(d.path, strings.TrimSuffix(bound.path, "**")))
}

func (d Destination) names(host string) bool {
	domain, below := strings.CutPrefix(d.host, "*")
	return host == d.host || below && strings.HasSuffix(host, domain)
}

// at reports whether a host and port are the destination's, whatever the scheme.
func (d Destination) at(host string, port int) bool {
	return d.names(host) && (port == d.port || d.port == 0 && (port == 443 || port == 80))
}

// secure reports whether a credential may go by the request's scheme. Plain HTTP
// has to be asked for, unless it stays on the operator's machine.
func (d Destination) secure(u *url.URL) bool {
	address, err := netip.ParseAddr(d.host)
	local := d.host == "host.agentgate.internal" || d.host == "localhost" || err == nil && address.IsLoopback()
	return u.Scheme == "https" || d.scheme == "http" || d.scheme == "" && local
}

// covers reports whether a request to its host has its method and path.
func (d Destination) covers(r *http.Request) bool {
	if d.methods != nil && (!slices.Contains(d.methods, r.Method) || overridesMethod(r)) {
		return false
	}
	path := cmp.Or(r.URL.Path, "/")
	if (d.path != "" || d.repository) && ambiguous(path) {
		return false
	}
	if d.repository {
		var fetch bool
		if path, fetch = fetched(r); !fetch {
			return false
		}
	}
	return d.path == "" || doublestar.MatchUnvalidated(d.path, path)
}

// ambiguous picks the paths that a server could resolve to another place.
func ambiguous(path string) bool {
	return strings.ContainsAny(path, "\\%;\x00") || strings.Contains(path, "//") ||
		slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool { return part == "." || part == ".." })
}

func overridesMethod(r *http.Request) bool {
	return r.URL.Query().Has("_method") ||
		slices.ContainsFunc([]string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}, func(name string) bool { return r.Header[name] != nil })
}

// fetched returns the repository that a request of git's smart protocol reads.
func fetched(r *http.Request) (repository string, ok bool) {
	switch {
	case r.Method == http.MethodGet && r.URL.RawQuery == "service=git-upload-pack":
		repository, ok = strings.CutSuffix(r.URL.Path, "/info/refs")
	case r.Method == http.MethodPost && r.URL.RawQuery == "":
		repository, ok = strings.CutSuffix(r.URL.Path, "/git-upload-pack")
	}
	return strings.TrimSuffix(repository, ".git"), ok
}

// pushes picks both steps of a git push, in any spelling.
func pushes(r *http.Request) bool {
	const service = "git-receive-pack"
	if !strings.Contains(strings.ToLower(r.URL.Path), "/info/refs") {
		return strings.Contains(strings.ToLower(r.URL.Path), "/"+service)
	}
	query, err := url.QueryUnescape(r.URL.RawQuery)
	return err != nil || strings.Contains(strings.ToLower(query), service)
}

// endpoint returns where a request goes.
func endpoint(u *url.URL) (host string, port int) {
	port, err := strconv.Atoi(u.Port())
	if err != nil {
		port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), port
}
