// Package diffview shows the files of a change as one scrolling diff, and holds
// what the operator marks in it: a selection, comments, and what was viewed.
//
// It draws the hunks that the proposal stores, and never computes any. Work
// follows what is visible: a file is laid out when the screen first reaches it,
// its content is read and coloured in the background, and a frame reads only the
// cells that it shows, however long the file or the line.
package diffview

import (
	"context"
	"slices"
	"strconv"

	"agentgate/store"
	"agentgate/tui/internal/console/theme"
)

// contexts are the steps by which unchanged lines are shown around a hunk.
var contexts = [...]int{3, 10, 30, 100, 1 << 30}

// A File is a file of the change, with what the operator has made of it.
type File struct {
	store.File
	Added, Removed int
	// Risks say why to look twice.
	Risks []store.Risk
	// Viewed is set by hand, or once every row has been on screen in order.
	Viewed bool

	// order is its index in the change.
	order int
	// picked has an element for each hunk, or one for a file that has none.
	picked   []bool
	picks    int
	comments map[lineOf]store.Text
	// context is an index of contexts.
	context int
	// unseen is the first row that has not been on screen, or none once Viewed
	// has been settled.
	unseen int

	layout  *layout
	shape   *shape
	content *content
	err     error
}

// waiting reports whether the file has lines that are yet to be read.
func (f *File) waiting() bool { return len(f.Hunks) > 0 && f.content == nil && f.err == nil }

// Unreadable reports whether its content could not be read.
func (f *File) Unreadable() bool { return f.err != nil }

// A Model is a scrolling diff.
type Model struct {
	ctx      context.Context
	contents store.ContentReader
	theme    *theme.Theme
	pens     *pens
	files    []*File
	// digits is the width of the highest line number near any hunk.
	digits int

	width, height int
	split, cut    bool
	// left is how many columns are scrolled out of sight while lines are cut.
	left        int
	top, cursor position
	// held is where the operator last put top and cursor, in any layout.
	held struct{ top, cursor place }

	picks   int
	decided bool
	search  search

	reading map[int]bool
	bytes   int
	tinting map[block]bool
	tints   map[block][]tint
}

// New returns the diff of a change, with the risky files first. Its background
// work ends with ctx.
func New(ctx context.Context, from store.ContentReader, t *theme.Theme, files []store.File, risks []store.Risk) *Model {
	m := &Model{
		ctx: ctx, contents: from, theme: t, pens: newPens(t),
		reading: map[int]bool{}, tinting: map[block]bool{}, tints: map[block][]tint{},
	}
	risksOf := map[store.Text][]store.Risk{}
	for _, risk := range risks {
		risksOf[risk.Path] = append(risksOf[risk.Path], risk)
	}
	all := make([]File, len(files))
	var rest []*File
	highest := 100
	for i, file := range files {
		f := &all[i]
		f.File, f.order, f.Risks = file, i, risksOf[file.Path]
		if n := len(file.Hunks); n > 0 && len(file.Hunks[n-1]) > 0 {
			last := file.Hunks[n-1][len(file.Hunks[n-1])-1]
			highest = max(highest, max(last.OldEnd, last.NewEnd)+contexts[0])
		}
		if file.From != "" {
			f.Risks = slices.Concat(f.Risks, risksOf[file.From])
		}
		if f.Added, f.Removed = file.Counts(); len(f.Risks) > 0 {
			m.files = append(m.files, f)
		} else {
			rest = append(rest, f)
		}
	}
	m.files, m.digits = append(m.files, rest...), len(strconv.Itoa(highest))
	return m
}

// Files returns the files in the order shown.
func (m *Model) Files() []*File { return m.files }

// idle reports whether there is nothing to show, or nowhere to show it.
func (m *Model) idle() bool { return len(m.files) == 0 || m.width <= 0 || m.height <= 0 }

// A Look is the size and manner of the display.
type Look struct {
	Width, Height int
	// Split puts the sides of a modified file beside each other.
	Split bool
	// Cut cuts long lines at the edge, where they would wrap.
	Cut bool
}

// SetLook changes the display, and keeps the operator's place.
func (m *Model) SetLook(l Look) {
	if l == (Look{m.width, m.height, m.split, m.cut}) {
		return
	}
	if m.width, m.height, m.split, m.cut = l.Width, l.Height, l.Split, l.Cut; !m.cut {
		m.left = 0
	}
	m.restore()
}

// Widen shows more of the current file around its hunks, or less if by is -1.
func (m *Model) Widen(by int) {
	if m.idle() {
		return
	}
	above := m.distance(m.top, m.cursor)
	f := m.files[m.cursor.file]
	f.context = min(max(f.context+by, 0), len(contexts)-1)
	m.restore()
	m.top = m.step(m.cursor, -above)
	m.settle()
}

func (m *Model) plan(f *File) plan {
	return plan{m.split && f.Before.Size > 0 && f.After.Size > 0, contexts[f.context], f.shape}
}

func (m *Model) layout(f *File) *layout {
	if old, p := f.layout, m.plan(f); old == nil || old.plan != p {
		f.layout = layOut(f.Hunks, p)
		if f.unseen > 0 {
			f.unseen = f.layout.find(old.row(f.unseen))
		}
	}
	return f.layout
}
