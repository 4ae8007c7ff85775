package diffview

import (
	"sort"

	"agentgate/store"
)

// none stands for no line, and no hunk.
const none = -1

// A row is one item of a file's display. It takes several lines of the screen
// if it wraps or has notes.
type row struct {
	kind rowKind
	hunk int
	// line is the row's line on each side, counted from 0.
	line [2]int
}

type rowKind uint8

const (
	fileTitle rowKind = iota
	hunkTitle
	unchanged
	changed
	noNewline // on the sides where line is set
	spacer
)

// isText reports whether the row shows lines of the file.
func (r row) isText() bool { return r.kind == unchanged || r.kind == changed }

// side returns the side that stands for the row: the new one, if it has both.
func (r row) side() side {
	if r.line[after] == none {
		return before
	}
	return after
}

// A run is a row and those like it that follow.
type run struct {
	row
	// first is the index of its first row.
	first int
	count [2]int
}

// A layout lists a file's rows. Its size follows the edits, not the lines.
type layout struct {
	plan
	runs []run
	rows int
	// titles holds the row of each hunk's title.
	titles []int
}

// A plan is all that a layout depends on, apart from the hunks.
type plan struct {
	split   bool
	context int
	// shape is nil until the file is read. Its end is not laid out until then.
	shape *shape
}

func layOut(hunks []store.Hunk, p plan) *layout {
	l := &layout{plan: p, titles: make([]int, len(hunks))}
	l.mark(fileTitle, none)
	shown := 0 // old lines that are laid out, or passed over
	for h, hunk := range hunks {
		l.titles[h] = l.rows
		l.mark(hunkTitle, h)
		if len(hunk) == 0 {
			continue
		}
		shown = max(shown, hunk[0].Old-p.context)
		for _, e := range hunk {
			l.same(h, shown, e.New-(e.Old-shown), e.Old-shown)
			if p.split {
				l.add(row{changed, h, [2]int{e.Old, e.New}}, e.OldEnd-e.Old, e.NewEnd-e.New)
			} else {
				l.add(row{changed, h, [2]int{e.Old, none}}, e.OldEnd-e.Old, 0)
				l.add(row{changed, h, [2]int{none, e.New}}, 0, e.NewEnd-e.New)
			}
			shown = e.OldEnd
		}
		last, trail := hunk[len(hunk)-1], 0
		if h+1 < len(hunks) && len(hunks[h+1]) > 0 {
			trail = min(p.context, (hunks[h+1][0].Old-shown)/2)
		} else if p.shape != nil {
			trail = min(p.context, p.shape.lines[before]-shown)
		}
		l.same(h, shown, last.NewEnd, trail)
		if shown += trail; p.shape != nil && h == len(hunks)-1 && shown == p.shape.lines[before] {
			l.ending(h)
		}
	}
	l.mark(spacer, none)
	return l
}

func (l *layout) add(r row, olds, news int) {
	if rows := max(olds, news); rows > 0 {
		l.runs = append(l.runs, run{r, l.rows, [2]int{olds, news}})
		l.rows += rows
	}
}

func (l *layout) mark(kind rowKind, hunk int) { l.add(row{kind, hunk, [2]int{none, none}}, 1, 1) }

func (l *layout) same(hunk, old, now, count int) {
	l.add(row{unchanged, hunk, [2]int{old, now}}, count, count)
}

func (l *layout) ending(hunk int) {
	r := row{noNewline, hunk, [2]int{none, none}}
	for s, unfinished := range l.shape.unfinished {
		if unfinished {
			r.line[s] = l.shape.lines[s]
		}
	}
	if r.line != [2]int{none, none} {
		l.add(r, 1, 1)
	}
}

// row returns the row with an index.
func (l *layout) row(index int) row {
	r := l.runs[sort.Search(len(l.runs), func(i int) bool { return l.runs[i].first > index })-1]
	for s, count := range r.count {
		if offset := index - r.first; offset < count {
			r.line[s] += offset
		} else {
			r.line[s] = none
		}
	}
	return r.row
}

// find returns the index of a row from another layout of the same file. A line
// that is no longer shown gives its hunk's title.
func (l *layout) find(r row) int {
	switch r.kind {
	case fileTitle:
		return 0
	case spacer:
		return l.rows - 1
	case hunkTitle:
		return l.titles[r.hunk]
	}
	s := r.side()
	for _, run := range l.runs {
		if offset := r.line[s] - run.line[s]; run.kind == r.kind && offset >= 0 && offset < run.count[s] {
			return run.first + offset
		}
	}
	return l.titles[r.hunk]
}
