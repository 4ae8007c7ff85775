// Package history is the screen of past decisions, newest first, from which an
// applied change can be undone.
package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/list"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/viewer"
)

// most is how many decisions are read from the journal.
const most = 5000

// A Model is the history.
type Model struct {
	s        screen.Shared
	layout   screen.Layout
	front    bool
	list     *list.Model[*store.Proposal]
	viewer   *viewer.Viewer
	question *screen.Question

	// asked is set once the journal was asked, and loaded once it has answered.
	asked, loaded bool
	// fresh is set if a decision was made since the screen was last in front.
	fresh bool
	// meanwhile holds the news that the answer may lack.
	meanwhile []store.Proposal
	// removed holds the tasks that the board has dropped.
	removed map[store.TaskID]store.Task
}

type loaded struct {
	proposals []store.Proposal
	err       error
}

type found struct{ task store.Task }

// New returns the history. It reads nothing until it is shown.
func New(s screen.Shared) *Model {
	m := &Model{s: s, viewer: viewer.ReadOnly(s), removed: map[store.TaskID]store.Task{}}
	var filters []list.Filter[*store.Proposal]
	for _, state := range []store.ProposalState{store.Approved, store.Denied, store.Undone} {
		filters = append(filters, list.Filter[*store.Proposal]{Name: string(state), Keep: func(p *store.Proposal) bool { return p.State == state }})
	}
	m.list = list.New(list.Config[*store.Proposal]{
		Theme: s.Theme, Keys: s.Keys, Title: "History", Filters: filters,
		ID:    func(p *store.Proposal) uint64 { return uint64(p.ID) },
		Lines: func(screen.Rect) int { return 2 },
		Text:  s.Searchable, Row: m.row,
	})
	return m
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		cmd = m.key(msg)
		return tea.Batch(cmd, m.preview())
	case screen.Shown:
		if !m.front && !m.viewer.Focused() && !m.list.Narrowed() && m.fresh {
			m.list.Move(-len(m.list.All()))
		}
		m.front, m.fresh, m.layout = true, false, screen.Split(msg)
		m.list.Size = m.layout.List
		m.viewer.Open(m.layout, m.viewer.Focused())
	case screen.Hidden:
		m.front = false
	case board.Changed:
		if msg.Whole {
			m.asked, m.loaded = false, false
		}
		m.merge(msg.Proposals)
	case loaded:
		if msg.err != nil {
			return notice.Fail(msg.err)
		}
		if len(msg.proposals) == most {
			m.list.Title = fmt.Sprintf("History (last %d)", most)
		}
		m.loaded = true
		m.merge(append(msg.proposals, m.meanwhile...))
		m.meanwhile = nil
	case found:
		m.removed[msg.task.ID] = msg.task
	case review.Closed:
		if m.front {
			m.viewer.Open(m.layout, false)
		}
	}
	return tea.Batch(cmd, m.load(), m.viewer.Update(msg), m.preview())
}

func (m *Model) load() tea.Cmd {
	if !m.front || m.asked {
		return nil
	}
	m.asked = true
	return notice.While("reading the history", func() tea.Msg {
		proposals, err := m.s.Reader.Proposals(m.s.Ctx, store.ProposalQuery{Decided: true, Last: most})
		return loaded{proposals, err}
	})
}

// merge takes in proposals as they now stand. Of two with one id the later counts.
func (m *Model) merge(news []store.Proposal) {
	if m.asked && !m.loaded {
		m.meanwhile = append(m.meanwhile, news...)
	}
	if !m.loaded || len(news) == 0 {
		return
	}
	latest := map[store.ProposalID]*store.Proposal{}
	for i := range news {
		latest[news[i].ID] = &news[i]
	}
	items := slices.DeleteFunc(slices.Clone(m.list.All()), func(p *store.Proposal) bool { return latest[p.ID] != nil })
	for _, p := range latest {
		if p.State != store.Pending {
			items, m.fresh = append(items, p), !m.front
		}
	}
	slices.SortFunc(items, func(a, b *store.Proposal) int {
		return cmp.Or(b.DecidedAt.Compare(a.DecidedAt), cmp.Compare(b.ID, a.ID))
	})
	m.list.Set(items)
}

func (m *Model) key(k tea.KeyMsg) (cmd tea.Cmd) {
	p, selected := m.list.Selected()
	bound := m.s.Keys
	switch {
	case m.question != nil:
		m.question, cmd = m.question.Answer(k)
	case m.viewer.Focused():
		return m.viewer.Update(k)
	case m.list.Typing() || !selected:
		m.list.Key(k)
	case m.viewer.Scrolls(k):
		return m.viewer.Update(k)
	case key.Matches(k, bound.Open, bound.Pane):
		m.viewer.Open(m.layout, true)
	case key.Matches(k, bound.History.Replay):
		return m.s.Go(screen.Replay{Task: p.Task, Proposal: p.ID})
	case key.Matches(k, bound.History.Undo) && !undoable(p):
		return notice.Say(notice.Warning, "only a change that was applied can be undone")
	case key.Matches(k, bound.History.Undo):
		m.question = m.askUndo(p)
	default:
		m.list.Key(k)
	}
	return cmd
}

func undoable(p *store.Proposal) bool {
	return p.State == store.Approved && p.Decision != nil && p.Decision.Landing != nil
}

func (m *Model) askUndo(p *store.Proposal) *screen.Question {
	return &screen.Question{
		Shared: m.s, Title: fmt.Sprintf("Undo %s?", p.ID), Verb: "undo",
		Text: "Its edits are taken out of the project, and later edits stay. If they overlap, nothing is written.",
		Yes: m.s.Order("undoing "+p.ID.String(), func(ctx context.Context) (string, error) {
			_, err := m.s.Client.Undo(ctx, p.ID)
			return "undid " + p.ID.String(), err
		}),
	}
}

func (m *Model) preview() tea.Cmd {
	p, selected := m.list.Selected()
	if !selected {
		m.viewer.Open(m.layout, false)
		return m.viewer.Show(nil, store.Task{})
	}
	if !m.front {
		return nil
	}
	task := m.s.Board.Task(p.Task)
	if !task.Removed {
		return m.viewer.Show(p, task)
	}
	if known, ok := m.removed[p.Task]; ok && known.ID != 0 {
		return m.viewer.Show(p, known)
	} else if ok {
		return m.viewer.Show(nil, task) // it is being looked up
	}
	m.removed[p.Task] = store.Task{}
	return tea.Batch(m.viewer.Show(nil, task), func() tea.Msg {
		if whole, err := m.s.Reader.Task(m.s.Ctx, task.ID.String()); err == nil {
			return found{whole}
		}
		return found{task} // its id will do
	})
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return m.question != nil || m.list.Typing() || m.viewer.Typing() }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	k := m.s.Keys
	switch p, selected := m.list.Selected(); {
	case m.question != nil:
		return m.question.Keys()
	case m.viewer.Focused():
		return m.viewer.Keys()
	case !selected:
		return m.list.Footer(k.ToInbox)
	case undoable(p):
		return m.list.Footer(keys.As(k.Open, "view"), k.History.Undo, k.History.Replay)
	}
	return m.list.Footer(keys.As(k.Open, "view"), k.History.Replay)
}
