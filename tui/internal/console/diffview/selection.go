package diffview

import (
	"cmp"
	"slices"

	"agentgate/store"
)

// A Share says how much of something is selected.
type Share int

// The shares.
const (
	Nothing Share = iota
	Some
	All
)

// units returns how many parts of the file can be selected.
func (f *File) units() int { return max(1, len(f.Hunks)) }

func (f *File) isPicked(hunk int) bool { return f.picks > 0 && f.picked[hunk] }

// ShareOf says how much of some files is selected.
func ShareOf(files ...*File) Share {
	picks, units := 0, 0
	for _, f := range files {
		picks, units = picks+f.picks, units+f.units()
	}
	switch picks {
	case 0:
		return Nothing
	case units:
		return All
	}
	return Some
}

func (m *Model) pick(f *File, hunk int, picked bool) {
	if f.isPicked(hunk) == picked {
		return
	}
	if f.picked == nil {
		f.picked = make([]bool, f.units())
	}
	by := -1
	if picked {
		by = 1
	}
	f.picked[hunk], f.picks, m.picks = picked, f.picks+by, m.picks+by
}

// Selecting reports whether anything is selected.
func (m *Model) Selecting() bool { return m.picks > 0 }

// Toggle selects the hunk at the cursor, or the file if the cursor is in none,
// or takes it out of the selection.
func (m *Model) Toggle() {
	if m.idle() {
		return
	}
	f := m.files[m.cursor.file]
	switch r := m.layout(f).row(m.cursor.row); {
	case r.hunk != none:
		m.pick(f, r.hunk, !f.isPicked(r.hunk))
	case r.kind == fileTitle:
		m.ToggleFiles(f)
	}
}

// ToggleFiles selects files whole or, if they all are, takes them out.
func (m *Model) ToggleFiles(files ...*File) {
	picked := ShareOf(files...) != All
	for _, f := range files {
		for hunk := range f.units() {
			m.pick(f, hunk, picked)
		}
	}
}

// Selection returns what is selected. It is nil for everything, and for nothing.
func (m *Model) Selection() store.Selection {
	if ShareOf(m.files...) != Some {
		return nil
	}
	var selection store.Selection
	for _, f := range m.inOrder() {
		pick := store.Pick{Path: f.Path}
		switch ShareOf(f) {
		case Nothing:
			continue
		case Some:
			for hunk, picked := range f.picked {
				if picked {
					pick.Hunks = append(pick.Hunks, hunk+1)
				}
			}
		}
		selection = append(selection, pick)
	}
	return selection
}

// Selected counts the files with a part in the selection, their selected hunks,
// and the hunks of the whole change.
func (m *Model) Selected() (files, hunks, allHunks int) {
	for _, f := range m.files {
		files, hunks, allHunks = files+min(f.picks, 1), hunks+min(f.picks, len(f.Hunks)), allHunks+len(f.Hunks)
	}
	return files, hunks, allHunks
}

// inOrder returns the files in the order of the change.
func (m *Model) inOrder() []*File {
	files := make([]*File, len(m.files))
	for _, f := range m.files {
		files[f.order] = f
	}
	return files
}

// Decided replaces the operator's selection and comments with a decision's.
func (m *Model) Decided(d store.Decision) {
	m.decided, m.picks = true, 0
	byPath := make(map[store.Text]*File, len(m.files))
	for _, f := range m.files {
		f.picked, f.picks, f.comments = nil, 0, nil
		byPath[f.Path] = f
	}
	for _, pick := range d.Selection {
		f := byPath[pick.Path]
		if f == nil {
			continue
		}
		if len(pick.Hunks) == 0 {
			m.ToggleFiles(f)
		}
		for _, n := range pick.Hunks {
			if n >= 1 && n <= len(f.Hunks) {
				m.pick(f, n-1, true)
			}
		}
	}
	for _, c := range d.Comments {
		if f := byPath[c.Path]; f != nil {
			f.setComment(c)
		}
	}
	m.restore()
}

// Reopen lets the selection be changed again, after an approval that failed.
func (m *Model) Reopen() { m.decided = false }

// A lineOf names a line of a file, counted from 0.
type lineOf struct {
	side side
	line int
}

func (f *File) setComment(c store.Comment) {
	at := lineOf{after, c.Line - 1}
	if c.Old {
		at.side = before
	}
	if f.comments == nil {
		f.comments = map[lineOf]store.Text{}
	}
	if f.comments[at] = c.Text; c.Text == "" {
		delete(f.comments, at)
	}
}

// CommentHere returns the comment on the cursor's line, which may have no text
// yet. It returns false if the cursor is not on a line.
func (m *Model) CommentHere() (store.Comment, bool) {
	w := m.Where()
	if w.Line == 0 {
		return store.Comment{}, false
	}
	f := m.files[w.File]
	s := m.layout(f).row(m.cursor.row).side()
	return store.Comment{Path: f.Path, Line: w.Line, Old: w.Old, Text: f.comments[lineOf{s, w.Line - 1}]}, true
}

// SetComment adds or replaces a comment, or deletes it if it has no text.
func (m *Model) SetComment(c store.Comment) {
	if i := slices.IndexFunc(m.files, func(f *File) bool { return f.Path == c.Path }); i >= 0 {
		m.files[i].setComment(c)
		m.restore()
	}
}

// Comments returns every comment, in order of file and line.
func (m *Model) Comments() []store.Comment {
	var all []store.Comment
	for _, f := range m.files {
		for at, text := range f.comments {
			all = append(all, store.Comment{Path: f.Path, Line: at.line + 1, Old: at.side == before, Text: text})
		}
	}
	slices.SortFunc(all, func(a, b store.Comment) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	})
	return all
}
