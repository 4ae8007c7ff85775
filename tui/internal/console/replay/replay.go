// Package replay is a journal as a timeline to step, scrub, play and filter.
//
// It folds the records as the supervisor does, so each proposal appears as the
// operator saw it at that moment. It only reads.
package replay

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
	"agentgate/tui/internal/console/list"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/viewer"
)

// A Model is a timeline.
type Model struct {
	s      screen.Shared
	layout screen.Layout
	list   *list.Model[*step]
	viewer *viewer.Viewer
	player player
	// open is set while the detail fills the screen. terminal is set to see the
	// task's terminal even at a step that has a proposal.
	open, terminal bool
	back           int

	// task is zero in the timeline of all tasks.
	task    store.TaskID
	story   *story
	loaded  bool
	outputs map[store.TaskID][]*step
	// sought is a proposal whose decision is selected once it is read.
	sought store.ProposalID

	// report and fault are the chain's state. Both are nil until it is known.
	report *store.Report
	fault  error

	film    *film
	winding bool
}

type (
	read struct {
		model *Model
		steps []*step
		err   error
	}
	verified struct {
		model  *Model
		report store.Report
		err    error
	}
	wound struct {
		model *Model
		film  *film
		scene scene
		err   error
	}
)

// New returns a timeline, and the command that loads it.
func New(s screen.Shared, of screen.Replay) (*Model, tea.Cmd) {
	m := &Model{s: s, viewer: viewer.ReadOnly(s), task: of.Task, sought: of.Proposal, outputs: map[store.TaskID][]*step{}, player: player{speed: 1}}
	m.story = &story{reader: s.Reader, query: store.RecordQuery{Task: of.Task}, tasks: map[store.TaskID]*told{}}
	m.list = list.New(list.Config[*step]{
		Theme: s.Theme, Keys: s.Keys, Title: screen.Dotted("Timeline", of.Task.String()), Row: m.row,
		ID:    func(st *step) uint64 { return st.seq },
		Lines: func(screen.Rect) int { return 1 },
		Text:  func(st *step) string { return screen.Dotted(st.label(), string(st.kind), st.text) },
		Filters: []list.Filter[*step]{
			{Name: "no output", Keep: func(st *step) bool { return !st.output && st.kind != "execs" }},
			{Name: "decisions", Keep: func(st *step) bool { return st.milestone }},
		},
	})
	return m, tea.Batch(m.read(), notice.While("verifying the journal", func() tea.Msg {
		report, err := s.Reader.Audit(s.Ctx, store.AuditQuery{Task: of.Task})
		return verified{m, report, err}
	}))
}

func (m *Model) read() tea.Cmd {
	return func() tea.Msg {
		steps, err := m.story.next(m.s.Ctx)
		return read{m, steps, err}
	}
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		cmd = m.key(msg)
		return tea.Batch(cmd, m.show())
	case screen.Shown:
		m.layout = screen.Split(screen.Shown{Width: msg.Width, Height: msg.Height - barHeight}).Widened()
		m.list.Size = m.layout.List
	case screen.Hidden:
		m.player.stop()
	case review.Closed:
		m.open = false
	case tick:
		cmd = m.play(msg)
	case read:
		if msg.model == m {
			cmd = m.add(msg)
		}
	case verified:
		if msg.model == m && msg.err != nil {
			m.fault, cmd = msg.err, notice.Fail(msg.err)
		} else if msg.model == m {
			m.report = &msg.report
		}
	case wound:
		if msg.model == m {
			cmd = m.thread(msg)
		}
	}
	return tea.Batch(cmd, m.viewer.Update(msg), m.show())
}

func (m *Model) add(page read) tea.Cmd {
	m.list.Set(append(m.list.All(), page.steps...))
	for _, st := range page.steps {
		if st.output {
			m.outputs[st.task.ID] = append(m.outputs[st.task.ID], st)
		}
	}
	decides := func(st *step) bool {
		return st.proposal != nil && st.proposal.ID == m.sought && st.proposal.State != store.Pending
	}
	if i := slices.IndexFunc(page.steps, decides); i >= 0 {
		m.list.Select(page.steps[i].seq)
		m.sought = 0
	}
	if m.loaded = page.err != nil || len(page.steps) == 0; !m.loaded {
		return m.read()
	}
	if page.err != nil {
		m.fault = page.err
		return notice.Fail(page.err)
	}
	return nil
}

// proposal returns the proposal in view, or nil if the terminal is.
func (m *Model) proposal() *store.Proposal {
	if st, ok := m.list.Selected(); ok && !m.terminal {
		return st.proposal
	}
	return nil
}

// show brings the detail into step with the selection.
func (m *Model) show() tea.Cmd {
	_, size := m.detailSizes()
	m.viewer.Place(size, m.open)
	st, ok := m.list.Selected()
	if p := m.proposal(); p != nil {
		return m.viewer.Show(p, *st.task)
	}
	m.viewer.Show(nil, store.Task{})
	if !ok || st.task == nil || m.winding {
		return nil
	}
	want, first := m.sceneAt(st)
	if first == nil || m.film != nil && m.film.scene == want {
		return nil
	}

	f, after := m.film, first.seq-1
	if f.reaches(want, first) {
		after = f.scene.seq
	} else {
		config := m.s.Emulated(*st.task, want.room)
		if !config.Piped {
			config.Size = first.size
		}
		f = &film{Screen: emulator.New(config)}
		f.release = context.AfterFunc(m.s.Ctx, f.Close)
	}
	m.winding = true
	return notice.While("drawing the output", func() tea.Msg {
		return wound{m, f, want, f.wind(m.s.Ctx, m.s.Reader, want.task, after, want.seq)}
	})
}

func (m *Model) sceneAt(st *step) (want scene, first *step) {
	first, last := span(m.outputs[st.task.ID], st.seq)
	if last == nil {
		return want, nil
	}
	want = scene{task: st.task.ID, seq: last.seq}
	if st.task.Terminal == (store.Size{}) {
		want.room = m.layout.Detail.Padded()
	}
	return want, first
}

// thread puts a film that has been wound in view.
func (m *Model) thread(w wound) tea.Cmd {
	if m.film != nil && m.film != w.film {
		m.film.release()
		m.film.Close()
	}
	m.film, m.winding, m.back = w.film, false, 0
	if m.film.scene = w.scene; w.err != nil {
		return notice.Fail(w.err)
	}
	return nil
}
