// Package tasks is the screen of every task, newest first: how it stands, what
// it may do, what it uses and what it prints.
package tasks

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/list"
	"agentgate/tui/internal/console/live"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/words"
)

// A pane is a part of the screen that can have the keys.
type pane int

const (
	listPane pane = iota
	outputPane
	aboutPane
	panes
)

// A Model is the list of tasks.
type Model struct {
	s        screen.Shared
	layout   screen.Layout
	front    bool
	focus    pane
	list     *list.Model[*store.Task]
	question *screen.Question
	// branches holds the place of each child in the tree.
	branches map[store.TaskID]words.Branch
	// wanted is a task to select as soon as the board has it.
	wanted store.TaskID

	feed    *live.Feed
	feeding source
	// back is how far the output is scrolled back, and top how far the facts down.
	back, top int
}

// A source is all that a feed depends on. When it changes, a new feed is opened.
type source struct {
	task store.TaskID
	// piped is the size to draw at, for a task with no terminal of its own.
	piped screen.Rect
}

// New returns the list of tasks.
func New(s screen.Shared) *Model {
	m := &Model{s: s}
	m.list = list.New(list.Config[*store.Task]{
		Theme: s.Theme, Keys: s.Keys, Title: "Tasks", Row: m.row,
		ID:    func(t *store.Task) uint64 { return uint64(t.ID) },
		Lines: func(screen.Rect) int { return 2 },
		Text: func(t *store.Task) string {
			return screen.Dotted(t.Label(), string(t.State), string(t.Project), t.Command.String())
		},
		Filters: []list.Filter[*store.Task]{
			{Name: "live", Keep: func(t *store.Task) bool { return t.State.Live() }},
			{Name: "with alerts", Keep: func(t *store.Task) bool { return len(t.Alerts) > 0 }},
			{Name: "ended", Keep: func(t *store.Task) bool { return !t.State.Live() }},
		},
	})
	return m
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		cmd = m.key(msg)
	case screen.Shown:
		m.front, m.layout = true, screen.Split(msg)
		m.list.Size = m.layout.List
	case screen.Hidden:
		m.front = false
	case screen.GoToTask:
		m.wanted, m.focus = msg.Task, listPane
		m.fill()
	case board.Changed:
		if msg.Whole || len(msg.Tasks) > 0 {
			m.fill()
		}
		if msg.Whole || slices.ContainsFunc(msg.Tasks, m.resumed) {
			m.feeding = source{}
		}
	case live.Changed:
		if msg.Feed == m.feed {
			cmd = m.feed.Wait()
		}
	}
	return tea.Batch(cmd, m.watch())
}

// resumed reports whether t runs again although its feed saw it end.
func (m *Model) resumed(t store.Task) bool {
	return t.ID == m.feeding.task && t.State.Live() && m.feed.Status().Ended != nil
}

func (m *Model) fill() {
	items := slices.Clone(m.s.Board.Tasks())
	slices.Reverse(items)
	m.branches = map[store.TaskID]words.Branch{}
	for i, branch := range words.Tree(items) {
		if items[i] = branch.Task; branch.Lead != "" {
			m.branches[branch.Task.ID] = branch
		}
	}
	if m.list.Set(items); m.layout == (screen.Layout{}) { // it was never shown, so there is no place to keep
		m.list.Move(-len(items))
	}
	if !m.s.Board.Task(m.wanted).Removed {
		m.list.Select(uint64(m.wanted))
		m.wanted = 0
	}
}

// watch keeps a feed open for the task in view, and for no other.
func (m *Model) watch() tea.Cmd {
	var want source
	t, selected := m.list.Selected()
	if selected && m.front {
		want.task = t.ID
		if t.Terminal == (store.Size{}) {
			want.piped = m.layout.Detail.Padded()
		}
	}
	if want == m.feeding && (m.feed == nil) == (want.task == 0) {
		return nil
	}
	if m.feed != nil {
		m.feed.Close()
	}
	m.feed, m.feeding, m.back, m.top = nil, want, 0, 0
	if want.task == 0 {
		return nil
	}
	m.feed = live.Open(m.s.Ctx, m.s.Dial, t.ID, m.s.Emulated(*t, want.piped), false)
	return m.feed.Wait()
}

func (m *Model) key(k tea.KeyMsg) (cmd tea.Cmd) {
	t, selected := m.list.Selected()
	bound := m.s.Keys
	step := bound.Step(k, max(1, m.layout.Detail.Height/2), 1<<20)
	switch {
	case m.question != nil:
		m.question, cmd = m.question.Answer(k)
	case m.list.Typing():
		m.list.Key(k)
	case !selected && key.Matches(k, bound.Tasks.Start):
		return m.start(store.Task{})
	case !selected:
		m.list.Key(k)
	case key.Matches(k, bound.Pane):
		m.focus = (m.focus + 1) % panes
	case m.focus != listPane && key.Matches(k, bound.Back):
		m.focus, m.back, m.top = listPane, 0, 0
	case m.focus == aboutPane && step != 0:
		m.top += step
	case m.focus == outputPane && step != 0, key.Matches(k, bound.PageUp, bound.PageDown):
		m.back -= step
	case m.list.Key(k):
		m.focus = listPane
	default:
		return m.act(k, *t)
	}
	return cmd
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return m.question != nil || m.list.Typing() }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	k := m.s.Keys
	t, selected := m.list.Selected()
	switch {
	case m.question != nil:
		return m.question.Keys()
	case !selected:
		return m.list.Footer(k.Tasks.Start)
	}
	var own []key.Binding
	if m.focus != listPane {
		own = append(own, k.Back, k.Scroll())
	}
	for _, a := range m.actions(*t) {
		if a.possible {
			own = append(own, a.binding)
		}
	}
	return m.list.Footer(append(own, k.Pane)...)
}
