package audit

import (
	"bytes"
	"slices"

	"agentgate/runner/diff"
	"agentgate/store"
)

// A version is a file's content with the author of each line, which is nil for a
// line that no approved change wrote. What is not text counts as one line.
type version struct {
	text    []byte
	authors []*Author
}

// plainLines returns text with every line ended by a bare line feed, since git and
// editors convert line ends and author nothing by it.
func plainLines(text []byte) []byte {
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return text
}

// whole is the one line that stands for a link, or for content that is not text.
func whole(e store.Entry) []byte {
	return []byte("\x00" + e.Content.String() + store.Sum([]byte(e.Link)).String() + "\n")
}

// kept returns, for each line of after, the line of before that it is, or -1.
func kept(before, after []byte) []int {
	from := make([]int, bytes.Count(after, []byte("\n")))
	old, line := 0, 0
	same := func(until int) {
		for ; line < until; old, line = old+1, line+1 {
			from[line] = old
		}
	}
	for _, edit := range slices.Concat(diff.Hunks(before, after)...) {
		for same(edit.New); line < edit.NewEnd; line++ {
			from[line] = -1
		}
		old = edit.OldEnd
	}
	same(len(from))
	return from
}

// edited returns v after an edit that gives text, and which of its lines are new.
func (v version) edited(text []byte, by *Author) (_ version, fresh []bool) {
	from := kept(v.text, text)
	next, fresh := version{text, make([]*Author, len(from))}, make([]bool, len(from))
	for line, old := range from {
		if next.authors[line], fresh[line] = by, old < 0; old >= 0 {
			next.authors[line] = v.authors[old]
		}
	}
	return next, fresh
}

// restore gives the fresh lines that other has too their authors there.
func (v version) restore(fresh []bool, other version) {
	for line, old := range kept(other.text, v.text) {
		if fresh[line] && old >= 0 {
			v.authors[line], fresh[line] = other.authors[old], false
		}
	}
}

// recognise is like restore for lines that came by a way that the journal did not
// see, such as a git merge. A brace or a blank line can match by chance, so half of
// a passage that one change wrote must be there, with a word in it.
func (v version) recognise(fresh []bool, other version, undone map[store.ProposalID]bool) {
	lines, now := diff.Lines(other.text), slices.Repeat([]int{-1}, len(other.authors))
	for line, old := range kept(other.text, v.text) {
		if old >= 0 && fresh[line] {
			now[old] = line
		}
	}
	for end := 0; end < len(now); {
		start := end
		author, found, worded := other.authors[start], 0, false
		for ; end < len(now) && other.authors[end] == author; end++ {
			if now[end] >= 0 {
				found, worded = found+1, worded || hasWord(lines[end])
			}
		}
		if author == nil || undone[author.Proposal] || !worded || 2*found < end-start {
			continue
		}
		for _, line := range now[start:end] {
			if line >= 0 {
				v.authors[line], fresh[line] = author, false
			}
		}
	}
}

func hasWord(line []byte) bool { return len(bytes.Trim(line, " \t\n{}[]()<>,;:/*#-=\"'`")) > 0 }

// likeness is the share of the longer text's bytes that are in lines of both.
func likeness(a, b []byte) float64 {
	shared, lines := 0, diff.Lines(b)
	for line, old := range kept(a, b) {
		if old >= 0 {
			shared += len(lines[line])
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}
