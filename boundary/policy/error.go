package policy

import (
	"fmt"
	"strings"
)

// An Error is a fault in a policy, or a warning from [Policy.Lint].
type Error struct {
	// File is empty for a fault that is in no file, such as an unknown role.
	File string
	// Line and Column count from 1. They are zero for the file as a whole.
	Line, Column int
	Message      string
	// Hint is the next step.
	Hint string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// choices returns a hint that lists the right names, led by the nearest.
func choices(wrong string, right []string) string {
	list := "choose from " + strings.Join(right, ", ")
	if name := nearest(wrong, right); name != "" {
		return fmt.Sprintf("did you mean %q? Or %s", name, list)
	}
	return list
}

// nearest returns the name that wrong may be a slip for, or "".
func nearest(wrong string, right []string) string {
	const longest = 64
	if wrong = strings.ToLower(wrong); len(wrong) > longest {
		return ""
	}
	best, least := "", max(2, len(wrong)/2)+1
	for _, name := range right {
		d := distance(wrong, name)
		if len(wrong) > 2 && (strings.HasPrefix(name, wrong) || strings.HasPrefix(wrong, name)) {
			d = min(d, 2)
		}
		if d < least {
			best, least = name, d
		}
	}
	return best
}

// distance counts the bytes to add, drop or change to get from a to b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
