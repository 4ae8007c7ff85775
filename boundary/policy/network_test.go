package policy_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/policy"
)

func route(p *policy.Policy, to string) policy.Route { return p.Network(must(netrule.ParseTarget(to))) }

func TestNetworkVerdicts(t *testing.T) {
	expect(t, compile(`
network:
  allow: ["*.example.com", "GET api.example.org/repos/**", "git.example.org:22", "10.1.0.0/16:5432"]
  ask: [pay.example.com]
  deny: ["DELETE *", bad.example.com]
services: [6379]`),
		"allow network GET www.example.com/", "ask network GET example.com/", "ask network GET www.example.com:8080/",
		"ask network GET pay.example.com/", "deny network bad.example.com:22", "deny network BAD.example.com.",
		"deny network DELETE www.example.com/x", "allow network HEAD api.example.org/repos/a/b", "ask network POST api.example.org/repos/a",
		"ask network GET api.example.org/repos/../user", "deny network git.example.org:22")
	expect(t, compile(`{network: {allow: ["git.example.org:22", "10.1.0.0/16:5432"]}, services: [6379]}`),
		"allow network git.example.org:22", "allow network 10.1.2.3:5432", "deny network 10.1.2.3:22", "deny network 10.2.0.1:5432",
		"allow network host.agentgate.internal:6379", "ask network host.agentgate.internal:6380", "deny network 127.0.0.1:6379")
}

func TestPrivateAddressesNeedARuleThatNamesThem(t *testing.T) {
	p := compile(`network: {default: allow, allow: ["*:*", "*.internal:*", "192.168.1.5:443"], ask: ["*:81"], deny: ["203.0.113.0/24"]}`)
	for host := range strings.FieldsSeq("127.0.0.1 [::1] 0.0.0.0 [::] localhost a.localhost host.agentgate.internal 10.0.0.1 169.254.1.1 " +
		"[::ffff:10.0.0.1] [fe80::1] [fd00::1] [64:ff9b::a00:1] [2002:a00:1::] 100.64.0.1 224.0.0.1") {
		expect(t, p, "deny network "+host+":443", "deny network "+host+":81")
	}
	for address, want := range map[string]policy.Verdict{
		"192.168.1.5": policy.Allow, "192.168.1.6": policy.Deny, "::ffff:127.0.0.1": policy.Deny, "198.51.100.7": policy.Allow, "203.0.113.9": policy.Deny,
	} {
		equal(t, p.AddressOf(policy.Destination{Host: "example.com", Port: 443}, netip.MustParseAddr(address)).Verdict, want)
	}
	// The operator's loopback has several names, and a deny holds for them all.
	expect(t, must(policy.Compile(source(`network: {allow: ["127.0.0.1:22"]}`), under(`network: {deny: [host.agentgate.internal]}`))), "deny network 127.0.0.1:22")
}

func TestRequestsAreReadOnlyWhereARuleNeedsIt(t *testing.T) {
	p := compile(`network: {allow: [whole.example, "GET whole.example/x", "GET part.example", open.example], deny: ["open.example/admin", no.example, "POST no.example"]}`)
	for host, want := range map[string]bool{"whole.example": false, "part.example": true, "open.example": true, "no.example": false, "other.example": false} {
		if got := route(p, host).Read; got != want {
			t.Errorf("%s: read is %v", host, got)
		}
	}
	equal(t, compile("").ReadsRequests(), false)
	equal(t, compile(`roles: {a: {network: {deny: ["POST *"]}}}`).ReadsRequests(), true)
}

func TestAGrantAnswersItsQuestionAndNoOther(t *testing.T) {
	p := compile(`network: {allow: ["GET api.example/repos/**"], deny: ["DELETE *"]}`)
	for _, c := range [][3]string{
		{"GET new.example/x", "new.example:443", "GET new.example:80/x"},
		{"POST api.example/a*b", "POST api.example:443/a%2Ab", "POST api.example/axb"},
	} {
		grants := route(p, c[0]).Grants
		equal(t, strings.Join(grants, "; "), c[1])
		expect(t, must(p.WithNetworkGrants(grants)), "allow network "+c[0], "ask network "+c[2], "deny network DELETE new.example/x")
	}
	pinned := must(policy.Compile(source(""), under(`network: {default: ask}`)))
	equal(t, len(route(pinned, "new.example").Grants), 0)
	expect(t, must(pinned.WithNetworkGrants([]string{"new.example"})), "ask network new.example")
}

func TestRegistriesAreOfferedTogetherForDownloadsOnly(t *testing.T) {
	const first, named = "a.example.com:443", `network: {registries: ["GET a.example.com:443", "GET b.example.com:443"]}`
	equal(t, route(compile("").WithRegistries(), "GET "+first+"/lib").Registries, false)

	p := compile(named).WithRegistries()
	offer := route(p, "GET "+first+"/lib")
	if !offer.Registries || !slices.Equal(offer.Grants, []string{"GET " + first, "GET b.example.com:443"}) || !route(p, first).Read {
		t.Errorf("%+v", offer)
	}
	expect(t, must(p.WithNetworkGrants(offer.Grants)), "allow network GET "+first+"/other", "ask network PUT "+first+"/lib")
	equal(t, compile("extends: strict\n"+named).WithRegistries().ReadsRequests(), false)
}

func TestAnotherSandboxHasOnlyItsOwnNetwork(t *testing.T) {
	p := must(compile(`{network: {default: allow, deny: [no.example]}, services: [1]}`).WithNetwork([]string{"a.example", "no.example", "host.agentgate.internal:5432"}))
	expect(t, p, "allow network a.example", "deny network no.example", "deny network b.example", "deny network host.agentgate.internal:1")
	equal(t, fmt.Sprint(p.Services()), "[5432]")
}

func TestRegoSeesNetworkRequests(t *testing.T) {
	s := source(`{rego: r.rego, network: {default: allow}}`)
	s.Files = map[string]string{"r.rego": "package agentgate\ndeny contains \"no mail\" if input.request.port == 25\nask contains \"a write\" if input.request.method == \"PUT\"\n"}
	expect(t, must(policy.Compile(s, policy.Options{})), "deny network a.example:25", "allow network a.example", "ask network PUT a.example/x")
}

// networkStaysUnder is the network's part of [TestNoMixExceedsTheCeiling].
func networkStaysUnder(t *rapid.T, before, tightened *policy.Policy, top object, o policy.Options) {
	widest := `{extends: none, network: {default: allow, allow: ["10.0.0.0/8:*", "host.agentgate.internal:*"]}, services: [80, 5432]}`
	ceiling := must(policy.Compile(source(widest), policy.Options{Ceiling: under(string(must(json.Marshal(top)))).Ceiling, Role: o.Role, Phase: o.Phase}))
	alone := must(policy.Compile(source(widest), under(string(must(json.Marshal(top))))))
	granted := must(must(policy.Thaw(tightened.Freeze())).WithNetworkGrants(someDestinations(t)))
	for _, to := range []string{"a.example", "a.example:22", "GET a.example/x/1", "POST a.example/y", "b.example", "10.0.0.1", "host.agentgate.internal:80"} {
		got, ungranted := route(granted, to), route(tightened, to).Verdict
		switch most := route(ceiling, to).Verdict; {
		case most == policy.Deny && got.Verdict != most, route(alone, to).Verdict.Stricter(got.Verdict):
			t.Fatalf("%s: %s by %s, where the ceiling says %s", to, got.Verdict, got.Rule, most)
		case route(before, to).Verdict.Stricter(ungranted):
			t.Fatalf("%s: tightening loosened it", to)
		case got.Verdict != ungranted && (ungranted != policy.Ask || got.Verdict != policy.Allow):
			t.Fatalf("%s: a grant turned %s into %s", to, ungranted, got.Verdict)
		}
	}
	// A connection that passes unread must not carry what a rule would hold back.
	if whole := route(granted, "a.example"); whole.Verdict == policy.Allow {
		for _, to := range []string{"GET a.example/x/1", "POST a.example/y"} {
			if r := route(granted, to); r.Verdict != policy.Allow {
				t.Fatalf("%s is %s, and passes unread by %s", to, r.Verdict, whole.Rule)
			}
		}
	}
	if r := route(granted, "host.agentgate.internal:80"); strings.HasPrefix(r.Rule, "services:") && !slices.Contains(granted.Services(), 80) {
		t.Fatalf("%s allows a service that is bounded away", r.Rule)
	}
	for _, port := range granted.Services() {
		if !slices.Contains(ceiling.Services(), port) {
			t.Fatalf("the service %d is past the ceiling", port)
		}
	}
}

func TestLintNamesAHostThatCannotBeReached(t *testing.T) {
	p := must(policy.Compile(source(`network: {allow: [a.example, b.example]}`), under(`network: {deny: [a.example]}`)))
	equal(t, len(p.Lint()), 1)
	equal(t, strings.HasPrefix(p.Lint()[0].Message, "a.example:443 is not reached"), true)
}

func TestTheCeilingBoundsServicesAndPrivateAddresses(t *testing.T) {
	p := must(policy.Compile(source(`{network: {default: deny}, services: [80, 81]}`), under(`services: [81]`)))
	expect(t, p, "deny network host.agentgate.internal:80", "allow network host.agentgate.internal:81")
	for ceiling, want := range map[string]policy.Verdict{`[a.example]`: policy.Deny, `[a.example, 10.0.0.1]`: policy.Allow} {
		p = must(policy.Compile(source(`network: {allow: [a.example, 10.0.0.0/8]}`), under(`network: {default: deny, allow: `+ceiling+`}`)))
		equal(t, p.AddressOf(policy.Destination{Host: "example.com", Port: 443}, netip.MustParseAddr("10.0.0.1")).Verdict, want)
	}
}
