// Package inbox is the one queue of proposals from every task and project,
// oldest first, beside a preview of the one that is selected.
package inbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/list"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/viewer"
)

// A Model is the inbox.
type Model struct {
	s      screen.Shared
	layout screen.Layout
	front  bool
	list   *list.Model[*store.Proposal]
	viewer *viewer.Viewer
	// gone is the selected proposal, if it is no longer pending.
	gone *store.Proposal
	// keyed is when the last key came. Keys that were meant for gone keep it in place.
	keyed time.Time
	// awaited is selected when it arrives, unless a key is pressed first.
	awaited store.ProposalID
}

type lingered struct{ gone *store.Proposal }

// New returns the inbox, which begins on first if that is pending.
func New(s screen.Shared, first store.ProposalID) *Model {
	m := &Model{s: s, viewer: viewer.New(s), awaited: first}
	m.list = list.New(list.Config[*store.Proposal]{
		Theme: s.Theme, Keys: s.Keys, Title: "Inbox",
		ID:   func(p *store.Proposal) uint64 { return uint64(p.ID) },
		Text: s.Searchable, Lines: lines, Row: m.row,
		Filters: []list.Filter[*store.Proposal]{
			{Name: "blocking", Keep: func(p *store.Proposal) bool { return p.Blocking }},
			{Name: "risky", Keep: func(p *store.Proposal) bool { return len(p.Risks) > 0 }},
		},
	})
	return m
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		m.awaited, m.keyed = 0, m.s.Now()
		cmd = m.key(msg)
		return tea.Batch(cmd, m.preview())
	case screen.Shown:
		m.front, m.layout = true, screen.Split(msg)
		m.list.Size = m.layout.List
		m.viewer.Open(m.layout, m.viewer.Focused())
	case screen.Hidden:
		m.front = false
	case board.Changed:
		cmd = m.follow(msg)
	case lingered:
		if msg.gone == m.gone && (m.viewer.Typing() || m.s.Now().Sub(m.keyed) < guard.Rest) {
			cmd = m.wait()
		} else if msg.gone == m.gone && !m.viewer.Focused() {
			m.letGo()
		}
	case review.Decided:
		if p := m.viewer.Proposal(); p != nil && p.ID == msg.Proposal.ID {
			m.viewer.Open(m.layout, false)
			m.letGo()
		}
	case review.Replaced:
		if m.front {
			m.awaited = msg.ID
			m.fill()
		}
	case review.Closed:
		if m.front {
			m.viewer.Open(m.layout, false)
			m.letGo()
		}
	}
	return tea.Batch(cmd, m.viewer.Update(msg), m.preview())
}

func (m *Model) key(k tea.KeyMsg) tea.Cmd {
	p, selected := m.list.Selected()
	bound := m.s.Keys
	switch {
	case m.viewer.Focused() || m.viewer.Typing():
		return m.viewer.Update(k)
	case m.list.Typing() || !selected:
		m.list.Key(k)
	case key.Matches(k, bound.Open, bound.Pane):
		m.viewer.Open(m.layout, true)
	case key.Matches(k, bound.Inbox.Task):
		return m.s.Go(screen.GoToTask{Task: p.Task})
	case m.viewer.Decides(k) && p.State != store.Pending:
		return notice.Say(notice.Warning, k.String()+" ignored: "+p.ID.String()+" is no longer pending")
	case m.viewer.Decides(k) || key.Matches(k, bound.Approve) || m.viewer.Scrolls(k):
		return m.viewer.Update(k)
	default:
		m.list.Key(k)
	}
	if now, _ := m.list.Selected(); m.gone != nil && now != m.gone {
		m.letGo()
	}
	return nil
}

// follow takes in the board's news, and holds the selected proposal in place.
func (m *Model) follow(changed board.Changed) (cmd tea.Cmd) {
	defer m.fill()
	p, selected := m.list.Selected()
	if !selected || m.s.Board.Proposal(p.ID) != nil || !m.front && !m.viewer.Focused() {
		m.gone = nil
		return nil
	}
	if i := slices.IndexFunc(changed.Proposals, func(now store.Proposal) bool { return now.ID == p.ID }); i >= 0 {
		m.gone = &changed.Proposals[i]
		return m.wait()
	}
	if m.gone == nil { // it was decided while there was no connection
		m.viewer.Open(m.layout, false)
	}
	return nil
}

func (m *Model) wait() tea.Cmd {
	gone := m.gone
	return tea.Tick(viewer.Linger, func(time.Time) tea.Msg { return lingered{gone} })
}

func (m *Model) letGo() {
	m.gone = nil
	m.fill()
}

func (m *Model) fill() {
	if m.s.Board.Proposal(m.awaited) != nil {
		m.gone = nil
		defer func() { m.list.Select(uint64(m.awaited)); m.awaited = 0 }()
	}
	items := slices.Clone(m.s.Board.Pending())
	if m.gone != nil {
		i, _ := slices.BinarySearchFunc(items, m.gone, func(a, b *store.Proposal) int { return cmp.Compare(a.ID, b.ID) })
		items = slices.Insert(items, i, m.gone)
	}
	if p := m.viewer.Proposal(); p != nil && (m.viewer.Focused() || m.viewer.Typing() || m.gone != nil) {
		m.list.Pinned = uint64(p.ID)
		defer func() { m.list.Pinned = 0 }()
	}
	m.list.Set(items)
}

func (m *Model) preview() tea.Cmd {
	p, selected := m.list.Selected()
	if !selected {
		m.viewer.Open(m.layout, false)
		return m.viewer.Show(nil, store.Task{})
	}
	if !m.front && m.viewer.Proposal() == nil {
		return nil
	}
	return m.viewer.Show(p, m.s.Board.Task(p.Task))
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return m.list.Typing() || m.viewer.Typing() }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	k := m.s.Keys
	decide := []key.Binding{k.Approve, k.Deny, keys.As(k.Open, "review")}
	switch p, selected := m.list.Selected(); {
	case m.viewer.Focused() || m.viewer.Typing():
		return m.viewer.Keys()
	case !selected:
		return m.list.Footer(k.ToTasks, k.ToHistory)
	case p.State != store.Pending:
		return m.list.Footer(keys.As(k.Open, "review"), k.Inbox.Task)
	case len(p.Grants) > 0: // a grant ends the asking, so its keys must not be the ones cut off
		return m.list.Footer(slices.Concat(decide, m.viewer.Keys(), []key.Binding{k.Inbox.Task})...)
	case m.list.Typing():
		return m.list.Footer()
	}
	return append(m.list.Footer(append(decide, k.Inbox.Task)...), m.viewer.Keys()...)
}

// View implements [screen.Screen].
func (m *Model) View() []string {
	switch _, selected := m.list.Selected(); {
	case m.viewer.Focused():
		return m.viewer.View()
	case len(m.list.All()) == 0 && !m.list.Typing():
		return m.empty()
	case !selected:
		return m.layout.Join(m.list.View(true), m.list.NoMatch(m.layout.Detail))
	}
	return m.layout.Join(m.list.View(!m.viewer.Typing()), m.viewer.View())
}
