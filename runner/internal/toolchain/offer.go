package toolchain

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"agentgate/boundary/policy"
)

// mostRegistries keeps the offer short enough to be read.
const mostRegistries = 12

// offer adds the rule for downloads from a server.
func (f *finder) offer(u *url.URL) {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	rule := "GET,HEAD " + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
	if len(f.registries) < mostRegistries && !slices.Contains(f.registries, rule) && !strings.Contains(rule, "*") {
		f.registries = append(f.registries, rule)
	}
}

func listed(addresses string) []string {
	return strings.FieldsFunc(addresses, func(r rune) bool { return strings.ContainsRune(",| ", r) })
}

func (f *finder) offerEach(addresses string) {
	for _, text := range listed(addresses) {
		if u := webAddress(text); u != nil {
			f.offer(u)
		}
	}
}

// offerPublic is for an address that the operator did not write, which must not
// slip a machine of theirs into a grant that reads as harmless.
func (f *finder) offerPublic(address string) {
	u := webAddress(address)
	if u == nil {
		return
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	ending := host[strings.LastIndex(host, ".")+1:]
	numeric := strings.Contains(host, ":") || ending == "" || ending[0] < 'a'
	if !numeric && ending != host && !slices.Contains([]string{"internal", "localhost", "local"}, ending) {
		f.offer(u)
	}
}

// offerLocked offers the servers that follow a mark in the project's files of one name.
func (f *finder) offerLocked(name string, marks ...string) {
	text := f.lockfiles(name)
	seen := map[string]bool{}
	for _, mark := range marks {
		for _, rest, found := strings.Cut(text, mark+"http"); found; _, rest, found = strings.Cut(rest, mark+"http") {
			scheme, after, _ := strings.Cut(rest[:min(len(rest), 300)], "://")
			if end := strings.IndexAny(after, "/\"' \r\n"); end > 0 && !seen[scheme+after[:end]] {
				seen[scheme+after[:end]] = true
				f.offerPublic("http" + scheme + "://" + after[:end])
			}
		}
	}
}

// passMirrors gives the task one of the operator's settings, and offers the
// servers in it. A setting that may hold a secret stays outside, whole.
func (f *finder) passMirrors(variable, value string) {
	var servers []*url.URL
	var inside strings.Builder
	for _, text := range listed(value) {
		separator, after, _ := strings.Cut(value, text)
		value = after
		switch u := webAddress(text); {
		case u == nil && text != "direct" && text != "off":
			return
		case u != nil && mayHoldSecret(u):
			f.notices = append(f.notices, "your setting for "+variable+" may hold a secret, so it is not passed on; "+
				"set it under env in the policy, with the secret under credentials")
			return
		case u != nil:
			if ip, _ := netip.ParseAddr(u.Hostname()); ip.IsLoopback() || u.Hostname() == "localhost" {
				u.Host = strings.TrimSuffix(policy.OperatorHost+":"+u.Port(), ":")
			}
			servers, text = append(servers, u), u.String()
		}
		inside.WriteString(separator + text)
	}
	for _, u := range servers {
		f.offer(u)
	}
	if inside.Len() > 0 {
		f.vars[variable] = inside.String()
	}
}

// mayHoldSecret also knows of services that put a token in the path.
func mayHoldSecret(u *url.URL) bool {
	tokenLike := func(part string) bool {
		return len(part) >= 16 && (strings.ToLower(part) != part || strings.ContainsAny(part, "0123456789"))
	}
	return u.User != nil || u.RawQuery != "" || slices.ContainsFunc(strings.Split(u.Path, "/"), tokenLike)
}
