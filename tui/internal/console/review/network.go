package review

import (
	"slices"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

// A reach is the body of a network request. It is approved as an exec is.
type reach struct{ launch }

func newReach(m *Model) reach {
	p, t := m.proposal, m.theme
	facts := words.Command(p, m.task)
	lead, title, offered := 1, "Network: leaves the sandbox", "Grant offered"
	if p.Network.Method != "" {
		lead++
	}
	if p.Network.Covers == store.ExtentRegistries {
		title, offered = "Network: package registries", "Grants"
	}
	var where, about []paragraph
	for _, fact := range facts[:lead] {
		where = append(where, paragraph{label: fact.Label, text: fact.Text, style: &t.Strong})
	}
	for _, fact := range facts[lead:] {
		about = append(about, paragraph{label: fact.Label, text: fact.Text})
	}
	about = append(about, paragraph{label: "Rule", text: line(p.Rule)})
	page := sections(where, labelled("Risks", m.risks(p.Risks)), about, labelled(offered, grantRules(m)))
	return reach{launch{command{newSheet(m, title, page)}}}
}

func (r reach) doubts() []paragraph {
	doubts := r.m.risks(r.m.proposal.Risks)
	const longURL = 200
	n := r.m.proposal.Network
	if len(n.Path)+len(n.Query) > longURL {
		doubts = append(doubts, r.m.warning("The URL is long enough to carry a secret out."))
	}
	if n.Covers == store.ExtentRegistries {
		doubts = slices.Concat(doubts, plain("From now on the task has these without asking:"), grantRules(r.m))
	}
	return doubts
}

func (r reach) status() []paragraph {
	if p := r.m.proposal; p.State == store.Pending {
		return r.m.risks(p.Risks[:min(named, len(p.Risks))])
	}
	return nil
}
