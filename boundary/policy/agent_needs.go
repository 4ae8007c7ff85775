package policy

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"agentgate/boundary/credential"
	"agentgate/boundary/internal/match"
	"agentgate/boundary/internal/netrule"
)

// A Base is the base URL of a model API, as a sandbox reaches it.
type Base struct {
	// URL has no last slash.
	URL string
	to  Destination
}

// ParseBase reads a base URL. One on the operator's loopback comes to name [OperatorHost].
func ParseBase(text string) (Base, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return Base{}, errors.New("it must start with https:// or http://, and a host")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "" || strings.ContainsAny(u.EscapedPath(), "*[]%;"):
		return Base{}, errors.New("it may hold only a host, a port and a plain path")
	}
	to, err := netrule.At(u.Host, map[string]int{"http": 80, "https": 443}[u.Scheme])
	if err != nil {
		return Base{}, err
	}
	if ip, err := netip.ParseAddr(to.Host); to.Host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
		to.Host = OperatorHost
		u.Host = to.Address()
	}
	to.Path = u.EscapedPath()
	return Base{u.String(), to}, nil
}

// Holds reports whether a destination is the API's host and port.
func (b Base) Holds(to Destination) bool { return b.to.Host == to.Host && b.to.Port == to.Port }

// Host returns the API's.
func (b Base) Host() string { return b.to.Host }

// Credential returns the one that adds a key to each request below the base.
func (b Base) Credential(name string, from credential.Source, m Model) (credential.Spec, error) {
	to, err := credential.ParseDestination(strings.TrimPrefix(b.URL, "https://") + "/**")
	return credential.Spec{Name: name, From: from, Sealed: true, Send: &credential.Send{To: []credential.Destination{to}, Header: m.Header, Value: m.Value}}, err
}

// Needs are what an agent cannot work without. No project's policy, role or
// phase takes them away, and the ceiling can.
type Needs struct {
	// Agent is the profile's name.
	Agent string
	// Model is zero if the agent has none, and Key if that needs none.
	Model Base
	Key   credential.Spec
	// Program holds exec rules for the agent itself, and the others are those of its profile.
	Program, Helpers, Runs []string
	// Refuse are its profile's network rules.
	Refuse []string
}

// needs are compiled [Needs].
type needs struct {
	Needs
	model, refuse          destinationList
	program, helpers, runs match.Set
	// calls is set if the agent's own process makes the exec that is judged.
	calls bool
}

// WithAgent returns p for an agent's own sandbox. It fails if the ceiling denies
// the agent its model or its key. [Policy.Freeze] does not keep the needs.
func (p *Policy) WithAgent(n Needs) (_ *Policy, err error) {
	q := *p
	q.agent = needs{Needs: n}
	for set, texts := range map[*match.Set][]string{&q.agent.program: n.Program, &q.agent.helpers: n.Helpers, &q.agent.runs: n.Runs} {
		for _, text := range texts {
			rule, err := match.Parse(text)
			if err != nil {
				return nil, &Error{Message: fmt.Sprintf("%q is not a valid rule: %v", text, err), Hint: "mend the agent's profile"}
			}
			set.Add(rule)
		}
	}
	if q.agent.refuse, err = parseDestinations("refuse", n.Refuse); err != nil {
		return nil, err
	}
	if n.Model.URL == "" {
		return &q, nil
	}
	rule := n.Model.to.Address()
	if n.Model.to.Path != "" {
		rule += n.Model.to.Path + "/**"
	}
	if q.agent.model, err = parseDestinations("the model API of "+n.Agent, []string{rule}); err != nil {
		return nil, err
	}
	if f, _ := q.judgeNetwork(n.Model.to.Connection(), true); f.verdict == Deny {
		return nil, &Error{
			Message: fmt.Sprintf("the ceiling keeps %s from its model at %s, by the rule %s", n.Agent, n.Model.URL, f.rule),
			Hint:    fmt.Sprintf("allow %q under network in %s", n.Model.to.Address(), p.recipe.Ceiling.Name),
		}
	}
	if n.Key.From != nil && !q.HoldsKey(n.Key.Name) {
		return nil, &Error{
			Message: fmt.Sprintf("the ceiling does not permit the credential %s, which is the key of %s", n.Key.Name, n.Agent),
			Hint:    fmt.Sprintf(`add %s: "*" under credentials in %s`, n.Key.Name, p.recipe.Ceiling.Name),
		}
	}
	return &q, nil
}

// HoldsKey reports whether name is that of the agent's key, and the ceiling permits it.
func (p *Policy) HoldsKey(name string) bool {
	key := p.agent.Key
	return key.From != nil && key.Name == name && !slices.ContainsFunc(p.layers, func(l layer) bool {
		bound, listed := specNamed(l.credentials, name)
		return l.ceiling && l.credentials != nil &&
			(!listed || bound.From != nil && (!reflect.DeepEqual(key.From, bound.From) || !key.Send.Within(bound.Send)))
	})
}

// judgeModel is [Policy.judgeNetwork] for the agent's model API, if to is that.
func (p *Policy) judgeModel(to Destination, hopeful bool) (f finding, ok bool) {
	f = finding{verdict: Allow, rule: p.agent.model.permit(to, hopeful)}
	if f.rule == "" {
		return f, false
	}
	for _, l := range p.layers {
		if bound := l.network.judge(to, hopeful); l.ceiling && bound.verdict.Stricter(f.verdict) {
			f = bound
		}
	}
	return f, true
}

// Refuses reports whether the agent's profile turns a request down. That is no
// denial of the task's: it did not choose to ask.
func (p *Policy) Refuses(to Destination) bool { return p.agent.refuse.permit(to, false) != "" }

// spare denies what the profile refuses, and has a connection read that may carry such a request.
func (p *Policy) spare(to Destination, r *Route) {
	if rule := p.agent.refuse.permit(to, false); rule != "" {
		*r = Route{Verdict: Deny, Rule: rule + " (agent " + p.agent.Agent + ")", Question: to}
	} else if to.Method == "" && r.Verdict != Allow && p.agent.refuse.permit(to, true) != "" {
		r.Read = true
	}
}

// AddressOf judges an address that a destination's name resolved to. The
// operator named the agent's model API, so only the ceiling judges where that is.
func (p *Policy) AddressOf(to Destination, ip netip.Addr) Ruling {
	if !p.agent.Model.Holds(to) {
		return p.address(ip, to.Port)
	}
	named, _ := parseDestinations("", []string{Destination{Host: ip.WithZone("").Unmap().String(), Port: to.Port}.Address()}) // an address is a valid rule
	q := *p
	q.layers = append([]layer{{network: networkRules{allow: named}}}, slices.DeleteFunc(slices.Clone(p.layers), func(l layer) bool { return !l.ceiling })...)
	return q.address(ip, to.Port)
}

func (p *Policy) summariseAgent(add func(string, ...string)) {
	if n := p.agent; n.Agent != "" {
		add("agent", n.Agent+", with its model at "+cmp.Or(n.Model.URL, "no address"))
	}
	if key := p.agent.Key; p.HoldsKey(key.Name) {
		add("credential", key.String())
	}
}

// SourceOf returns the source of the project's credential that fills a variable
// whole, or nil. No role or phase takes it away, as it is asked for an agent's key.
func (p *Policy) SourceOf(variable string) credential.Source {
	q := *p
	q.layers = append(p.layers[:1:1], slices.DeleteFunc(slices.Clone(p.layers), func(l layer) bool { return !l.ceiling })...)
	for _, spec := range q.Credentials() {
		if spec.Env[variable] == "{}" && spec.Send != nil {
			return spec.From
		}
	}
	return nil
}
