package screen

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/theme"
)

// A Question asks before something is done that is hard to take back. It is
// bound to what it names, whatever is selected by the time of the answer.
type Question struct {
	Shared
	// Title and Text are escaped. Verb is the footer's word for yes.
	Title, Text, Verb string
	Yes               tea.Cmd
}

func (q *Question) subject() guard.Subject { return guard.Subject{Question: q.Title} }

// Answer takes a key, and returns the question if it is still open.
func (q *Question) Answer(k tea.KeyMsg) (*Question, tea.Cmd) {
	m := q.Shared.Keys
	switch {
	case key.Matches(k, m.Approve):
		if err := q.Guard.Check(q.subject()); err != nil {
			return q, notice.Say(notice.Warning, err.Error())
		}
		return nil, q.Yes
	case key.Matches(k, m.Deny, m.Back, m.Quit):
		return nil, nil
	}
	return q, nil
}

// Keys are those that answer.
func (q *Question) Keys() []key.Binding {
	return []key.Binding{keys.As(q.Shared.Keys.Approve, q.Verb), keys.As(q.Shared.Keys.Back, "cancel")}
}

// Over draws the question, if there is one, across the foot of a screen.
func (q *Question) Over(rows []string, width int) []string {
	if q == nil {
		return rows
	}
	lines := Pad(theme.Wrap(q.Text, width-4))
	height := min(len(lines)+2, len(rows))
	q.Guard.Drawn(q.subject())
	return append(rows[:len(rows)-height], q.Theme.Frame(Rect{width, height}.Pane(q.Title, "", true), lines)...)
}
