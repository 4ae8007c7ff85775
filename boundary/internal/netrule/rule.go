package netrule

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// A Rule is [METHOD[,METHOD] ]host[:port][/path].
type Rule struct {
	// Text is the rule as it was written.
	Text string

	methods []string
	// host is a name, "*", or ".name" for what lies below a name. It is empty if
	// addresses is set.
	host      string
	addresses netip.Prefix
	// port is 0 if the rule names none.
	port int
	// path is nil if the rule names none.
	path pattern
}

const anyPort = -1

// Parse compiles a rule.
func Parse(text string) (Rule, error) {
	r := Rule{Text: text}
	words := strings.Fields(text)
	if len(words) == 0 || len(words) > 2 {
		return r, errors.New("it needs a host, with at most its methods before it")
	}
	if len(words) == 2 {
		r.methods = strings.Split(words[0], ",")
	}
	for _, method := range r.methods {
		if method == "" || method == "CONNECT" || strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != "" {
			return r, fmt.Errorf("%q is not a request's method in capitals", method)
		}
	}
	place := words[len(words)-1]
	if strings.Contains(place, "://") {
		return r, errors.New("it takes no scheme")
	}
	port, err := r.readPlace(place)
	if err == nil && port == "*" {
		r.port = anyPort
	} else if err == nil && port != "" {
		r.port, err = ParsePort(port)
	}
	return r, err
}

func (r *Rule) readPlace(place string) (port string, err error) {
	if r.addresses, port = readRange(place); r.addresses.IsValid() {
		return port, nil
	}
	authority, path, hasPath := strings.Cut(place, "/")
	if hasPath {
		if r.path, err = parsePattern(path); err != nil {
			return "", err
		}
	}
	host, port := splitPort(authority)
	if host == "*" {
		r.host = host
		return port, nil
	}
	host, below := strings.CutPrefix(host, "*.")
	if strings.Contains(host, "*") {
		return "", errors.New("a * stands alone, or before the first dot")
	}
	if host, err = Canonical(host); err != nil {
		return "", err
	}
	switch ip, err := netip.ParseAddr(host); {
	case err == nil && (below || hasPath && path != "" && strings.Trim(path, "0123456789:") == ""):
		return "", errors.New("write a range of addresses as 10.0.0.0/8")
	case err == nil:
		r.addresses = netip.PrefixFrom(ip, ip.BitLen())
	case below:
		r.host = "." + host
	default:
		r.host = host
	}
	return port, nil
}

// readRange reads address/bits[:port]. The range is not valid if place is anything else.
func readRange(place string) (_ netip.Prefix, port string) {
	address, rest, _ := strings.Cut(place, "/")
	bits, port, _ := strings.Cut(rest, ":")
	prefix, _ := netip.ParsePrefix(strings.Trim(address, "[]") + "/" + bits)
	return prefix.Masked(), port
}

// Detailed reports whether the rule can be applied only by reading requests.
func (r *Rule) Detailed() bool { return r.methods != nil || r.path != nil }

// Names reports whether the rule spells out its host or range, with no wildcard.
func (r *Rule) Names() bool { return r.host != "*" && !strings.HasPrefix(r.host, ".") }

// OperatorPort returns the port of the operator's loopback that the rule names whole, or 0.
func (r *Rule) OperatorPort() int {
	if r.host != Operator || r.Detailed() {
		return 0
	}
	return max(r.port, 0)
}

func (r *Rule) hasHost(host string) bool {
	if r.addresses.IsValid() {
		ip, err := netip.ParseAddr(host)
		return err == nil && r.addresses.Contains(ip)
	}
	return r.host == "*" || r.host == host || r.host[0] == '.' && strings.HasSuffix(host, r.host)
}

// MayPermit reports whether the rule permits some request to t's host and port.
// A rule with no port permits 80 and 443.
func (r *Rule) MayPermit(t Target) bool {
	return (r.port == t.Port || r.port == anyPort || r.port == 0 && (t.Port == 80 || t.Port == 443)) && r.hasHost(t.Host)
}

// Permits reports whether t surely matches. GET includes HEAD.
func (r *Rule) Permits(t Target) bool {
	if !r.MayPermit(t) || r.Detailed() && t.Method == "" {
		return false
	}
	return (r.methods == nil || slices.Contains(r.methods, t.Method) || t.Method == "HEAD" && slices.Contains(r.methods, "GET")) &&
		(r.path == nil || r.path.surely(t.Path))
}

// MayCatch reports whether the rule catches some request to t's host and port.
// A rule with no port catches all, and one about the operator's loopback catches
// each spelling of that.
func (r *Rule) MayCatch(t Target) bool {
	if r.port > 0 && r.port != t.Port {
		return false
	}
	if ip, err := netip.ParseAddr(t.Host); err == nil && r.addresses.Contains(carried(ip)) {
		return true
	}
	return r.hasHost(t.Host) || loopback(t.Host) && (r.hasHost(Operator) || r.hasHost("localhost") || r.hasHost("127.0.0.1") || r.hasHost("::1"))
}

// Catches reports whether t might match. A connection whose requests are not
// read might hold any.
func (r *Rule) Catches(t Target) bool {
	if !r.MayCatch(t) || t.Method == "" {
		return r.MayCatch(t)
	}
	method := strings.ToUpper(t.Method)
	likeGet := method == "HEAD" || method == WebSocket
	return (r.methods == nil || slices.Contains(r.methods, method) || likeGet && slices.Contains(r.methods, "GET")) &&
		(r.path == nil || r.path.possibly(t.Path))
}

// Example returns a connection that the rule may permit, if it names one host.
func (r *Rule) Example() (Target, bool) {
	t := Target{Host: r.host, Port: r.port}
	if r.port <= 0 {
		t.Port = 443
	}
	return t, r.host != "" && r.Names()
}
