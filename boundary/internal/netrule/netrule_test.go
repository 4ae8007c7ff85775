package netrule_test

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"agentgate/boundary/internal/netrule"
)

func TestRules(t *testing.T) {
	for _, c := range []struct {
		rule, to         string
		permits, catches bool
	}{
		{"example.com", "EXAMPLE.com.:443", true, true},
		{"example.com", "example.com:22", false, true},
		{"example.com:*", "example.com:22", true, true},
		{"example.com", "badexample.com", false, false},
		{"*.example.com", "a.b.example.com", true, true},
		{"*.example.com", "example.com", false, false},
		{"[2001:db8::1]:22", "[2001:DB8:0::1]:22", true, true},
		{"2001:db8::/32", "[2001:db8::1]", true, true},
		{"192.0.2.0/24:22", "[::ffff:192.0.2.1]:22", true, true},
		{"192.0.2.0/24", "[64:ff9b::192.0.2.1]", false, true},
		{"GET example.com", "example.com", false, true},
		{"GET example.com", "WEBSOCKET example.com/", false, true},
		{"GET,PUT example.com", "PUT example.com/", true, true},
		{"example.com/a/**", "GET example.com/a", true, true},
		{"example.com/a/**", "GET example.com/ab", false, false},
		{"example.com/a/*", "GET example.com/a/b/c", false, false},
		{"example.com/**/*.tgz", "GET example.com/@s%2fp/-/p.tgz", true, true},
		{"example.com/a/**", "GET example.com/%61/b", true, true},
		{"example.com/a/**", "GET example.com/A/b", false, true},
		{"example.com/a/b", "GET example.com//a/./b/", false, true},
		{"example.com/a/b", "GET example.com/a;x=1/b.", false, true},
		{"example.com/a/b", "GET example.com/a%252Fb", false, true},
		{"example.com/Api/*.json", "GET example.com/api//X.JSON", false, true},
		{"example.com/a/**", "GET example.com/a/../b", false, true},
		{"example.com/a/**", "GET example.com/a/%2e%2e%2fb", false, true},
		{"example.com/a/**", "GET example.com/a/..;/b", false, true},
		{"example.com/a/**", "GET example.com/a/..%5cb", false, true},
		{"example.com/a/**", "GET example.com/a/x%3f/../../b", false, true},
		{"example.com/a/**", "GET example.com/a/main..next", true, true},
	} {
		rule, err := netrule.Parse(c.rule)
		to, toErr := netrule.ParseTarget(c.to)
		if err != nil || toErr != nil || rule.Permits(to) != c.permits || rule.Catches(to) != c.catches {
			t.Errorf("%s on %s: permits %v, catches %v (%v, %v)", c.rule, c.to, rule.Permits(to), rule.Catches(to), err, toErr)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "get example.com", "GET POST example.com", "https://example.com", "exa*.com", "example.com:0", "example.com:http",
		"example.com/a?b", "example.com/../a", "10.0.0.0/33", "*.10.0.0.1", "user@example.com", "bücher.example",
	} {
		if _, err := netrule.Parse(text); err == nil {
			t.Errorf("the rule %q is accepted", text)
		}
	}
	for _, host := range []string{"2130706433", "0x7f.1", "127.1", "0177.0.0.1", "127.0.0.1.", "fe80::1%eth0", "a..b", "a b", "\u212a.example", strings.Repeat("a.", 200)} {
		if name, err := netrule.Canonical(host); err == nil {
			t.Errorf("the host %q is accepted as %q", host, name)
		}
	}
}

// FuzzRule holds a rule against what an ordinary server makes of a path.
func FuzzRule(f *testing.F) {
	f.Add("GET a.example/a/**", "/a/b")
	f.Add("*:*/**/x*y", "/a/%2e%2e/b")
	f.Add("10.0.0.0/8:22", "//a/")
	below, _ := netrule.Parse("a.example/a/**")
	f.Fuzz(func(t *testing.T, text, sent string) {
		to := netrule.Target{Host: "a.example", Port: 443, Method: "GET", Path: "/" + strings.TrimPrefix(sent, "/")}
		if rule, err := netrule.Parse(text); err == nil && rule.Permits(to) && !rule.Catches(to) {
			t.Errorf("%q permits %q and does not catch it", text, to.Path)
		}
		if plain, err := url.PathUnescape(to.Path); err == nil {
			if inside := strings.HasPrefix(path.Clean(plain)+"/", "/a/"); inside && !below.Catches(to) || !inside && below.Permits(to) {
				t.Errorf("%q is served as %q", to.Path, path.Clean(plain))
			}
		}
	})
}
