// Package diff compares, selects from and merges files line by line, and
// writes patches for git.
//
// A line is any bytes up to and including a line feed, so line ends, byte order
// marks and encodings all survive. [Hunks] finds the edits between two versions
// and groups them as an operator sees and chooses them. [Select] builds the
// version that holds only some hunks, [Merge] joins two versions of one base,
// and [Patch] writes a whole change.
//
// The effort of a comparison is bounded by counting work, never by a clock, so
// the same bytes give the same edits on every machine. Past the bound the edits
// are larger than they need be, and still exact.
package diff

import (
	"bytes"
	"slices"

	"agentgate/store"
)

// Context is how many unchanged lines are shown on each side of a hunk.
const Context = 3

// Lines splits data after each line feed. The lines share data's memory.
func Lines(data []byte) [][]byte {
	return slices.AppendSeq(make([][]byte, 0, bytes.Count(data, []byte{'\n'})+1), bytes.Lines(data))
}

// IsText reports whether data can be shown and merged as lines. That holds for
// any encoding that extends ASCII, and not for UTF-16 or anything with a NUL.
func IsText(data []byte) bool {
	utf16 := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	return !utf16 && bytes.IndexByte(data, 0) < 0
}

// Hunks returns the edits that turn before into after. Edits whose context
// would meet or overlap share a hunk.
func Hunks(before, after []byte) []store.Hunk {
	var hunks []store.Hunk
	end := 0
	for _, edit := range compare(Lines(before), Lines(after), byIndent) {
		if hunks == nil || edit.Old-end > 2*Context {
			hunks = append(hunks, nil)
		}
		hunks[len(hunks)-1] = append(hunks[len(hunks)-1], edit)
		end = edit.OldEnd
	}
	return hunks
}

// Select returns before with only the picked hunks applied. They count from 1,
// in any order, and the hunks must be those of before and after.
func Select(before, after []byte, hunks []store.Hunk, picked []int) []byte {
	wanted := make(map[int]bool, len(picked))
	for _, n := range picked {
		wanted[n] = true
	}
	var edits []store.Edit
	for i, hunk := range hunks {
		if wanted[i+1] {
			edits = append(edits, hunk...)
		}
	}
	old, updated := Lines(before), Lines(after)
	out, at := make([]byte, 0, len(after)), 0
	for _, edit := range edits {
		out = appendLines(out, old[at:edit.Old])
		out = appendLines(out, updated[edit.New:edit.NewEnd])
		at = edit.OldEnd
	}
	return appendLines(out, old[at:])
}

func appendLines(out []byte, lines [][]byte) []byte {
	for _, line := range lines {
		out = append(out, line...)
	}
	return out
}
