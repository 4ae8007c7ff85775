package review

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// A prompt is a box at the foot of the review. It closes itself.
type prompt interface {
	press(tea.KeyMsg) tea.Cmd
	keys() []key.Binding
	// resize offers the prompt some room, and returns the height that it takes.
	resize(width, height int) int
	view() []string
}

// A textBox asks for one line.
type textBox struct {
	m *Model
	// verb says what Enter does.
	title, verb   string
	input         textinput.Model
	submit        func(text string) tea.Cmd
	width, height int
	// guarded is set if Enter counts only once the box could be seen.
	guarded bool
}

// longestText bounds what a box takes, a paste included.
const longestText = 10_000

func (m *Model) askText(title, verb, placeholder, text string, submit func(string) tea.Cmd) *textBox {
	input := screen.TextBox(m.theme)
	input.Placeholder, input.CharLimit = placeholder, longestText
	input.SetValue(text)
	input.Focus()
	box := &textBox{m: m, title: title, verb: verb, input: input, submit: submit}
	m.prompt = box
	return box
}

func (b *textBox) press(k tea.KeyMsg) (cmd tea.Cmd) {
	switch k.Type {
	case tea.KeyEsc, tea.KeyCtrlC:
		b.m.prompt = nil
	case tea.KeyEnter:
		if err := b.m.guard.Check(b.m.asking(b.title)); b.guarded && err != nil {
			return notice.Say(notice.Warning, err.Error())
		}
		b.m.prompt = nil
		cmd = b.submit(strings.TrimSpace(b.input.Value()))
	default:
		b.input, cmd = b.input.Update(k)
	}
	return cmd
}

func (b *textBox) keys() []key.Binding {
	return []key.Binding{keys.Fixed("enter", b.verb), keys.Fixed("esc", "cancel")}
}

func (b *textBox) resize(width, height int) int {
	if b.height = min(3, height); width != b.width {
		b.width, b.input.Width = width, max(1, width-5)
		b.input.SetCursor(b.input.Position()) // scrolls it into the new width
	}
	return b.height
}

func (b *textBox) view() []string {
	b.m.guard.Drawn(b.m.asking(b.title))
	return b.m.theme.Frame(theme.Pane{Title: b.title, Focused: true, Width: b.width, Height: b.height}, []string{" " + b.input.View()})
}

// A choice is a key, with the footer's word for it, and what it does.
type choice struct {
	key key.Binding
	do  func() tea.Cmd
}

// A question waits for one of a few keys. Like a proposal, it has to have been
// seen before a key answers it.
type question struct {
	m       *Model
	title   string
	page    page
	choices []choice
}

func (m *Model) ask(title string, paragraphs []paragraph, choices ...choice) {
	var offer []string
	for _, c := range choices {
		offer = append(offer, keys.Name(c.key)+" to "+c.key.Help().Desc)
	}
	how := paragraph{text: "Press " + strings.Join(offer, ", ") + ", or " + keys.Name(m.keys.Back) + " to go back.", style: &m.theme.Strong}
	q := &question{m: m, title: title, choices: choices}
	q.page.set(append(slices.Clip(paragraphs), how))
	m.prompt = q
}

// asking returns the subject that is a prompt about the proposal.
func (m *Model) asking(title string) guard.Subject {
	s := guard.Of(m.proposal)
	s.Question = title
	return s
}

func (q *question) press(k tea.KeyMsg) tea.Cmd {
	m := q.m
	for _, c := range q.choices {
		if !key.Matches(k, c.key) {
			continue
		}
		if err := m.guard.Check(m.asking(q.title)); err != nil {
			return notice.Say(notice.Warning, err.Error())
		}
		m.prompt = nil
		return c.do()
	}
	if key.Matches(k, m.keys.Back, m.keys.Deny, m.keys.Quit) {
		m.prompt = nil
	} else {
		q.page.press(m.keys, k)
	}
	return nil
}

func (q *question) keys() []key.Binding {
	var bindings []key.Binding
	for _, c := range q.choices {
		bindings = append(bindings, c.key)
	}
	return append(append(bindings, q.m.keys.Back), q.page.keys(q.m.keys)...)
}

func (q *question) resize(width, height int) int {
	q.page.resize(width, height)
	q.page.resize(width, min(height, len(q.page.lines)+2))
	return q.page.height
}

func (q *question) view() []string {
	if q.page.rows() > 0 {
		q.m.guard.Drawn(q.m.asking(q.title))
	}
	return q.page.frame(q.m.theme, q.title, true)
}
