// Package grants is the screen of the approvals that are remembered, from which
// one can be revoked.
package grants

import (
	"context"
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/list"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
)

// A Model is the list of grants.
type Model struct {
	s        screen.Shared
	layout   screen.Layout
	front    bool
	list     *list.Model[runner.Grant]
	question *screen.Question
	// stale is set when the list may have changed since it was last asked for.
	stale, fetching, loaded bool
}

// Listed is the supervisor's list of grants.
type Listed struct {
	Grants []runner.Grant
	Err    error
}

// New returns the list of grants. It reads nothing until it is shown.
func New(s screen.Shared) *Model {
	m := &Model{s: s}
	m.list = list.New(list.Config[runner.Grant]{
		Theme: s.Theme, Keys: s.Keys, Title: "Grants", Row: m.row,
		ID:    func(g runner.Grant) uint64 { return uint64(g.ID) },
		Lines: func(screen.Rect) int { return 2 },
		Text:  func(g runner.Grant) string { return fmt.Sprint(g.ID, g.Task, g.Project, g.Rules) },
		Filters: []list.Filter[runner.Grant]{
			{Name: "for a project", Keep: func(g runner.Grant) bool { return g.Scope == store.ScopeProject }},
			{Name: "for a task", Keep: func(g runner.Grant) bool { return g.Scope == store.ScopeTask }},
		},
	})
	return m
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return m.key(msg)
	case screen.Shown:
		m.stale = m.stale || !m.front
		m.front, m.layout = true, screen.Split(msg)
		m.list.Size = m.layout.List
	case screen.Hidden:
		m.front = false
	case board.Changed:
		m.stale = m.stale || msg.Whole || len(msg.Tasks)+len(msg.Proposals) > 0
	case Listed:
		if m.fetching = false; msg.Err != nil {
			return notice.Fail(msg.Err)
		}
		m.loaded = true
		m.list.Set(msg.Grants)
	}
	if !m.front || !m.stale || m.fetching {
		return nil
	}
	m.stale, m.fetching = false, true
	return notice.While("reading the grants", func() tea.Msg {
		grants, err := m.s.Client.Grants(m.s.Ctx)
		return Listed{grants, err}
	})
}

func (m *Model) key(k tea.KeyMsg) (cmd tea.Cmd) {
	switch g, selected := m.list.Selected(); {
	case m.question != nil:
		m.question, cmd = m.question.Answer(k)
	case m.list.Key(k) || !selected:
	case key.Matches(k, m.s.Keys.Open):
		return m.s.Go(screen.Review{Proposal: g.ID})
	case key.Matches(k, m.s.Keys.Grants.Revoke):
		m.question = &screen.Question{
			Shared: m.s, Title: fmt.Sprintf("Revoke %s?", g.ID), Verb: "revoke",
			Text: "It ends at once, in running tasks too. What was approved under it stays approved.",
			Yes: m.s.Order("revoking "+g.ID.String(), func(ctx context.Context) (string, error) {
				return "revoked " + g.ID.String(), m.s.Client.Revoke(ctx, g.ID)
			}),
		}
	}
	return cmd
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return m.question != nil || m.list.Typing() }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	switch _, selected := m.list.Selected(); {
	case m.question != nil:
		return m.question.Keys()
	case !selected:
		return m.list.Footer(m.s.Keys.ToInbox)
	}
	return m.list.Footer(m.s.Keys.Grants.Revoke, keys.As(m.s.Keys.Open, "its approval"))
}
