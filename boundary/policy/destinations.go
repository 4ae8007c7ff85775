package policy

import (
	"cmp"
	"fmt"
	"slices"

	"agentgate/boundary/internal/netrule"
)

// ProxyPort is where a sandbox's proxy listens, so no service can have it.
const ProxyPort = 61080

const destinationHint = `write a host, such as example.com, "*.example.com:8443", 10.0.0.0/8 or "GET,POST example.com/api/**"`

// networkRules are one layer's network and services keys.
type networkRules struct {
	// fallback is the verdict of the default key, and empty if it is unset.
	fallback   Verdict
	fallbackAt origin
	// Each list is nil if it is unset.
	allow, ask, deny, services, registries destinationList
	// private lets only an ask rule that names a host loosen the fallback.
	private bool
}

type destinationList []destinationRule

type destinationRule struct {
	netrule.Rule
	origin
}

func (d *decoder) networkRules(v value, r *networkRules) {
	d.fields(v, fields{
		"default":    func(v value) { r.fallback, r.fallbackAt = oneOf(d, v, Allow, Ask, Deny), d.origin(v, v.Text) },
		"allow":      func(v value) { r.allow = d.destinationList(v) },
		"ask":        func(v value) { r.ask = d.destinationList(v) },
		"deny":       func(v value) { r.deny = d.destinationList(v) },
		"registries": func(v value) { r.registries = d.destinationList(v) },
	})
}

func (d *decoder) destinationList(v value) destinationList {
	l := destinationList{}
	d.items(v, func(v value) {
		rule, err := netrule.Parse(d.pattern(v))
		if err != nil {
			d.fail(v, destinationHint, "%q is not a valid rule: %v", v.Text, err)
			return
		}
		l = append(l, destinationRule{rule, d.origin(v, v.Text)})
	})
	return l
}

// destinations reads a list of rules for [Policy.WithNetwork].
func (d *decoder) destinations(v value) []string { return d.destinationList(v).texts() }

func (d *decoder) services(v value) destinationList {
	l := destinationList{}
	d.items(v, func(v value) {
		port, err := netrule.ParsePort(d.text(v))
		if err != nil {
			d.fail(v, "write ports of your loopback, such as [5432, 6379]", "%s: %v", v.path, err)
		} else if port == ProxyPort {
			d.fail(v, "serve it on another port", "%s: the sandbox's proxy has port %d", v.path, port)
		}
		rule, _ := netrule.Parse(Destination{Host: OperatorHost, Port: port}.String()) // a valid port makes a valid rule
		l = append(l, destinationRule{rule, d.origin(v, v.Text)})
	})
	return l
}

func parseDestinations(label string, rules []string) (l destinationList, err error) {
	for _, text := range rules {
		rule, err := netrule.Parse(text)
		if err != nil {
			return nil, &Error{Message: fmt.Sprintf("%q is not a valid rule: %v", text, err), Hint: destinationHint}
		}
		l = append(l, destinationRule{rule, origin{rule: label + ": " + text}})
	}
	return l, nil
}

// inherit keeps the preset's deny rules, and its other keys where r has none.
func (r *networkRules) inherit(preset networkRules) {
	if r.fallback == "" {
		r.fallback, r.fallbackAt = preset.fallback, preset.fallbackAt
	}
	if r.allow == nil {
		r.allow = preset.allow
	}
	if r.ask == nil {
		r.ask = preset.ask
	}
	r.deny = slices.Concat(r.deny, preset.deny)
}

// judge gives the verdict of the strictest rule that matches, or else the default's.
func (r *networkRules) judge(to Destination, hopeful bool) finding {
	if rule := r.deny.catch(to, hopeful); rule != "" {
		return finding{verdict: Deny, rule: rule}
	}
	f := finding{verdict: cmp.Or(r.fallback, Allow), rule: r.fallbackAt.rule}
	asks := r.ask
	if r.private {
		asks = asks.naming()
	}
	if rule := cmp.Or(r.services.permit(to, hopeful), r.allow.permit(to, hopeful)); rule != "" {
		f = finding{verdict: Allow, rule: rule}
	} else if rule := asks.permit(to, hopeful); rule != "" && f.verdict != Allow {
		return finding{verdict: Ask, rule: rule}
	}
	if rule := r.ask.catch(to, hopeful); rule != "" && f.verdict != Deny {
		return finding{verdict: Ask, rule: rule}
	}
	return f
}

// permit returns the first rule that surely matches or, with hopeful, that some request would.
func (l destinationList) permit(to Destination, hopeful bool) string {
	for i := range l {
		if l[i].Permits(to) || hopeful && l[i].MayPermit(to) {
			return l[i].rule
		}
	}
	return ""
}

// catch returns the first rule that might match or, with hopeful, that no request would escape.
func (l destinationList) catch(to Destination, hopeful bool) string {
	for i := range l {
		if l[i].Catches(to) && (!hopeful || !l[i].Detailed()) {
			return l[i].rule
		}
	}
	return ""
}

func (l destinationList) naming() destinationList {
	return slices.DeleteFunc(slices.Clone(l), func(d destinationRule) bool { return !d.Names() })
}

func (l destinationList) detailed() bool {
	return slices.ContainsFunc(l, func(d destinationRule) bool { return d.Detailed() })
}

func (l destinationList) texts() (texts []string) {
	for _, d := range l {
		texts = append(texts, d.Text)
	}
	return texts
}
