package review

import (
	"slices"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/words"
)

// A toolRequest is the body of a call to a tool, or of a server's new and changed
// tools. It is approved, and remembered, as an exec is.
type toolRequest struct{ launch }

func newToolRequest(m *Model) toolRequest {
	p, t := m.proposal, m.theme
	title := "Tool call"
	if p.Tool.Call == nil {
		title = "Tools: new or changed"
	}
	askedFor, surrounding := words.Tool(p.Tool)
	var asked, about []paragraph
	for _, fact := range askedFor {
		shown := paragraph{label: fact.Label, text: fact.Text}
		switch {
		case fact.Label != "" && fact.Label != "Arguments":
			shown.style = &t.Strong
		case p.Tool.Call != nil:
		case strings.HasPrefix(fact.Text, "+"):
			shown.mark, shown.text, shown.style = "+", fact.Text[2:], &t.Good
		case strings.HasPrefix(fact.Text, "-"):
			shown.mark, shown.text, shown.style = "-", fact.Text[2:], &t.Bad
		default:
			shown.mark, shown.text = " ", fact.Text[2:]
		}
		asked = append(asked, shown)
	}
	for _, fact := range surrounding {
		about = append(about, paragraph{label: fact.Label, text: fact.Text})
	}
	about = append(about, paragraph{label: "Rule", text: line(p.Rule)})
	page := sections(asked, labelled("Risks", m.risks(p.Risks)), about, labelled("Grant offered", grantRules(m)))
	s := newSheet(m, title, page)
	for i, shown := range asked {
		if shown.mark != " " { // the lines that stay as they were need not be read
			s.page.firstEnd = i
		}
	}
	return toolRequest{launch{command{s}}}
}

func (r toolRequest) doubts() []paragraph {
	doubts := r.m.risks(r.m.proposal.Risks)
	if !r.page.firstSeen {
		doubts = slices.Insert(doubts, 0, r.m.warning("The end of the request has not been on screen."))
	}
	return doubts
}

func (r toolRequest) status() (status []paragraph) {
	m := r.m
	if m.proposal.State != store.Pending {
		return nil
	}
	if !r.page.firstSeen && !r.page.showsFirst() {
		status = append(status, hinted(m.warning("The end of the request is out of sight"), keys.As(m.keys.PageDown, "read on")))
	}
	return append(status, m.risks(m.proposal.Risks[:min(named, len(m.proposal.Risks))])...)
}
