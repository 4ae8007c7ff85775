package diffview

import "sort"

// A wrapping divides a line into the parts that fit a width. An ordinary line
// breaks after a space or a comma where it can. A long one breaks at every
// step, so that any part of it is found at once.
//
// A part spans at most one column less than the width. That column takes the
// second half of a wide character, or the line's last cell.
type wrapping struct {
	line  string
	ruler ruler
	step  int
	// starts holds the columns of the parts, and is nil if they follow from step.
	starts []int
}

// longestProse is the length up to which a line is broken between words.
const longestProse = 2 * stride

func wrap(t *text, n, width int) wrapping {
	w := wrapping{line: t.line(n), ruler: t.ruler(n), step: width - 1}
	if w.ruler.width() <= width || len(w.line) > longestProse {
		return w
	}
	w.starts = []int{0}
	start, gap := 0, 0
	for g := range w.ruler.from(w.line, 0) {
		if g.column >= start+w.step && w.ruler.width() > start+width {
			if gap <= start+w.step/2 {
				gap = g.column
			}
			start, w.starts = gap, append(w.starts, gap)
		}
		if g.text == " " || g.text == "," {
			gap = g.column + 1
		}
	}
	return w
}

func (w wrapping) parts() int {
	switch {
	case w.ruler == nil:
		return 1
	case w.starts != nil:
		return len(w.starts)
	}
	return max(1, (w.ruler.width()-2)/w.step+1)
}

// start returns the column at which a part begins, or the last one ends.
func (w wrapping) start(part int) int {
	switch {
	case w.ruler == nil:
		return 0
	case part >= w.parts():
		return w.ruler.width()
	case w.starts != nil:
		return w.starts[part]
	}
	return part * w.step
}

// partAt returns the part that holds a column.
func (w wrapping) partAt(column int) int {
	return sort.Search(w.parts(), func(part int) bool { return w.start(part) > column }) - 1
}

// wrapping returns that of one side of a row. It is zero where there is no line.
func (m *Model) wrapping(f *File, r row, s side) wrapping {
	if r.kind == unchanged {
		s = after
	}
	switch {
	case f.content == nil || !r.isText() || r.line[s] == none:
		return wrapping{}
	case m.cut:
		t := f.content.texts[s]
		return wrapping{line: t.line(r.line[s]), ruler: t.ruler(r.line[s]), starts: []int{0}}
	}
	return wrap(f.content.texts[s], r.line[s], m.columns(f).text)
}

// longer returns the wrapping of the row's side that has more parts.
func (m *Model) longer(f *File, r row) wrapping {
	w := m.wrapping(f, r, r.side())
	if r.kind == changed && r.side() == after {
		if old := m.wrapping(f, r, before); old.parts() > w.parts() {
			return old
		}
	}
	return w
}
