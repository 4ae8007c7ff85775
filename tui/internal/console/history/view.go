package history

import (
	"fmt"

	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

// View implements [screen.Screen].
func (m *Model) View() []string {
	var rows []string
	switch _, selected := m.list.Selected(); {
	case m.viewer.Focused():
		return m.viewer.View()
	case len(m.list.All()) == 0 && !m.loaded:
		return m.s.Empty(m.layout.Whole, "History", "", "")
	case len(m.list.All()) == 0:
		return m.s.Empty(m.layout.Whole, "History", "Nothing is decided yet",
			"What you approve or deny in the inbox is listed here, to look at, replay or undo.")
	case !selected:
		rows = m.layout.Join(m.list.View(true), m.list.NoMatch(m.layout.Detail))
	default:
		rows = m.layout.Join(m.list.View(m.question == nil), m.viewer.View())
	}
	return m.question.Over(rows, m.layout.Whole.Width)
}

func (m *Model) row(p *store.Proposal, width, _ int) []string {
	t := m.s.Theme
	mark, state, style := m.s.ProposalState(p)
	what := fmt.Sprintf("%s %s %s", style.Render(mark), t.Strong.Render(p.ID.String()), screen.Line(p.Title))
	by := ""
	if p.State == store.Approved || p.State == store.Denied {
		by = " by " + words.Actor(p.DecidedBy)
	}
	how := "  " + style.Render(state) + t.Dim.Render(by+" · ") + t.Accent.Render(m.s.Board.Task(p.Task).Label())
	if p.Decision != nil && p.Decision.Reason != "" {
		how += t.Dim.Render(" · " + screen.Line(p.Decision.Reason))
	}
	return []string{theme.Spread(what, t.Dim.Render(m.s.Age(p.DecidedAt)), width), theme.Cut(how, width)}
}
