package anomaly

// novelties holds the names that a task has used, with how it first used each.
type novelties struct {
	seen  map[string]bool
	fresh []novelty
}

type novelty struct{ name, evidence string }

// add notes a name, and reports whether the task had not used it. Past a bound
// it is not remembered, so it is reported each time rather than never.
func (n *novelties) add(name string) bool {
	const most = 4096
	if n.seen[name] {
		return false
	}
	if n.seen == nil {
		n.seen = map[string]bool{}
	}
	if len(n.seen) < most {
		n.seen[name] = true
	}
	return len(n.fresh) < most
}

func (n *novelties) suspects() bool { return len(n.fresh) > 0 }

// unknown forgets the fresh names, and returns the evidence for those that so
// many tasks have not used. Too few tasks make nothing unknown.
func (n *novelties) unknown(known map[string]bool, tasks int) (evidence []string) {
	for _, fresh := range n.fresh {
		if tasks >= settled && !known[fresh.name] {
			evidence = append(evidence, fresh.evidence)
		}
	}
	n.fresh = nil
	return evidence
}
