package diffview

import (
	"cmp"
	"iter"
)

// A position is a line of the screen: one part of a row of a file.
type position struct{ file, row, part int }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.row, q.row), cmp.Compare(p.part, q.part))
}

// A place is a position that outlasts a change of layout or of width.
type place struct {
	file int
	row  row
	// offset is a column in a row of text, and a part in any other.
	offset int
}

func (m *Model) place(p position) place {
	f := m.files[p.file]
	at := place{p.file, m.layout(f).row(p.row), p.part}
	if at.row.isText() {
		at.offset = m.longer(f, at.row).start(p.part)
	}
	return at
}

func (m *Model) locate(at place) position {
	f := m.files[at.file]
	p := position{at.file, m.layout(f).find(at.row), at.offset}
	if at.row.isText() {
		p.part = m.longer(f, m.layout(f).row(p.row)).partAt(at.offset)
	}
	p.part = min(p.part, m.parts(p)-1)
	return p
}

// parts returns how many lines of the screen p's row takes.
func (m *Model) parts(p position) int {
	f := m.files[p.file]
	switch r := m.layout(f).row(p.row); {
	case r.kind == fileTitle:
		return 1 + len(m.notes(f))
	case r.isText():
		return m.longer(f, r).parts() + len(m.commentLines(f, r))
	}
	return 1
}

// next returns the start of the row after p's.
func (m *Model) next(p position) (position, bool) {
	last := m.layout(m.files[p.file]).rows - 1
	switch {
	case p.file == len(m.files)-1 && p.row >= last-1: // the last spacer would part it from nothing
		return p, false
	case p.row == last:
		return position{file: p.file + 1}, true
	}
	return position{file: p.file, row: p.row + 1}, true
}

// step returns the position n lines below p, or above it, or else the last or
// the first.
func (m *Model) step(p position, n int) position {
	for p.part += n; p.part < 0; p.part += m.parts(p) {
		switch {
		case p.row > 0:
			p.row--
		case p.file > 0:
			p.file--
			p.row = m.layout(m.files[p.file]).rows - 1
		default:
			return position{}
		}
	}
	for parts := m.parts(p); p.part >= parts; parts = m.parts(p) {
		next, ok := m.next(p)
		if !ok {
			p.part = parts - 1
			break
		}
		next.part = p.part - parts
		p = next
	}
	return p
}

// below yields up to n positions, from p down.
func (m *Model) below(p position, n int) iter.Seq[position] {
	return func(yield func(position) bool) {
		for p, n, more := p, n, true; more && n > 0; p, more = m.next(p) {
			for parts := m.parts(p); p.part < parts && n > 0; p.part, n = p.part+1, n-1 {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// distance returns how many lines to lies below from, up to a screenful.
func (m *Model) distance(from, to position) int {
	n := 0
	for p := range m.below(from, m.height) {
		if p.compare(to) >= 0 {
			break
		}
		n++
	}
	return n
}

// reveal scrolls as little as shows the cursor with a margin, and leaves no
// room unused at the end.
func (m *Model) reveal() {
	room := min(2, (m.height-1)/2)
	if highest := m.step(m.cursor, -room); m.top.compare(highest) > 0 {
		m.top = highest
	} else if lowest := m.step(m.cursor, room+1-m.height); m.top.compare(lowest) < 0 {
		m.top = lowest
	}
	m.fill()
}

func (m *Model) fill() { m.top = m.step(m.step(m.top, m.height-1), 1-m.height) }

// settle ends a move by the operator.
func (m *Model) settle() {
	m.fill()
	m.held.top, m.held.cursor = m.place(m.top), m.place(m.cursor)
}

// restore returns to where the operator left off, after the rows have changed.
// It does not count as a move, so a size that comes back brings the same screen.
func (m *Model) restore() {
	if m.idle() {
		return
	}
	m.top, m.cursor = m.locate(m.held.top), m.locate(m.held.cursor)
	if m.top.compare(m.cursor) > 0 || m.distance(m.top, m.cursor) >= m.height {
		m.reveal()
	}
	m.fill()
}
