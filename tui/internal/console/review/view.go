package review

import (
	"fmt"
	"slices"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

// An arrangement is how the height is shared, from the top down.
type arrangement struct{ heading, body, status, prompt int }

// smallestBody is a frame around one line.
const smallestBody = 3

func (m *Model) arrange() {
	if m.width <= 0 || m.height <= 0 {
		return
	}
	// A body's status can depend on its size, and its size on the status.
	for range 2 {
		a := arrangement{heading: 1}
		if m.height >= 16 {
			a.heading = 2
		}
		room := m.height - a.heading
		if m.prompt != nil {
			a.prompt = m.prompt.resize(m.width, min(room, max(10, room*2/3)))
			room -= a.prompt
		}
		a.status = max(0, min(len(m.status()), max(1, m.height/7), room-smallestBody))
		a.body = room - a.status
		m.rows = a
		m.body.resize(m.width, max(a.body, smallestBody))
	}
}

// View returns exactly the review's size.
func (m *Model) View() string {
	if m.width <= 0 || m.height <= 0 {
		return ""
	}
	if m.since != nil {
		return m.since.View()
	}
	lines := m.heading()
	if m.rows.body >= smallestBody {
		lines = append(lines, m.body.view()...)
		if m.body.ready() {
			m.guard.Drawn(guard.Of(m.proposal))
		}
	} else {
		lines = append(lines, theme.Box(nil, m.width, m.rows.body)...)
	}
	lines = append(lines, m.statusRows()...)
	if m.prompt != nil {
		lines = append(lines, m.prompt.view()...)
	}
	return strings.Join(lines, "\n")
}

// heading says who asks for what, and shows the digest that an approval binds.
func (m *Model) heading() []string {
	p, t := m.proposal, m.theme
	title := paragraph{style: &t.Strong, literal: !hasEscapes(string(p.Title[:min(len(p.Title), 1000)]))}
	first := " " + t.Key.Render(p.ID.String()) + " " + title.render(t, "", screen.Line(p.Title))
	digest := p.Digest.Short() + " "
	if m.rows.heading == 1 {
		if !m.focused && m.width < labelsBeside {
			digest = " " // the title has more need of the room
		}
		return []string{theme.Spread(first, t.Dim.Render(digest), m.width)}
	}

	tag := " "
	switch {
	case p.State != store.Pending:
		tag = t.Strong.Render(line(store.Text(p.State))) + " "
	case len(p.Risks) > 0:
		tag = t.Alert.Render(" ! risky ") + " "
	}
	project := screen.Project(m.task)
	if p.Change != nil && p.Origin.Branch != "" {
		project += " on " + screen.Line(p.Origin.Branch)
	}
	about := screen.Dotted(safe.Line(m.task.Label()), project, m.body.size())
	if p.Blocking && p.State == store.Pending {
		about = screen.Dotted(about, "the task waits")
	}
	if m.width > theme.StackWidth {
		digest = "digest " + digest
	}
	return []string{theme.Spread(first, tag, m.width), theme.Spread(" "+t.Dim.Render(about), t.Dim.Render(digest), m.width)}
}

func (m *Model) status() []paragraph { return slices.Concat(m.decision(), m.body.status()) }

// statusRows shows one sentence a row, and counts those that have no room. Each
// can be read in full on the body's page.
func (m *Model) statusRows() []string {
	t, status := m.theme, m.status()
	rows := make([]string, min(m.rows.status, len(status)))
	for i := range rows {
		p, right := status[i], " "
		if i == len(rows)-1 && len(status) > len(rows) {
			right = t.Dim.Render(fmt.Sprintf("+%d more ", len(status)-len(rows)))
		} else if p.hint.Enabled() && m.focused && m.prompt == nil && m.width >= labelsBeside && (i == 0 || p.hint.Help() != status[i-1].hint.Help()) {
			right = t.Key.Render(keys.Name(p.hint)) + t.Dim.Render(" "+p.hint.Help().Desc+" ")
		}
		text := p.text
		if enough := 8 * m.width; len(text) > enough {
			text = strings.ToValidUTF8(text[:enough], "") + "…"
		}
		rows[i] = theme.Spread(" "+p.render(t, p.lead(), text), right, m.width)
	}
	return append(rows, theme.Box(nil, m.width, m.rows.status-len(rows))...)
}
