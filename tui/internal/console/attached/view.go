package attached

import (
	"fmt"
	"image"
	"slices"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// View implements [screen.Screen].
func (m *Model) View() []string {
	picture := m.picture()
	m.back, m.warning, m.cursor = picture.Back, picture.Warning, nil
	if m.mode == typing && m.interactive() && !m.over {
		m.cursor = picture.Cursor
	}
	return theme.Box(picture.Rows, m.size.Width, m.size.Height)
}

func (m *Model) picture() emulator.Picture {
	return m.feed.Picture(emulator.Window{Width: m.size.Width, Height: m.size.Height, Back: m.back, Profile: m.s.Theme.Profile})
}

// Last returns the rows that the task left on its screen.
func (m *Model) Last() []string {
	m.back = 0
	rows := m.picture().Rows
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// Cursor implements [screen.Terminal].
func (m *Model) Cursor() *image.Point { return m.cursor }

// Status implements [screen.Terminal].
func (m *Model) Status() (left, right string) {
	t, roomy := m.s.Theme, m.size.Width >= 72
	if m.mode == prefixed && !roomy {
		return "", ""
	}
	mark, state, style := m.s.TaskState(m.task)
	if m.over && m.task.State.Live() {
		mark, state, style = "✗", "disconnected", t.Bad
	}
	left = t.Tab.Render(" " + theme.Cut(m.task.Label(), m.size.Width/4) + " ")
	if roomy || m.task.State != store.Running || m.task.Paused || m.over {
		left += " " + style.Render(mark+" "+state)
	}

	left += " "

	switch p := m.waiting(); {
	case p != nil:
		text := "● " + p.ID.String() + " waits"
		if more := len(m.s.Board.Pending()) - 1; more > 0 && roomy {
			text += fmt.Sprintf(" (+%d)", more)
		}
		if k := m.s.Keys.Attached; roomy && m.mode != prefixed {
			text += fmt.Sprintf(": %s %s", keys.Name(k.Prefix), keys.Name(k.Review))
		}
		right = t.Alert.Render(" " + text + " ")
	case m.back > 0:
		right = t.Dim.Render(fmt.Sprintf("↓ %d newer ", m.back))
	default:
		right = t.Warn.Render(theme.Cut(screen.Dotted(m.warning, screen.Line(m.feed.Status().News(m.s.Board.Proposal))), m.size.Width/2))
	}
	return left, right
}

// waiting returns the proposal to offer: one that blocks this task, else one of
// its others, else the oldest that blocks any task, else the oldest.
func (m *Model) waiting() *store.Proposal {
	for _, ids := range [][]store.ProposalID{m.task.WaitsFor, m.task.Pending} {
		for _, id := range ids {
			if p := m.s.Board.Proposal(id); p != nil {
				return p
			}
		}
	}
	if all := m.s.Board.Pending(); len(all) > 0 {
		return all[max(0, slices.IndexFunc(all, func(p *store.Proposal) bool { return p.Blocking }))]
	}
	return nil
}
