package review

import (
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/tui/internal/words"
)

// A disclosure is the body of an HTTP request that would take a secret out.
type disclosure struct{ *sheet }

func newDisclosure(m *Model) disclosure {
	var about []paragraph
	for _, fact := range words.Disclosure(m.proposal.Disclosure) {
		about = append(about, paragraph{label: fact.Label, text: fact.Text})
	}
	about[0].style = &m.theme.Strong
	page := sections(about[:1:1], labelled("Risks", m.risks(m.proposal.Risks)), append(about[1:], paragraph{label: "Rule", text: line(m.proposal.Rule)}))
	return disclosure{newSheet(m, "Credential: a secret would leave", page)}
}

func (d disclosure) ways() []choice {
	return []choice{{d.m.keys.Approve, func() tea.Cmd { return d.m.approve(runner.Approval{}, nil) }}}
}

func (d disclosure) doubts() []paragraph { return d.m.risks(d.m.proposal.Risks) }
