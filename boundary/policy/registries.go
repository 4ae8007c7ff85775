package policy

import "slices"

// WithRegistries returns p with the package registries under network.registries,
// so that one question covers downloads from them all. One that p denies or
// allows whole is left out.
func (p *Policy) WithRegistries() *Policy {
	q := *p
	q.registries = nil
	for _, l := range p.layers {
		q.registries = append(q.registries, l.network.registries...)
	}
	q.registries = slices.DeleteFunc(q.registries, func(d destinationRule) bool {
		to, one := d.Example()
		best, _ := p.judgeNetwork(to, true)
		worst, _ := p.judgeNetwork(to, false)
		return one && (best.verdict == Deny || worst.verdict == Allow)
	})
	return &q
}
