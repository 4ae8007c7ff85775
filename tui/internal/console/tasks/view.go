package tasks

import (
	"fmt"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

// View implements [screen.Screen].
func (m *Model) View() []string {
	t, selected := m.list.Selected()
	if len(m.list.All()) == 0 {
		return m.s.Empty(m.layout.Whole, "Tasks", "No tasks",
			fmt.Sprintf("Press %s to start one, or type `agentgate run -- COMMAND` in a project.", keys.Name(m.s.Keys.Tasks.Start)))
	}
	detail := m.list.NoMatch(m.layout.Detail)
	if selected {
		detail = m.detail(*t)
	}
	rows := m.layout.Join(m.list.View(m.focus == listPane && m.question == nil), detail)
	return m.question.Over(rows, m.layout.Whole.Width)
}

func (m *Model) row(task *store.Task, width, lines int) []string {
	t := m.s.Theme
	mark, state, style := m.s.TaskState(*task)
	branch := m.branches[task.ID]
	who := style.Render(mark) + " " + t.Strong.Render(task.Label()) + " " + t.Dim.Render(screen.Project(*task))
	if branch.Lead != "" {
		who, branch.Under = t.Dim.Render(branch.Lead)+who, t.Dim.Render(branch.Under)
	}
	since := task.Created
	if !task.State.Live() {
		since = task.Ended
	}
	var flags []string
	if n := len(task.Alerts); n > 0 {
		flags = append(flags, t.Bad.Render("! "+words.Count(n, "alert")))
	}
	if n := len(task.Pending); n > 0 {
		flags = append(flags, t.Warn.Render(fmt.Sprintf("%d pending", n)))
	}
	return []string{
		theme.Spread(who, style.Render(state)+" "+t.Dim.Render(m.s.Age(since)), width),
		theme.Spread(branch.Under+"  "+screen.Command(task.Command), strings.Join(flags, " "), width),
	}[:lines]
}

// detail shares its room between the facts and the output. The pane that has
// the keys gets all of it.
func (m *Model) detail(t store.Task) []string {
	size := m.layout.Detail
	if m.focus == outputPane || m.focus == listPane && size.Height < 12 {
		return m.output(size)
	}
	facts := m.about(t, size.Inner().Width)
	above := size
	if m.focus == listPane {
		above.Height = min(len(facts)+2, max(8, size.Height/2))
	}
	shown := above.Inner().Height
	m.top = max(0, min(m.top, len(facts)-shown))
	note := ""
	if below := len(facts) - m.top - shown; below > 0 {
		note = fmt.Sprintf("↓ %d more", below)
	}
	rows := m.s.Theme.Frame(above.Pane(t.Label(), note, m.focus == aboutPane), facts[m.top:])
	return append(rows, m.output(screen.Rect{Width: size.Width, Height: size.Height - above.Height})...)
}

func (m *Model) output(size screen.Rect) []string {
	if m.feed == nil || size.Height == 0 {
		return theme.Box(nil, size.Width, size.Height)
	}
	t, room, status := m.s.Theme, size.Padded(), m.feed.Status()
	picture := m.feed.Picture(emulator.Window{Width: room.Width, Height: room.Height, Back: m.back, Profile: t.Profile})
	m.back = picture.Back

	note := screen.Dotted(picture.Warning, screen.Line(status.News(m.s.Board.Proposal)))
	if m.back > 0 {
		note = screen.Dotted(fmt.Sprintf("↓ %d newer", m.back), note)
	}
	rows := screen.Pad(picture.Rows)
	switch {
	case status.Err != nil:
		note = screen.Line(store.Text(status.Err.Error()))
	case picture.Blank && m.back == 0:
		rows = []string{t.Dim.Render(" No output")}
	}
	return t.Frame(size.Pane("Output", note, m.focus == outputPane), rows)
}
