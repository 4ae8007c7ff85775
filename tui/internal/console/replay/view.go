package replay

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/console/emulator"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

const barHeight = 1

// View implements [screen.Screen].
func (m *Model) View() []string {
	var rows []string
	switch st, selected := m.list.Selected(); {
	case len(m.list.All()) == 0 && !m.loaded:
		rows = m.s.Empty(m.layout.Whole, m.list.Title, "", "Reading the journal…")
	case len(m.list.All()) == 0:
		rows = m.s.Empty(m.layout.Whole, m.list.Title, "There is nothing to replay", "Run a task with `agentgate run -- COMMAND`, and its story appears here.")
	case !selected:
		rows = m.layout.Join(m.list.View(true), m.list.NoMatch(m.layout.Detail))
	case m.open:
		rows = m.detail(st)
	default:
		rows = m.layout.Join(m.list.View(true), m.detail(st))
	}
	return append(rows, m.bar())
}

func (st *step) label() string {
	if st.task == nil {
		return st.of.String()
	}
	return st.task.Label()
}

func (m *Model) clock(t time.Time, layout string) string {
	return t.In(m.s.Now().Location()).Format(layout)
}

func (m *Model) row(st *step, width, _ int) []string {
	t := m.s.Theme
	mark, text := " ", theme.Cut(st.text, width)
	switch {
	case st.milestone:
		p := st.proposal
		sign, state, style := m.s.ProposalState(p)
		switch {
		case st.undo:
			sign, state, style = "↶", "undo", t.Warn
		case p.State == store.Pending:
			state = "proposed"
		}
		mark, text = style.Render(sign), t.Strong.Render(p.ID.String()+" "+state+": ")+screen.Line(p.Title)
	case st.output:
		text = t.Dim.Render(text)
	}
	row := t.Dim.Render(m.clock(st.time, time.TimeOnly)) + " "
	if m.task == 0 {
		id := ""
		if st.of != 0 {
			id = st.of.String()
		}
		row += t.Accent.Render(fmt.Sprintf("%-3s", id)) + " "
	}
	return []string{theme.Cut(row+mark+" "+text, width)}
}

// detailSizes shares the detail between the record and what it concerns.
func (m *Model) detailSizes() (record, subject screen.Rect) {
	if m.open {
		return screen.Rect{}, m.layout.Whole
	}
	subject = m.layout.Detail
	if record.Width = subject.Width; subject.Height >= 20 || subject.Height >= 12 && m.proposal() == nil {
		record.Height = 4
	}
	subject.Height -= record.Height
	return record, subject
}

func (m *Model) detail(st *step) []string {
	above, below := m.detailSizes()
	lines := theme.Wrap(st.text, above.Width-4)
	if room := above.Inner().Height; room > 0 && len(lines) > room {
		lines[room-1] = theme.Cut(strings.Join(lines[room-1:], " "), above.Width-4)
	}
	title := screen.Dotted(fmt.Sprintf("Record %d", st.seq), screen.Line(store.Text(st.kind)), m.clock(st.time, time.DateTime))
	rows := m.s.Theme.Frame(above.Pane(title, "hash "+st.hash.Short(), false), screen.Pad(lines))
	if m.proposal() != nil {
		return append(rows, m.viewer.View()...)
	}
	return append(rows, m.output(st, below)...)
}

func (m *Model) output(st *step, size screen.Rect) []string {
	t := m.s.Theme
	if st.task == nil {
		own, why := m.s.Keys.Replay, "This record belongs to no task"
		if st.of != 0 {
			why = st.of.String() + " was pruned, so only its records' headers are left"
		}
		return m.s.Empty(size, "", why,
			fmt.Sprintf("Press %s to play, or %s to go to the next proposal.", keys.Name(own.Play), keys.Name(own.Next)))
	}
	_, state, _ := m.s.TaskState(*st.task)
	rows, note := []string{t.Dim.Render(" No output so far")}, ""
	if want, first := m.sceneAt(st); first != nil && (m.film == nil || m.film.scene.task != want.task) {
		rows = nil
	} else if first != nil {
		room := size.Padded()
		picture := m.film.Picture(emulator.Window{Width: room.Width, Height: room.Height, Back: m.back, Profile: t.Profile})
		rows, note, m.back = screen.Pad(picture.Rows), picture.Warning, picture.Back
	}
	return t.Frame(size.Pane(screen.Dotted(st.label(), state), note, m.open), rows)
}

// bar shows where the selection is in the whole, and the state of the chain.
func (m *Model) bar() string {
	t, width := m.s.Theme, m.layout.Whole.Width
	state := t.Dim.Render(fmt.Sprintf(" ‖ %d× ", m.player.speed))
	if m.player.playing() {
		state = t.Key.Render(fmt.Sprintf(" ▸ %d× ", m.player.speed))
	}
	chain := m.chain(width >= 100) + " "
	if !m.loaded {
		chain = t.Dim.Render(fmt.Sprintf("read %d… ", len(m.list.All()))) + chain
	}
	track := ""
	steps, at := m.list.Shown()
	if room := width - theme.Width(state+chain) - 2; room > 1 && len(steps) > 0 {
		done := at * (room - 1) / max(1, len(steps)-1)
		track = t.Accent.Render(strings.Repeat("━", done)+"●") + t.Border.Render(strings.Repeat("─", room-done-1))
	}
	return theme.Spread(state+track, chain, width)
}

func (m *Model) chain(roomy bool) string {
	t := m.s.Theme
	switch damage, located := errors.AsType[*store.DamageError](m.fault); {
	case located && damage.Seq > 0:
		return t.Bad.Bold(true).Render(fmt.Sprintf("✗ chain broken at record %d", damage.Seq))
	case m.fault != nil:
		return t.Bad.Bold(true).Render("✗ chain not verified")
	case m.report == nil:
		return t.Dim.Render("verifying the chain…")
	}
	text := t.Good.Render("✓ chain verified")
	if roomy {
		text += t.Dim.Render(fmt.Sprintf(": %s, head %s", words.Count(m.report.Records, "record"), m.report.Head.Short()))
	}
	if n := m.report.Unchecked; n > 0 {
		text += t.Warn.Render(", " + words.Count(n, "content") + " missing")
	}
	return text
}
