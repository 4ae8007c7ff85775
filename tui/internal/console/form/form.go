// Package form holds the screens that ask a few things and then act on a task.
// A form that fails stays open, so nothing typed is lost.
package form

import (
	"sync/atomic"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

const labelWidth = 10

// A field is a text box or, if it has choices, one of those.
type field struct {
	label   string
	box     textinput.Model
	choices []string
	chosen  int
}

// An action is what a form does, away from the console's loop. It returns the
// task to go to, and what to say.
type action func() (store.TaskID, string, error)

// A Model is a form.
type Model struct {
	s screen.Shared
	// verb is the footer's word for Enter, and doing the phrase for progress.
	title, about, verb, doing string
	fields                    []*field
	// submit reads the fields.
	submit func() (action, error)

	size     screen.Rect
	at       int
	busy     bool
	progress atomic.Pointer[store.Text]
}

type finished struct {
	form *Model
	task store.TaskID
	said string
	err  error
}

func (m *Model) text(label, placeholder string) *textinput.Model {
	f := &field{label: label, box: screen.TextBox(m.s.Theme)}
	f.box.Placeholder = placeholder
	m.fields = append(m.fields, f)
	m.move(0)
	return &f.box
}

func (m *Model) choice(label string, choices ...string) (chosen *int) {
	f := &field{label: label, box: screen.TextBox(m.s.Theme), choices: choices}
	m.fields = append(m.fields, f)
	return &f.chosen
}

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case screen.Shown:
		m.size = screen.Rect(msg)
		for _, f := range m.fields {
			f.box.Width = max(1, msg.Width-labelWidth-6)
			f.box.SetCursor(f.box.Position()) // scrolls the text to the new width
		}
	case tea.KeyMsg:
		return m.key(msg)
	case finished:
		if msg.form != m {
			break
		}
		if m.busy = false; msg.err != nil {
			return notice.Fail(msg.err)
		}
		return tea.Batch(m.s.Go(screen.GoToTask{Task: msg.task}), notice.Say(notice.Done, msg.said))
	}
	return nil
}

func (m *Model) key(k tea.KeyMsg) tea.Cmd {
	switch f := m.fields[m.at]; {
	case k.Type == tea.KeyEsc || k.Type == tea.KeyCtrlC:
		return m.s.Go(screen.Close{Screen: m})
	case m.busy:
	case k.Type == tea.KeyEnter:
		return m.act()
	case k.Type == tea.KeyTab || k.Type == tea.KeyDown:
		m.move(1)
	case k.Type == tea.KeyShiftTab || k.Type == tea.KeyUp:
		m.move(len(m.fields) - 1)
	case f.choices == nil:
		f.box, _ = f.box.Update(k) // a cursor that does not blink needs no command
	case k.Type == tea.KeySpace:
		f.chosen = (f.chosen + 1) % len(f.choices)
	}
	return nil
}

func (m *Model) move(by int) {
	m.fields[m.at].box.Blur()
	m.at = (m.at + by) % len(m.fields)
	m.fields[m.at].box.Focus()
}

func (m *Model) act() tea.Cmd {
	do, err := m.submit()
	if err != nil {
		return notice.Fail(err)
	}
	m.busy = true
	m.progress.Store(nil)
	return notice.While(m.doing, func() tea.Msg {
		task, said, err := do()
		return finished{m, task, said, err}
	})
}

// View implements [screen.Screen].
func (m *Model) View() []string {
	t, room := m.s.Theme, m.size.Inner()
	var lines []string
	for i, f := range m.fields {
		value, style := f.box.View(), t.Dim
		if f.choices != nil {
			value = f.choices[f.chosen]
		}
		if i == m.at {
			style = t.Key
		}
		if room.Height > 2*len(m.fields)+3 {
			lines = append(lines, "")
		}
		lines = append(lines, t.Row(" "+style.Render(theme.Fit(f.label, labelWidth))+value, room.Width, i == m.at))
	}
	if about := theme.Wrap(m.about, min(room.Width-4, 80)); len(lines)+len(about) < room.Height {
		lines = append(lines, "")
		for _, line := range about {
			lines = append(lines, "  "+t.Dim.Render(line))
		}
	}
	note := ""
	if text := m.progress.Load(); m.busy && text != nil {
		note = screen.Line(*text)
	}
	return t.Frame(m.size.Pane(m.title, note, true), lines[max(0, m.at+1-room.Height):])
}

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	submit, cancel, next := keys.Fixed("enter", m.verb), keys.Fixed("esc", "cancel"), keys.Fixed("tab", "next")
	switch {
	case m.busy:
		return []key.Binding{cancel}
	case m.fields[m.at].choices != nil:
		return []key.Binding{submit, cancel, keys.Fixed("space", "change"), next}
	}
	return []key.Binding{submit, cancel, next}
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return true }
