package diffview

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"agentgate/store"
)

// An extent is bytes [start, end) of a line.
type extent struct{ start, end int }

const (
	// mostWords bounds the comparison of two lines. Past it, all that lies between
	// their common start and end is marked.
	mostWords = 2000
	// mostPaired bounds the edits in which a line may pair with any other. In
	// larger ones it pairs with the line at its own offset.
	mostPaired = 12
)

// changedWords returns what differs in lines [from, to) of one side from the
// lines that they replace or become.
func changedWords(c *content, hunks []store.Hunk, s side, from, to int) map[int][]extent {
	bounds := func(e store.Edit) (int, int) {
		if s == before {
			return e.Old, e.OldEnd
		}
		return e.New, e.NewEnd
	}
	found := map[int][]extent{}
	for _, hunk := range hunks {
		first := sort.Search(len(hunk), func(i int) bool { _, end := bounds(hunk[i]); return end > from })
		for _, e := range hunk[first:] {
			start, _ := bounds(e)
			if start >= to {
				return found
			}
			for _, p := range c.pair(e, from-start, to-start) {
				found[p.line[s]] = p.words[s]
			}
		}
	}
	return found
}

// A pair is an old line and the new one that it became.
type pair struct {
	line  [2]int
	words [2][]extent
}

// pair matches an edit's old lines with new ones that are like them. In a large
// edit it looks only at offsets [from, to).
func (c *content) pair(e store.Edit, from, to int) []pair {
	var pairs []pair
	try := func(old, now int) bool {
		words, alike := compare(c.texts[before].line(old), c.texts[after].line(now))
		if alike {
			pairs = append(pairs, pair{[2]int{old, now}, words})
		}
		return alike
	}
	olds, news := e.OldEnd-e.Old, e.NewEnd-e.New
	if olds == news || max(olds, news) > mostPaired {
		for i := max(0, from); i < min(olds, news, to); i++ {
			try(e.Old+i, e.New+i)
		}
		return pairs
	}
	next := e.New
	for old := e.Old; old < e.OldEnd; old++ {
		for now := next; now < e.NewEnd; now++ {
			if try(old, now) {
				next = now + 1
				break
			}
		}
	}
	return pairs
}

// compare returns the words that differ between two lines, and whether enough
// is the same for marking them to help.
func compare(old, now string) (words [2][]extent, alike bool) {
	if len(old)+len(now) > mostWords {
		return compareEnds(old, now)
	}
	// Each distinct word becomes a character, which is what go-diff compares.
	ids, sizes := map[string]rune{}, []int(nil)
	encode := func(line string) (encoded []rune) {
		for line != "" {
			word := line[:wordSize(line)]
			if _, known := ids[word]; !known {
				ids[word], sizes = rune(len(sizes)), append(sizes, len(word))
			}
			encoded, line = append(encoded, ids[word]), line[len(word):]
		}
		return encoded
	}
	var at [2]int
	same, differing := 0, 0
	lines := [2]string{old, now}
	for _, d := range diffmatchpatch.New().DiffMainRunes(encode(old), encode(now), false) {
		size := 0
		for _, id := range d.Text {
			size += sizes[id]
		}
		if d.Type == diffmatchpatch.DiffEqual {
			same += solid(old[at[before] : at[before]+size])
			at[before], at[after] = at[before]+size, at[after]+size
			continue
		}
		differing += utf8.RuneCountInString(d.Text)
		s := after
		if d.Type == diffmatchpatch.DiffDelete {
			s = before
		}
		e := extent{at[s], at[s] + size}
		if n := len(words[s]) - 1; n >= 0 && solid(lines[s][words[s][n].end:e.start]) == 0 {
			e.start, words[s] = words[s][n].start, words[s][:n]
		}
		words[s], at[s] = append(words[s], e), e.end
	}
	// One word for another is a likeness, however short the rest of the line.
	return words, same*5 >= solid(old)+solid(now) || same > 0 && differing <= 2
}

func compareEnds(old, now string) (words [2][]extent, alike bool) {
	shorter := min(len(old), len(now))
	head, tail := 0, 0
	for head < shorter && old[head] == now[head] {
		head++
	}
	for head+tail < shorter && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	for head > 0 && head < len(old) && !utf8.RuneStart(old[head]) {
		head--
	}
	return [2][]extent{{{head, len(old) - tail}}, {{head, len(now) - tail}}}, (head+tail)*5 >= len(old)+len(now)
}

// wordSize measures the first word of line: a name or a number, or else one
// character.
func wordSize(line string) int {
	end := strings.IndexFunc(line, func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.L, unicode.N, unicode.M) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	})
	switch end {
	case -1:
		return len(line)
	case 0:
		_, end = utf8.DecodeRuneInString(line)
	}
	return end
}

// solid counts the bytes of s that are not blank.
func solid(s string) int { return len(s) - strings.Count(s, " ") - strings.Count(s, "\t") }

func covers(extents []extent, at int) bool {
	return slices.ContainsFunc(extents, func(e extent) bool { return e.start <= at && at < e.end })
}
