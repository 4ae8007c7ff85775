package screen

import (
	"agentgate/store"
	"agentgate/tui/internal/console/theme"
)

// A Rect is a size in cells.
type Rect struct{ Width, Height int }

// A Layout shares a screen between a list and the detail of its selection. It
// depends on the size alone, so nothing moves when the list grows.
type Layout struct {
	Whole, List, Detail Rect
	// Beside is set if the detail is to the right of the list, not below it.
	Beside bool
}

// Split returns the layout for a size.
func Split(s Shown) Layout {
	l := Layout{Whole: Rect(s)}
	if l.Beside = s.Width > theme.StackWidth; l.Beside {
		l.List = Rect{min(max(s.Width*34/100, 36), 60), s.Height}
		l.Detail = Rect{s.Width - l.List.Width, s.Height}
		return l
	}
	rows := 1
	if s.Height >= 14 {
		rows = min((s.Height-4)/6*2, 12)
	}
	l.List = Rect{s.Width, min(rows+2, s.Height)}
	l.Detail = Rect{s.Width, s.Height - l.List.Height}
	return l
}

// Widened returns l with more room for a list whose items are sentences.
func (l Layout) Widened() Layout {
	if l.Beside {
		l.List.Width = min(l.Whole.Width*42/100, 80)
		l.Detail.Width = l.Whole.Width - l.List.Width
	} else if l.Detail.Height >= 14 {
		l.List.Height, l.Detail.Height = l.List.Height+2, l.Detail.Height-2
	}
	return l
}

// Join puts the two parts together.
func (l Layout) Join(list, detail []string) []string {
	if l.Beside {
		return theme.Beside(list, detail)
	}
	return append(list, detail...)
}

// Pane returns a pane of this size.
func (r Rect) Pane(title, note string, focused bool) theme.Pane {
	return theme.Pane{Title: title, Note: note, Focused: focused, Width: r.Width, Height: r.Height}
}

// Inner returns the room inside a pane of this size.
func (r Rect) Inner() Rect { return Rect{max(0, r.Width-2), max(0, r.Height-2)} }

// Padded returns the room inside a pane of this size, less a margin on the left.
func (r Rect) Padded() Rect { return Rect{max(0, r.Width-3), r.Inner().Height} }

// Pad puts lines after a pane's margin.
func Pad(lines []string) []string {
	padded := make([]string, len(lines))
	for i, line := range lines {
		padded[i] = " " + line
	}
	return padded
}

// Empty returns a pane that has nothing to show, and says what to do next.
func (s Shared) Empty(size Rect, title, headline, advice string) []string {
	room := size.Inner()
	return s.Theme.Frame(size.Pane(title, "", false), s.Theme.Empty(headline, advice, room.Width, room.Height))
}

// Size returns r as the size of a terminal.
func (r Rect) Size() store.Size { return store.Size{Columns: r.Width, Rows: r.Height} }
