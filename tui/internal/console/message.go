package console

import (
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

const (
	// slow is how long work runs before it shows progress.
	slow = 400 * time.Millisecond
	// fading is how long good news stays. Bad news stays until a key is pressed.
	fading = 5 * time.Second
)

// A messageRow is what the footer has to say besides its keys.
type messageRow struct {
	message  *notice.Message
	work     []*work
	spinning bool
}

type work struct {
	label string
	since time.Time
}

type (
	faded  struct{ message *notice.Message }
	spun   struct{}
	worked struct {
		work   *work
		result tea.Msg
	}
)

// say reports whether msg was for the message row.
func (r *root) say(msg tea.Msg) bool {
	row := &r.row
	switch msg := msg.(type) {
	case notice.Message:
		if row.message = &msg; msg.Tone == notice.Plain || msg.Tone == notice.Done {
			r.do(tea.Tick(fading, func(time.Time) tea.Msg { return faded{&msg} }))
		}
	case faded:
		if row.message == msg.message {
			row.message = nil
		}
	case notice.Work:
		w := &work{msg.Label, r.s.Now()}
		row.work = append(row.work, w)
		r.do(func() tea.Msg { return worked{w, msg.Run()} })
		r.spin()
	case worked:
		row.work = slices.DeleteFunc(row.work, func(w *work) bool { return w == msg.work })
		if msg.result != nil {
			r.do(screen.Send(msg.result))
		}
	case spun:
		row.spinning = false
		r.spin()
	default:
		return false
	}
	return true
}

// spin asks for another frame while there is work, and only then.
func (r *root) spin() {
	if len(r.row.work) > 0 && !r.row.spinning {
		r.row.spinning = true
		r.do(tea.Tick(spinner.MiniDot.FPS, func(time.Time) tea.Msg { return spun{} }))
	}
}

// news returns the message, or else the progress of the oldest work, in at most
// so many lines of a width.
func (r *root) news(width, most int) []string {
	t, m := r.s.Theme, r.row.message
	if m == nil {
		return r.progress()
	}
	mark, style := "", t.Plain
	switch m.Tone {
	case notice.Done:
		mark, style = "✓ ", t.Good
	case notice.Warning:
		mark, style = "! ", t.Warn
	case notice.Failure:
		mark, style = "✗ ", t.Bad
	}
	var lines []string
	for _, line := range theme.Wrap(mark+screen.Line(store.Text(m.Text)), width) {
		lines = append(lines, style.Render(line))
	}
	if m.Hint != "" {
		lines = append(lines, theme.Wrap("hint: "+screen.Line(store.Text(m.Hint)), width)...)
	}
	if len(lines) > most {
		lines = append(lines[:most-1], theme.Cut(lines[most-1]+" …", width))
	}
	return lines
}

func (r *root) progress() []string {
	if len(r.row.work) == 0 {
		return nil
	}
	w, dots := r.row.work[0], spinner.MiniDot
	took := r.s.Now().Sub(w.since)
	if took < slow {
		return nil
	}
	text := r.s.Theme.Accent.Render(dots.Frames[int(took/dots.FPS)%len(dots.Frames)]) + " " + screen.Line(store.Text(w.label))
	if took >= 2*time.Second {
		text += r.s.Theme.Dim.Render(" " + words.Age(took))
	}
	return []string{text}
}
