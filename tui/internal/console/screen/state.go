package screen

import (
	"fmt"

	"github.com/charmbracelet/lipgloss"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
)

// TaskState returns a mark and a few words for how a task stands, and their style.
func (s Shared) TaskState(t store.Task) (mark, text string, style lipgloss.Style) {
	text = Line(store.Text(t.State))
	switch {
	case t.Paused && t.State.Live():
		return "‖", "paused", s.Theme.Warn
	case t.State == store.Running:
		return "▸", text, s.Theme.Accent
	case t.State == store.Waiting:
		return "●", text, s.Theme.Warn
	case t.State == store.Done:
		return "✓", text, s.Theme.Good
	case t.State == store.Stopped:
		return "■", text, s.Theme.Dim
	case t.State == store.Failed && t.ExitCode != nil:
		text = fmt.Sprintf("%s (%d)", text, *t.ExitCode)
	}
	return "✗", text, s.Theme.Bad
}

// ProposalState is [Shared.TaskState] for a proposal.
func (s Shared) ProposalState(p *store.Proposal) (mark, text string, style lipgloss.Style) {
	text = Line(store.Text(p.State))
	switch p.State {
	case store.Pending:
		return "○", text, s.Theme.Warn
	case store.Approved:
		if p.Decision != nil && len(p.Decision.Selection) > 0 {
			text += " in part"
		}
		return "✓", text, s.Theme.Good
	case store.Denied:
		return "✗", text, s.Theme.Bad
	case store.Undone:
		return "↶", text, s.Theme.Warn
	}
	return "–", text, s.Theme.Dim
}

// Emulated describes a task's terminal. Without one, its output is drawn to fit room.
func (s Shared) Emulated(t store.Task, room Rect) emulator.Config {
	config := emulator.Config{Size: t.Terminal, Piped: t.Terminal == store.Size{}, Dark: s.Theme.Dark}
	if config.Piped {
		config.Size = room.Size()
	}
	return config
}
