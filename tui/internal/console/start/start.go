// Package start is the form that starts a task.
package start

import (
	"os"
	"sync/atomic"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/safe"
)

// The form's rows. All but the last are text boxes.
const (
	commandRow = iota
	folderRow
	nameRow
	policyRow
	terminalRow
	rows
)

const labelWidth = 10

// A Model is the form.
type Model struct {
	s        screen.Shared
	size     screen.Rect
	terminal screen.Rect
	boxes    [terminalRow]textinput.Model
	piped    bool
	at       int

	starting bool
	progress atomic.Pointer[store.Text]
}

type started struct {
	form    *Model
	task    store.Task
	notices []string
	err     error
}

// New returns an empty form.
func New(s screen.Shared, open screen.Start) *Model {
	m := &Model{s: s, terminal: open.Terminal}
	for i, placeholder := range []string{"as you would type it in a shell", "the project to work on", "optional", "the project's own"} {
		m.boxes[i] = screen.TextBox(s.Theme)
		m.boxes[i].Placeholder = placeholder
	}
	dir := string(open.Dir)
	if dir == "" || safe.Line(dir) != dir {
		dir, _ = os.Getwd() // without one, the box is left empty
	}
	m.boxes[folderRow].SetValue(dir)
	m.boxes[commandRow].Focus()
	return m
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case screen.Shown:
		m.size = screen.Rect(msg)
		for i := range m.boxes {
			m.boxes[i].Width = max(1, msg.Width-labelWidth-6)
			m.boxes[i].SetCursor(m.boxes[i].Position()) // scrolls the text to the new width
		}
	case tea.KeyMsg:
		return m.key(msg)
	case started:
		if msg.form != m {
			break
		}
		if m.starting = false; msg.err != nil {
			return notice.Fail(msg.err)
		}
		said := screen.Dotted(append([]string{"started " + msg.task.Label()}, msg.notices...)...)
		return tea.Batch(screen.Send(screen.GoToTask{Task: msg.task.ID}), notice.Say(notice.Done, said))
	}
	return nil
}

func (m *Model) key(k tea.KeyMsg) tea.Cmd {
	switch {
	case k.Type == tea.KeyEsc || k.Type == tea.KeyCtrlC:
		return screen.Send(screen.Close{Screen: m})
	case m.starting:
	case k.Type == tea.KeyEnter:
		return m.submit()
	case k.Type == tea.KeyTab || k.Type == tea.KeyDown:
		m.move(1)
	case k.Type == tea.KeyShiftTab || k.Type == tea.KeyUp:
		m.move(rows - 1)
	case m.at != terminalRow:
		m.boxes[m.at], _ = m.boxes[m.at].Update(k) // a cursor that does not blink needs no command
	case k.Type == tea.KeySpace:
		m.piped = !m.piped
	}
	return nil
}

func (m *Model) move(by int) {
	m.at = (m.at + by) % rows
	for i := range m.boxes {
		if m.boxes[i].Blur(); i == m.at {
			m.boxes[i].Focus()
		}
	}
}

func (m *Model) submit() tea.Cmd {
	spec, err := specOf(m.boxes[commandRow].Value(), m.boxes[folderRow].Value(), m.boxes[nameRow].Value(), m.boxes[policyRow].Value(), m.s.Env)
	if err != nil {
		return notice.Fail(err)
	}
	if !m.piped {
		spec.Terminal = store.Size{Columns: max(m.terminal.Width, 40), Rows: max(m.terminal.Height, 10)}
	}
	m.starting = true
	m.progress.Store(nil)
	return notice.While("starting the task", func() tea.Msg {
		task, notices, err := screen.Launch(m.s.Ctx, m.s.Client, spec, func(text store.Text) { m.progress.Store(&text) })
		return started{m, task, notices, err}
	})
}

// View implements [screen.Screen].
func (m *Model) View() []string {
	t, room := m.s.Theme, m.size.Inner()
	terminal := "[x] give it one, to attach to"
	if m.piped {
		terminal = "[ ] none: it gets no input"
	}
	var lines []string
	for i, label := range []string{"Command", "Folder", "Name", "Policy", "Terminal"} {
		value, style := terminal, t.Dim
		if i != terminalRow {
			value = m.boxes[i].View()
		}
		if i == m.at {
			style = t.Key
		}
		if room.Height > 2*rows+1 {
			lines = append(lines, "")
		}
		lines = append(lines, t.Row(" "+style.Render(theme.Fit(label, labelWidth))+value, room.Width, i == m.at))
	}
	note := ""
	if text := m.progress.Load(); m.starting && text != nil {
		note = screen.Line(*text)
	}
	return t.Frame(m.size.Pane("Start a task", note, true), lines)
}

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	cancel := keys.Fixed("esc", "cancel")
	switch {
	case m.starting:
		return []key.Binding{cancel}
	case m.at == terminalRow:
		return []key.Binding{keys.Fixed("enter", "start"), cancel, keys.Fixed("space", "change"), keys.Fixed("tab", "next")}
	}
	return []key.Binding{keys.Fixed("enter", "start"), cancel, keys.Fixed("tab", "next")}
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return true }
