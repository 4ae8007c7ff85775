package review

import "agentgate/tui/internal/words"

// newChild returns the body of a request for a child task, which reads and is
// approved as an exec is.
func newChild(m *Model) launch {
	return launch{command{newSheet(m, "Child task: runs in a new sandbox", describeCommand(m, m.proposal.Child.Args))}}
}

// newMessage returns the body of a message. Like a tool call, it is to be read
// to its end.
func newMessage(m *Model) toolRequest {
	paragraphs := func(facts []words.Fact) (page []paragraph) {
		for _, fact := range facts {
			page = append(page, paragraph{label: fact.Label, text: fact.Text})
		}
		return page
	}
	text, about := words.Message(m.proposal.Message, m.task)
	about = append(about, words.Fact{Label: "Rule", Text: line(m.proposal.Rule)})
	s := newSheet(m, "Message to "+m.proposal.Message.To.String(), sections(paragraphs(text), labelled("Risks", m.risks(m.proposal.Risks)), paragraphs(about)))
	s.page.firstEnd = len(text) - 1
	return toolRequest{launch{command{s}}}
}
