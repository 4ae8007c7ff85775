// Package help is the screen that lists the keys, from the key map.
package help

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// A Model is the help screen.
type Model struct {
	s      screen.Shared
	groups []keys.Group
	size   screen.Rect
	lines  []string
	top    int
}

// New returns the help, beginning with the scope of the keys that work now.
func New(s screen.Shared, now []key.Binding) *Model {
	groups := s.Keys.Groups()
	here := func(g keys.Group) (n int) {
		for _, a := range g.Actions {
			if slices.ContainsFunc(now, func(b key.Binding) bool { return b.Help() == a.Binding.Help() }) {
				n++
			}
		}
		return n
	}
	first := slices.MaxFunc(groups[1:], func(a, b keys.Group) int { return here(a) - here(b) })
	if here(first) > 0 {
		groups = append([]keys.Group{first}, slices.DeleteFunc(groups, func(g keys.Group) bool { return g.Scope == first.Scope })...)
	}
	return &Model{s: s, groups: groups}
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case screen.Shown:
		m.size = screen.Rect(msg)
		m.lines = m.layOut(m.size.Inner())
	case tea.KeyMsg:
		if k := m.s.Keys; key.Matches(msg, k.Back, k.Help, k.Quit) {
			return m.s.Go(screen.Close{Screen: m})
		}
		m.top += m.s.Keys.Step(msg, m.size.Inner().Height, len(m.lines))
	}
	m.top = max(0, min(m.top, len(m.lines)-m.size.Inner().Height))
	return nil
}

// layOut sets the groups in as many columns as fit, each in the shortest so far.
func (m *Model) layOut(room screen.Rect) []string {
	columns := make([][]string, max(1, room.Width/66))
	width := room.Width / len(columns)
	for _, group := range m.groups {
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = append(columns[shortest], m.section(group, width)...)
	}
	height := len(slices.MaxFunc(columns, func(a, b []string) int { return len(a) - len(b) })) - 1
	lines := make([]string, height)
	for _, column := range columns {
		lines = theme.Beside(lines, theme.Box(column, width, height))
	}
	return lines
}

func (m *Model) section(group keys.Group, width int) []string {
	t := m.s.Theme
	keyWidth := min(15, width/3)
	lines := []string{" " + t.Strong.Render(string(group.Scope))}
	for _, action := range group.Actions {
		names := theme.Wrap(strings.Join(keys.Names(*action.Binding), " "), keyWidth-1)
		about := theme.Wrap(action.About, width-keyWidth-4)
		for i := range max(len(names), len(about)) {
			names, about = append(names, ""), append(about, "")
			lines = append(lines, "   "+theme.Fit(t.Key.Render(names[i]), keyWidth)+about[i])
		}
	}
	return append(lines, "")
}

// View implements [screen.Screen].
func (m *Model) View() []string {
	note := "console.yaml remaps them"
	if below := len(m.lines) - m.top - m.size.Inner().Height; below > 0 {
		note = fmt.Sprintf("↓ %d more", below)
	}
	return m.s.Theme.Frame(m.size.Pane("Keys", note, true), m.lines[m.top:])
}

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding { return []key.Binding{m.s.Keys.Back, m.s.Keys.Scroll()} }

// Typing keeps q for closing the help, where one expects it to.
func (m *Model) Typing() bool { return true }
