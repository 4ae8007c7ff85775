package diffview

import "sort"

// Move takes the cursor down by n lines, or up if n is negative.
func (m *Model) Move(n int) {
	if !m.idle() {
		m.cursor = m.step(m.cursor, n)
		m.reveal()
		m.settle()
	}
}

// Page scrolls by n screens, less a line that stays in sight.
func (m *Model) Page(n int) {
	if !m.idle() {
		n *= max(1, m.height-1)
		m.top, m.cursor = m.step(m.top, n), m.step(m.cursor, n)
		m.settle()
	}
}

// End goes to the last line.
func (m *Model) End() {
	if !m.idle() {
		last := len(m.files) - 1
		m.cursor = position{last, m.layout(m.files[last]).rows - 2, 0}
		m.cursor.part = m.parts(m.cursor) - 1
		m.top = m.cursor
		m.settle()
	}
}

// Show goes to the title of a file, by its index in [Model.Files].
func (m *Model) Show(file int) {
	if !m.idle() {
		m.jump(position{file: min(max(file, 0), len(m.files)-1)})
	}
}

// jump puts the cursor on a title, at the top. A first hunk brings its file's
// title and notes along, if they leave it room.
func (m *Model) jump(p position) {
	m.top, m.cursor = p, p
	if title := (position{file: p.file}); p.row == 1 && m.parts(title) <= m.height/2 {
		m.top = title
	}
	m.settle()
}

// NextFile goes to the title of the next file.
func (m *Model) NextFile() {
	if m.cursor.file+1 < len(m.files) {
		m.Show(m.cursor.file + 1)
	}
}

// PreviousFile goes to the nearest title of a file above the cursor.
func (m *Model) PreviousFile() {
	if m.cursor.row <= 1 {
		m.Show(m.cursor.file - 1)
	} else {
		m.Show(m.cursor.file)
	}
}

// NextHunk goes to the next hunk, or to a file that has none.
func (m *Model) NextHunk() {
	if m.idle() {
		return
	}
	titles := m.layout(m.files[m.cursor.file]).titles
	if i := sort.SearchInts(titles, m.cursor.row+1); i < len(titles) {
		m.jump(position{m.cursor.file, titles[i], 0})
	} else if file := m.cursor.file + 1; file < len(m.files) {
		m.jump(position{file, min(1, len(m.files[file].Hunks)), 0})
	}
}

// PreviousHunk goes to the nearest start of a hunk above the cursor, or to a
// file that has none.
func (m *Model) PreviousHunk() {
	if m.idle() {
		return
	}
	p := position{file: m.cursor.file}
	titles := m.layout(m.files[p.file]).titles
	if titles = titles[:sort.SearchInts(titles, m.cursor.row)]; len(titles) == 0 && p.file > 0 {
		p.file--
		titles = m.layout(m.files[p.file]).titles
	}
	if len(titles) > 0 {
		p.row = titles[len(titles)-1]
	}
	m.jump(p)
}

// Pan scrolls cut lines to the right by half their room, or left if n is -1. It
// stops at the end of the longest on screen.
func (m *Model) Pan(n int) {
	if m.idle() || !m.cut {
		return
	}
	if n < 0 || m.Where().Right {
		m.left = max(0, m.left+n*max(1, m.columns(m.files[m.cursor.file]).text/2))
	}
}

// Where is the operator's place in a change.
type Where struct {
	// File is an index of [Model.Files]. Hunk counts from 1, and is 0 outside one.
	File, Hunk int
	// Line counts from 1 in the proposed file, or in the old one if Old is set. It
	// is 0 where the cursor is not on a line.
	Line int
	Old  bool
	// Below and Right say where more lies out of sight.
	Below, Right bool
	// Within is the file at the top of the screen, if its title is out of sight.
	Within *File
}

// Where returns the operator's place.
func (m *Model) Where() Where {
	if m.idle() {
		return Where{}
	}
	r := m.layout(m.files[m.cursor.file]).row(m.cursor.row)
	w := Where{File: m.cursor.file, Hunk: r.hunk + 1}
	if f := m.files[m.top.file]; m.top != (position{file: m.top.file}) && m.top.row < m.layout(f).rows-1 {
		w.Within = f
	}
	if r.isText() {
		w.Line, w.Old = r.line[r.side()]+1, r.side() == before
	}
	shown := 0
	for p := range m.below(m.top, m.height+1) {
		if shown++; shown > m.height {
			w.Below = true
		} else if f := m.files[p.file]; m.cut {
			w.Right = w.Right || f.width(m.layout(f).row(p.row)) > m.left+m.columns(f).text
		}
	}
	return w
}

// ToggleViewed marks the current file as viewed and goes to the next that is
// not, or clears its mark.
func (m *Model) ToggleViewed() {
	if m.idle() {
		return
	}
	f := m.files[m.cursor.file]
	f.Viewed, f.unseen = !f.Viewed, none
	for i := 1; f.Viewed && i < len(m.files); i++ {
		if next := (m.cursor.file + i) % len(m.files); !m.files[next].Viewed {
			m.Show(next)
			return
		}
	}
}

// Witness counts what is on screen towards its files' viewed marks.
func (m *Model) Witness() {
	if m.idle() {
		return
	}
	for p := range m.below(m.top, m.height) {
		f := m.files[p.file]
		if p.row != f.unseen || f.waiting() || f.Unreadable() || p.part != m.parts(p)-1 {
			continue
		}
		if f.unseen++; f.unseen == m.layout(f).rows-1 {
			f.Viewed, f.unseen = true, none
		}
	}
}
