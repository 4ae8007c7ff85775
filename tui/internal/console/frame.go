package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/console/tty"
)

// Frame implements [tty.Model].
func (r *root) Frame() (f tty.Frame) {
	if r.still {
		r.still = false
		return r.drawn
	}
	defer func() { r.drawn = f }()
	defer r.s.Guard.Frame()
	if r.tooSmall() {
		text := fmt.Sprintf("Too small: the console needs %d×%d. Try `agentgate pending`.", minWidth, minHeight)
		return tty.Frame{Rows: theme.Box(theme.Wrap(text, r.size.Width), r.size.Width, r.size.Height)}
	}
	switch front := r.front().(type) {
	case nil:
		f.Rows = slices.Concat([]string{r.header()}, r.absent())
	case screen.Terminal:
		f.Rows = front.View()
		f.Cursor = front.Cursor()
	default:
		f.Rows = slices.Concat([]string{r.header()}, front.View())
	}
	footer := r.footer()
	f.Rows = append(f.Rows[:r.size.Height-len(footer)], footer...)
	return f
}

// absent fills the body while there is no supervisor to show.
func (r *root) absent() []string {
	if r.link.lost == nil {
		return r.s.Empty(r.body(nil), "", "", "")
	}
	return r.s.Empty(r.body(nil), "", "The supervisor has stopped",
		fmt.Sprintf("Proposals and staged work are kept. The console connects again as soon as one runs; press %s to start it.", keys.Name(r.s.Keys.Open)))
}

func (r *root) header() string {
	t, b, width := r.s.Theme, r.s.Board, r.size.Width
	var parts []string
	if width >= 100 || len(r.tabs) == 0 {
		parts = append(parts, t.Strong.Render(" agentgate "))
	}
	for i, name := range []string{inboxTab: "Inbox", tasksTab: "Tasks", historyTab: "History", grantsTab: "Grants"}[:len(r.tabs)] {
		number := keys.Name(r.tabKeys()[i])
		switch {
		case i == r.tab && len(r.stack) == 0:
			parts = append(parts, t.Tab.Render(" "+number+" "+name+" "))
		case width < 72:
			parts = append(parts, t.Dim.Render(" "+number+" "))
		default:
			parts = append(parts, t.Dim.Render(" "+number+" ")+name+" ")
		}
	}
	if n := len(r.stack); n > 0 && r.stack[n-1].name != "" {
		parts = append(parts, t.Tab.Render(" "+r.stack[n-1].name+" "))
	}
	left := strings.Join(parts, "")

	var counts []string
	switch pending := len(b.Pending()); {
	case r.s.Client == nil:
		counts = append(counts, t.Dim.Render("read-only"))
	case r.link.lost != nil:
		counts = append(counts, t.Bad.Render("✗ disconnected"))
	default:
		if b.Blocking > 0 {
			counts = append(counts, t.Alert.Render(fmt.Sprintf(" ● %d blocking ", b.Blocking)))
		}
		if b.Alerted > 0 {
			counts = append(counts, t.Bad.Render(fmt.Sprintf("! %d alerted", b.Alerted)))
		}
		if pending > 0 {
			counts = append(counts, t.Warn.Render(fmt.Sprintf("%d pending", pending)))
		}
		if b.Live > 0 {
			counts = append(counts, t.Dim.Render(fmt.Sprintf("%d live", b.Live)))
		}
	}
	for len(counts) > 1 && theme.Width(left+strings.Join(counts, "  "))+2 > width {
		counts = counts[:len(counts)-1]
	}
	return theme.Spread(left, strings.Join(counts, "  ")+" ", width)
}

// footer returns the last row, after those that a long message takes from the body.
func (r *root) footer() []string {
	k, width := r.s.Keys, r.size.Width
	var left, right string
	var now []key.Binding
	front := r.front()
	switch {
	case front != nil:
		now = front.Keys()
	case r.link.lost != nil:
		now = []key.Binding{keys.As(k.Open, "start it"), k.Quit}
	}
	task, attached := front.(screen.Terminal)
	if attached {
		left, right = task.Status()
	} else if front != nil && !front.Typing() && width >= 72 {
		right = r.hints([]key.Binding{k.Help, k.Quit}, width) + " "
	} else if front != nil && !front.Typing() {
		right = r.s.Theme.Key.Render(keys.Name(k.Help)) + " "
	}

	var rows []string
	left += " "
	room := func() int { return width - theme.Width(left+right) - 2 }
	if news := r.news(width-2, r.size.Height/2); len(news) == 1 && theme.Width(news[0]) <= room() {
		left += news[0] + "   "
	} else {
		for _, line := range news {
			rows = append(rows, theme.Fit(" "+line, width))
		}
	}
	last := theme.Spread(strings.TrimRight(left+r.hints(now, room()), " "), right, width)
	if attached {
		last = r.s.Theme.Bar(last)
	}
	return append(rows, last)
}

// hints spells as many of the keys as fit.
func (r *root) hints(bindings []key.Binding, width int) string {
	t, line := r.s.Theme, ""
	for _, b := range bindings {
		hint := t.Key.Render(b.Help().Key) + " " + t.Dim.Render(b.Help().Desc)
		if line != "" {
			hint = "  " + hint
		}
		if width -= theme.Width(hint); width < 0 {
			break
		}
		line += hint
	}
	return line
}
