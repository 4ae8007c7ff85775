package diff

import (
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"agentgate/store"
)

const (
	// window is the most lines a side that go-diff is given at once. Its cost
	// grows with the square of that.
	window = 512
	// effort bounds one comparison, in steps of a few nanoseconds.
	effort = 1 << 28
	// hashSteps is what looking a line up in a map costs, in those steps.
	hashSteps = 16
)

// A version is one side of a comparison.
type version struct {
	lines [][]byte
	// ids are equal where lines are, across both sides.
	ids     []int32
	changed []bool
}

// compare returns the edits from before to after, in order. No two touch.
func compare(before, after [][]byte, place placement) []store.Edit {
	known := make(map[string]int32, len(before))
	a, b := number(before, known), number(after, known)

	// A line that the other side lacks cannot match. Leaving those out makes a
	// rewrite as cheap as a small edit.
	m := matcher{steps: effort}
	var atA, atB []int
	m.a, atA = a.sharedWith(b, len(known))
	m.b, atB = b.sharedWith(a, len(known))
	m.keep = func(i, j int) { a.changed[atA[i]], b.changed[atB[j]] = false, false }
	m.match(store.Edit{OldEnd: len(m.a), NewEnd: len(m.b)})

	a.slide(b, place)
	b.slide(a, place)
	return editsBetween(a.changed, b.changed)
}

// number returns a version whose lines all count as changed.
func number(lines [][]byte, known map[string]int32) version {
	v := version{lines, make([]int32, len(lines)), make([]bool, len(lines))}
	for i, line := range lines {
		id, ok := known[string(line)]
		if !ok {
			id = int32(len(known))
			known[string(line)] = id
		}
		v.ids[i], v.changed[i] = id, true
	}
	return v
}

// sharedWith returns the lines of v that other has too, and where each stands.
func (v version) sharedWith(other version, distinct int) (ids []int32, at []int) {
	has := make([]bool, distinct)
	for _, id := range other.ids {
		has[id] = true
	}
	for i, id := range v.ids {
		if has[id] {
			ids, at = append(ids, id), append(at, i)
		}
	}
	return ids, at
}

func editsBetween(a, b []bool) []store.Edit {
	var edits []store.Edit
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		edit := store.Edit{Old: i, New: j}
		i, j = endOfRun(a, i), endOfRun(b, j)
		if edit.OldEnd, edit.NewEnd = i, j; i > edit.Old || j > edit.New {
			edits = append(edits, edit)
		}
	}
	return edits
}

func endOfRun(changed []bool, i int) int {
	for i < len(changed) && changed[i] {
		i++
	}
	return i
}

// A matcher finds lines that a and b keep in common, until its steps run out.
type matcher struct {
	a, b  []int32
	keep  func(i, j int)
	steps int
}

// A pair is a line of a and an equal line of b.
type pair struct{ i, j int }

// match works on the region r. One too large for go-diff is cut at its anchors
// or, if it is too repetitive to have any, taken a window at a time.
func (m *matcher) match(r store.Edit) {
	r = m.trim(r)
	if m.open(r) && !fits(r) {
		for _, p := range m.anchors(r) {
			m.match(store.Edit{Old: r.Old, OldEnd: p.i, New: r.New, NewEnd: p.j})
			m.keep(p.i, p.j)
			r.Old, r.New = p.i+1, p.j+1
		}
	}
	for r = m.trim(r); m.open(r); r = m.trim(r) {
		r = m.advance(r)
	}
}

func (m *matcher) open(r store.Edit) bool { return m.steps > 0 && r.Old < r.OldEnd && r.New < r.NewEnd }

func fits(r store.Edit) bool { return r.OldEnd-r.Old <= window && r.NewEnd-r.New <= window }

// trim keeps the lines that r's sides begin and end with, and returns the rest.
func (m *matcher) trim(r store.Edit) store.Edit {
	for r.Old < r.OldEnd && r.New < r.NewEnd && m.a[r.Old] == m.b[r.New] {
		m.keep(r.Old, r.New)
		r.Old, r.New = r.Old+1, r.New+1
	}
	for r.Old < r.OldEnd && r.New < r.NewEnd && m.a[r.OldEnd-1] == m.b[r.NewEnd-1] {
		r.OldEnd, r.NewEnd = r.OldEnd-1, r.NewEnd-1
		m.keep(r.OldEnd, r.NewEnd)
	}
	return r
}

// advance matches the first window of r, and returns what is left of r.
func (m *matcher) advance(r store.Edit) store.Edit {
	a, b := m.a[r.Old:min(r.OldEnd, r.Old+window)], m.b[r.New:min(r.NewEnd, r.New+window)]
	pairs := shortest(a, b)
	size := len(a) + len(b)
	m.steps -= size * (hashSteps + size - 2*len(pairs))

	used := pair{len(a), len(b)}
	if !fits(r) && len(pairs) > window/4 {
		// Matches near the cut were chosen without seeing what follows it.
		pairs = pairs[:len(pairs)*3/4]
		last := pairs[len(pairs)-1]
		used = pair{last.i + 1, last.j + 1}
	}
	for _, p := range pairs {
		m.keep(r.Old+p.i, r.New+p.j)
	}
	r.Old, r.New = r.Old+used.i, r.New+used.j
	return r
}

// shortest returns the lines that a shortest edit from a to b keeps.
func shortest(a, b []int32) []pair {
	// go-diff compares runes and passes them through strings. Numbering each
	// window's lines afresh keeps them far below the surrogates.
	symbols := make(map[int32]rune, len(a))
	spell := func(ids []int32) []rune {
		runes := make([]rune, len(ids))
		for i, id := range ids {
			if symbols[id] == 0 {
				symbols[id] = rune(len(symbols) + 1)
			}
			runes[i] = symbols[id]
		}
		return runes
	}
	var (
		untimed diffmatchpatch.DiffMatchPatch
		pairs   []pair
		at      pair
	)
	for _, d := range untimed.DiffMainRunes(spell(a), spell(b), false) {
		switch n := utf8.RuneCountInString(d.Text); d.Type {
		case diffmatchpatch.DiffDelete:
			at.i += n
		case diffmatchpatch.DiffInsert:
			at.j += n
		case diffmatchpatch.DiffEqual:
			for range n {
				pairs = append(pairs, at)
				at = pair{at.i + 1, at.j + 1}
			}
		}
	}
	return pairs
}
