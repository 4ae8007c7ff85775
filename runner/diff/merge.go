package diff

import (
	"bytes"
	"slices"

	"agentgate/store"
)

// Merged is the outcome of a three-way merge.
type Merged struct{ parts []part }

// A part is a stretch of the result: lines, or a conflict between them and ours.
type part struct {
	lines, ours [][]byte
	// conflict is the conflict's line in ours, from 1, or 0 if there is none.
	conflict int
}

// Merge joins the edits that ours and theirs each made to base. As in git,
// edits conflict if they overlap or touch, unless they have the same result.
func Merge(base, ours, theirs []byte) Merged {
	return merge(base, ours, theirs, func(e store.Edit, _, end int) bool { return e.Old <= end })
}

// Carry makes in ours the edits that lead from base to theirs. Edits that only
// touch are both kept, and where they overlap theirs wins.
func Carry(base, ours, theirs []byte) []byte {
	overlaps := func(e store.Edit, start, end int) bool { return e.Old < end || e.OldEnd == start }
	return merge(base, ours, theirs, overlaps).Theirs()
}

// Conflicts returns the line of ours, from 1, at which each conflict begins.
func (m Merged) Conflicts() []int {
	var lines []int
	for _, p := range m.parts {
		if p.conflict > 0 {
			lines = append(lines, p.conflict)
		}
	}
	return lines
}

// Theirs returns the merged file, with theirs taken in each conflict.
func (m Merged) Theirs() []byte {
	out := []byte{}
	for _, p := range m.parts {
		out = continueWith(out, p.lines)
	}
	return out
}

// Marked returns the merged file, with both sides of each conflict between
// git's markers, which bear these labels.
func (m Merged) Marked(ours, theirs string) []byte {
	out := []byte{}
	for _, p := range m.parts {
		if p.conflict == 0 {
			out = continueWith(out, p.lines)
			continue
		}
		end := lineEnd(slices.Concat(p.ours, p.lines, [][]byte{out})...)
		out = continueWith(out, [][]byte{[]byte("<<<<<<< " + ours + end)})
		out = continueWith(out, p.ours)
		out = continueWith(out, [][]byte{[]byte("=======" + end)})
		out = continueWith(out, p.lines)
		out = continueWith(out, [][]byte{[]byte(">>>>>>> " + theirs + end)})
	}
	return out
}

// continueWith appends lines, first ending what was a file's last line.
func continueWith(out []byte, lines [][]byte) []byte {
	if len(lines) > 0 && len(out) > 0 && out[len(out)-1] != '\n' {
		out = append(out, lineEnd(out, lines[0])...)
	}
	return appendLines(out, lines)
}

// lineEnd returns the line end of the first sample that has one.
func lineEnd(samples ...[]byte) string {
	for _, sample := range samples {
		if i := bytes.LastIndexByte(sample, '\n'); i > 0 && sample[i-1] == '\r' {
			return "\r\n"
		} else if i >= 0 {
			break
		}
	}
	return "\n"
}

// A side is one of a merge's two versions, with the edits still to be merged.
type side struct {
	lines [][]byte
	edits []store.Edit
	// shift turns a line of base below the merged edits into one of lines.
	shift int
}

// take merges the side's next edit, and returns where it ends in base.
func (s *side) take() int {
	edit := s.edits[0]
	s.edits, s.shift = s.edits[1:], edit.NewEnd-edit.OldEnd
	return edit.OldEnd
}

// precedes reports whether s has the next edit. An insertion comes before a
// replacement that starts at the same line.
func (s *side) precedes(other *side) bool {
	if len(s.edits) == 0 || len(other.edits) == 0 {
		return len(s.edits) > 0
	}
	a, b := s.edits[0], other.edits[0]
	return a.Old < b.Old || a.Old == b.Old && a.OldEnd <= b.OldEnd
}

// merge gathers edits into stretches of base. Joins says whether an edit
// belongs to the stretch [start, end) that the edits before it cover.
func merge(base, ours, theirs []byte, joins func(e store.Edit, start, end int) bool) Merged {
	old := Lines(base)
	a, b := &side{lines: Lines(ours)}, &side{lines: Lines(theirs)}
	a.edits, b.edits = compare(old, a.lines, lowest), compare(old, b.lines, lowest)
	next := func() *side {
		if a.precedes(b) {
			return a
		}
		return b
	}
	var m Merged
	done := 0
	for len(next().edits) > 0 {
		start := next().edits[0].Old
		fromA, fromB, leftA, leftB := start+a.shift, start+b.shift, len(a.edits), len(b.edits)
		end := next().take()
		for len(next().edits) > 0 && joins(next().edits[0], start, end) {
			end = max(end, next().take())
		}
		m.add(old[done:start])
		switch inA, inB := a.lines[fromA:end+a.shift], b.lines[fromB:end+b.shift]; {
		case len(a.edits) == leftA:
			m.add(inB)
		case len(b.edits) == leftB:
			m.add(inA)
		default:
			m.addBoth(inA, inB, fromA)
		}
		done = end
	}
	m.add(old[done:])
	return m
}

func (m *Merged) add(lines [][]byte) { m.parts = append(m.parts, part{lines: lines}) }

// addBoth adds a stretch that both sides edited, which starts at line at of
// ours. Only what lies between the lines that they agree on is a conflict.
func (m *Merged) addBoth(ours, theirs [][]byte, at int) {
	shorter, head, tail := min(len(ours), len(theirs)), 0, 0
	for head < shorter && bytes.Equal(ours[head], theirs[head]) {
		head++
	}
	for head+tail < shorter && bytes.Equal(ours[len(ours)-1-tail], theirs[len(theirs)-1-tail]) {
		tail++
	}
	m.add(ours[:head])
	if head < max(len(ours), len(theirs)) {
		m.parts = append(m.parts, part{theirs[head : len(theirs)-tail], ours[head : len(ours)-tail], at + head + 1})
	}
	m.add(ours[len(ours)-tail:])
}
