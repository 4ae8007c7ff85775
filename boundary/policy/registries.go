package policy

import "slices"

// WithRegistries returns p with the package registries under network.registries
// and those that were found, so that one question covers downloads from them all.
// One that p denies or allows whole is left out, and so is one that is no valid rule.
func (p *Policy) WithRegistries(found ...string) *Policy {
	q := *p
	q.registries = nil
	for _, l := range p.layers {
		q.registries = append(q.registries, l.network.registries...)
	}
	for _, rule := range found {
		valid, _ := parseDestinations("registries", []string{rule})
		q.registries = append(q.registries, valid...)
	}
	q.registries = slices.DeleteFunc(q.registries, func(d destinationRule) bool {
		to, one := d.Example()
		best, _ := p.judgeNetwork(to, true)
		worst, _ := p.judgeNetwork(to, false)
		return one && (best.verdict == Deny || worst.verdict == Allow)
	})
	return &q
}
