package anomaly

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reached observes a connection to a host, named without its port.
func (d *Detector) Reached(host string) {
	if host = hostName(host); d.hosts.add(host) {
		d.hosts.fresh = append(d.hosts.fresh, novelty{host, host})
	}
}

// Sent observes that so many more bytes have left for a host.
func (d *Detector) Sent(host string, bytes int64) {
	const mostHosts = 256
	o := &d.outbound
	if o.byHost == nil {
		o.byHost = map[string]int64{}
	}
	if host = hostName(host); len(o.byHost) >= mostHosts && o.byHost[host] == 0 {
		host = "other hosts"
	}
	o.byHost[host] += bytes
	o.total += bytes
}

func hostName(host string) string { return brief(strings.ToLower(strings.TrimSuffix(host, "."))) }

type newHosts struct{ *novelties }

func (h newHosts) judge(u Usual) (string, []string) {
	evidence := h.unknown(u.hosts, u.tasks)
	return firstSeen("reached", "host", len(evidence), u.tasks), some(evidence, len(evidence))
}

type outbound struct {
	byHost map[string]int64
	// A total up to cleared has been judged already.
	total, cleared int64
}

func (o *outbound) suspects() bool {
	const least = 8 << 20
	return o.total >= least && o.total > o.cleared
}

func (o *outbound) judge(u Usual) (string, []string) {
	if u.tasks < settled || !u.sent.exceededBy(o.total) {
		o.cleared = max(o.total, 2*u.sent.usual)
		return "", nil
	}
	o.cleared = 2 * o.total
	var evidence []string
	for _, host := range slices.SortedFunc(maps.Keys(o.byHost), func(a, b string) int {
		return cmp.Or(cmp.Compare(o.byHost[b], o.byHost[a]), cmp.Compare(a, b))
	}) {
		evidence = append(evidence, fmt.Sprintf("%s to %s", size(o.byHost[host]), host))
	}
	return fmt.Sprintf("it has sent %s, where up to %s is usual", size(o.total), size(u.sent.usual)), some(evidence, len(evidence))
}
