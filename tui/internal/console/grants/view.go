package grants

import (
	"fmt"
	"strings"
	"time"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

// View implements [screen.Screen].
func (m *Model) View() []string {
	g, selected := m.list.Selected()
	switch {
	case !m.loaded:
		return m.s.Empty(m.layout.Whole, "Grants", "", "")
	case len(m.list.All()) == 0 && m.question == nil:
		return m.s.Empty(m.layout.Whole, "Grants", "No grants",
			"Allow a program for a task or a project in its review, and the grant is listed here until it ends.")
	}
	detail := m.list.NoMatch(m.layout.Detail)
	if selected {
		detail = m.detail(g)
	}
	rows := m.layout.Join(m.list.View(m.question == nil), detail)
	return m.question.Over(rows, m.layout.Whole.Width)
}

func (m *Model) row(g runner.Grant, width, _ int) []string {
	t := m.s.Theme
	rules := make([]string, len(g.Rules))
	for i, rule := range g.Rules {
		rules[i] = screen.Line(rule)
	}
	left := "no expiry"
	if remains := g.Expires.Sub(m.s.Now()); remains > 0 {
		left = screen.Span(max(remains.Round(time.Minute), time.Minute)) + " left"
	} else if !g.Expires.IsZero() {
		left = "expired"
	}
	return []string{
		theme.Cut(t.Strong.Render(g.ID.String())+" "+strings.Join(rules, ", "), width),
		theme.Spread("  "+t.Accent.Render(m.holder(g)), t.Dim.Render(left), width),
	}
}

func (m *Model) holder(g runner.Grant) string {
	if g.Scope == store.ScopeTask {
		return "task " + m.s.Board.Task(g.Task).Label()
	}
	return "every task in " + screen.Project(store.Task{Setup: store.Setup{Project: g.Project}})
}

func (m *Model) detail(g runner.Grant) []string {
	size := m.layout.Detail
	facts := screen.Facts{Theme: m.s.Theme, Width: size.Inner().Width}
	label := "Allows"
	for _, rule := range g.Rules {
		facts.Add(label, screen.Line(rule))
		label = ""
	}
	facts.Add("For", m.holder(g))
	until := "it is revoked"
	if !g.Expires.IsZero() {
		until = g.Expires.In(m.s.Now().Location()).Format(time.DateTime)
	}
	facts.Add("Until", until)
	facts.Add("Project", safe.Path(string(g.Project)))
	note := ""
	if below := len(facts.Lines) - size.Inner().Height; below > 0 {
		note = fmt.Sprintf("%d more in its approval", below)
	}
	return m.s.Theme.Frame(size.Pane("Grant "+g.ID.String(), note, false), facts.Lines)
}
