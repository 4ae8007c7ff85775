package policy

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"agentgate/boundary/internal/netrule"
	"agentgate/boundary/internal/rego"
)

// OperatorHost is the name of the operator's loopback.
const OperatorHost = netrule.Operator

const privateRule = "network: a private, loopback or link-local address needs a rule that names it (built in)"

// A Destination is a host and port and, if it can be read, an HTTP request's
// method and path.
type Destination = netrule.Target

// A Route is the ruling on a destination.
type Route struct {
	Verdict Verdict
	Rule    string
	// Read says of a connection that its requests would get different verdicts.
	// Verdict is then the one for a connection that cannot be read.
	Read bool

	// Question is what an ask is about: the connection, or this one request.
	Question Destination
	// Registries says that it is about downloads from all the project's registries.
	Registries bool
	// Grants are the rules that would allow it next time, or nil if none would.
	Grants []string
}

// Network judges a destination. What a name resolves to is for [Policy.AddressOf].
func (p *Policy) Network(to Destination) Route {
	f, pinned := p.judgeNetwork(to, false)
	r := Route{Verdict: f.verdict, Rule: f.rule, Question: to}
	byRego := false
	if p.HasRego() {
		ctx, cancel := context.WithTimeout(context.Background(), regoTime)
		defer cancel()
		in := rego.Input{Kind: "network", Host: to.Host, Port: to.Port, Method: to.Method, Path: to.Path}
		pinned = p.consult(ctx, in, &r.Verdict, &r.Rule) || pinned
		byRego = r.Rule != f.rule
	}
	if rule := p.networkGrants.permit(to, false); r.Verdict == Ask && !pinned && rule != "" {
		r.Verdict, r.Rule = Allow, rule
	}
	if to.Method == "" && r.Verdict != Allow && (!byRego || r.Verdict == Ask) {
		best, stillPinned := p.judgeNetwork(to, true)
		r.Read = f.verdict.Stricter(best.verdict) ||
			best.verdict == Ask && !stillPinned && !byRego && (p.networkGrants.permit(to, true) != "" || p.registries.permit(to, true) != "")
	}
	if p.spare(to, &r); r.Verdict == Ask {
		p.frame(&r, byRego, pinned)
	}
	return r
}

// frame makes an ask as wide as the policy leaves it: a host is one question,
// unless a rule tells its requests apart.
func (p *Policy) frame(r *Route, byRego, pinned bool) {
	to := r.Question
	if !pinned && !byRego && p.registries.permit(to, false) != "" {
		r.Registries, r.Grants = true, p.registries.texts()
		return
	}
	apart := func(l destinationList) bool {
		return slices.ContainsFunc(l, func(d destinationRule) bool { return d.Detailed() && d.MayCatch(to) })
	}
	switch {
	case to.Method == "", !pinned && !byRego && apart(p.registries):
	case slices.ContainsFunc(p.layers, func(l layer) bool { return apart(l.network.allow) || apart(l.network.ask) }):
	case byRego && p.Network(to.Connection()).Rule != r.Rule:
	default:
		r.Question = to.Connection()
	}
	if rule, err := netrule.Parse(r.Question.String()); !pinned && err == nil && rule.Permits(to) {
		r.Grants = []string{rule.Text}
	}
}

// judgeNetwork gives the strictest verdict of the layers' YAML rules, and
// whether it is the ceiling's too. With hopeful, it is the verdict on the
// request to that host and port which fares best.
func (p *Policy) judgeNetwork(to Destination, hopeful bool) (f finding, pinned bool) {
	if f, ok := p.judgeModel(to, hopeful); ok {
		return f, f.verdict != Allow
	}
	own := p.layers[0].network
	if own.fallback == "" {
		own.fallback, own.fallbackAt.rule = Ask, "network.default: ask (default)"
	}
	if !p.boundsPermitService(to) {
		own.services = nil
	}
	if netrule.Private(to.Host) {
		own = own.forPrivate(to.Host)
	}
	f = own.judge(to, hopeful)
	for _, l := range p.layers[1:] {
		bound := l.network.judge(to, hopeful)
		if bound.verdict.Stricter(f.verdict) {
			f = bound
		}
		pinned = pinned || l.ceiling && bound.verdict != Allow
	}
	return f, pinned
}

// forPrivate keeps the rules that name their hosts. The operator's loopback has
// a name that says what it is, so a policy that asks may ask about that.
func (r networkRules) forPrivate(host string) networkRules {
	r.allow, r.private = r.allow.naming(), true
	if host != OperatorHost || r.fallback != Ask {
		r.fallback, r.fallbackAt.rule = Deny, privateRule
	}
	return r
}

// address judges an address that a permitted name resolved to. It is denied if
// a deny rule has it, or if it is private and no allow rule names it: one of
// the project, and one of each other layer that does not allow by default.
func (p *Policy) address(ip netip.Addr, port int) Ruling {
	to := Destination{Host: ip.WithZone("").Unmap().String(), Port: port}
	for i, l := range p.layers {
		if rule := l.network.deny.naming().catch(to, false); rule != "" {
			return Ruling{Verdict: Deny, Rule: rule}
		}
		if mustName := i == 0 || l.network.fallback.Stricter(Allow); mustName && netrule.Private(to.Host) && l.network.allow.naming().permit(to, false) == "" {
			return Ruling{Verdict: Deny, Rule: privateRule}
		}
	}
	return Ruling{Verdict: Allow}
}

// Services returns the ports of the operator's loopback that appear inside.
func (p *Policy) Services() (ports []int) {
	for _, service := range p.layers[0].network.services {
		to := Destination{Host: OperatorHost, Port: service.OperatorPort()}
		f, _ := p.judgeNetwork(to, false)
		if f.verdict != Deny && !slices.Contains(ports, to.Port) && p.boundsPermitService(to) {
			ports = append(ports, to.Port)
		}
	}
	return ports
}

func (p *Policy) boundsPermitService(to Destination) bool {
	return !slices.ContainsFunc(p.layers[1:], func(l layer) bool {
		return l.network.services != nil && l.network.services.permit(to, false) == ""
	})
}

// Online reports whether any destination but a service could be reached.
func (p *Policy) Online() bool {
	return !slices.ContainsFunc(p.layers, func(l layer) bool {
		return l.network.fallback == Deny && len(l.network.allow)+len(l.network.ask) == 0
	})
}

// ReadsRequests reports whether some rule may need TLS opened, now or after
// the task is tightened.
func (p *Policy) ReadsRequests() bool {
	layers := slices.Clone(p.layers)
	for _, named := range []map[string][]layer{p.project.roles, p.project.phases, p.ceiling.roles, p.ceiling.phases} {
		for _, more := range named {
			layers = append(layers, more...)
		}
	}
	return p.agent.model.detailed() || p.agent.refuse.detailed() || p.registries.detailed() || p.networkGrants.detailed() || slices.ContainsFunc(layers, func(l layer) bool {
		return l.network.allow.detailed() || l.network.ask.detailed() || l.network.deny.detailed()
	})
}

// WithNetworkGrants is [Policy.WithGrants] for the rules of [Route.Grants].
func (p *Policy) WithNetworkGrants(rules []string) (_ *Policy, err error) {
	q := *p
	q.networkGrants, err = parseDestinations("grant", rules)
	return &q, err
}

// WithNetwork returns the policy for a sandbox that works for a task, such as an
// action's: it allows these destinations and no others. The project's deny
// rules and all other layers still bind. A port of the operator's loopback among
// them is a service too. [Policy.Freeze] does not keep them.
func (p *Policy) WithNetwork(allow []string) (*Policy, error) {
	list, err := parseDestinations("network", allow)
	if err != nil {
		return nil, err
	}
	q := *p
	q.layers, q.networkGrants, q.registries, q.agent = slices.Clone(p.layers), nil, nil, needs{}
	q.layers[0].network = networkRules{
		fallback: Deny, fallbackAt: origin{rule: "this sandbox has only the network that its own entry in the policy lists"},
		allow: list, deny: p.layers[0].network.deny,
		services: slices.DeleteFunc(slices.Clone(list), func(d destinationRule) bool { return d.OperatorPort() == 0 }),
	}
	return &q, nil
}

func (p *Policy) explainNetwork(subject string) (Ruling, error) {
	to, err := netrule.ParseTarget(subject)
	if err != nil {
		return Ruling{}, &Error{Message: fmt.Sprintf("%q is not a destination: %v", subject, err), Hint: `write example.com, example.com:22 or "POST https://example.com/path"`}
	}
	r := p.Network(to)
	if r.Read {
		r.Rule += "; some requests there fare better, so give a method and a path"
	}
	return Ruling{Verdict: r.Verdict, Rule: r.Rule}, nil
}

func (p *Policy) summariseNetwork(add func(string, ...string)) {
	fallback := cmp.Or(p.layers[0].network.fallback, Ask)
	var ask, deny, ports []string
	for _, l := range p.layers {
		if l.network.fallback.Stricter(fallback) {
			fallback = l.network.fallback
		}
		ask, deny = append(ask, l.network.ask.texts()...), append(deny, l.network.deny.texts()...)
	}
	add("network", string(fallback)+" by default")
	add("network, allow", p.layers[0].network.allow.texts()...)
	for _, l := range p.layers[1:] {
		if l.network.fallback.Stricter(Allow) {
			add("network, allow only within", orNothing(l.network.allow.texts())...)
		}
	}
	add("network, ask", ask...)
	add("network, deny", deny...)
	for _, port := range p.Services() {
		ports = append(ports, fmt.Sprint(port))
	}
	add("services", ports...)
}

func orNothing(items []string) []string {
	if len(items) == 0 {
		return []string{"nothing"}
	}
	return items
}
