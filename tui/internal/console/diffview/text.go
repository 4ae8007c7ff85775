package diffview

import "strings"

// A side is a file before the change, or after it.
type side int

const (
	before side = iota
	after
)

const byteOrderMark = "\ufeff"

// A text is one side of a file, by line. It does not change once it is read, so
// goroutines share it.
type text struct {
	data string
	// starts holds the offset of each line, and then the length of data.
	starts []int
	// terminator is what to leave off a line: "\n", or "\r\n" if that says nothing.
	terminator string
	// rulers measure the long lines.
	rulers map[int]ruler
}

func newText(data, terminator string) *text {
	t := &text{data: data, terminator: terminator, rulers: map[int]ruler{}}
	t.starts = make([]int, 1, strings.Count(data, "\n")+2)
	for line := range strings.Lines(data) {
		n := len(t.starts) - 1
		t.starts = append(t.starts, t.starts[n]+len(line))
		if len(line) > stride {
			t.rulers[n] = measure(t.line(n))
		}
	}
	return t
}

func (t *text) lines() int { return len(t.starts) - 1 }

// line returns line n, counted from 0, as it is shown.
func (t *text) line(n int) string {
	return strings.TrimSuffix(t.data[t.starts[n]:t.starts[n+1]], t.terminator)
}

// stretch returns lines [from, to) with their ends.
func (t *text) stretch(from, to int) string { return t.data[t.starts[from]:t.starts[to]] }

// unfinished reports whether the last line has no line feed.
func (t *text) unfinished() bool { return t.data != "" && !strings.HasSuffix(t.data, "\n") }

func (t *text) ruler(n int) ruler {
	if r, ok := t.rulers[n]; ok {
		return r
	}
	return measure(t.line(n))
}

// heading returns the nearest line above line n that starts a declaration, by
// git's rule of thumb: it begins with a letter. It returns nothing if that is
// one of the lines shown above n.
func (t *text) heading(n, shown int) string {
	const reach, longest = 300, 200
	for i := n - 1; i >= max(0, n-reach); i-- {
		if line := t.line(i); line != "" && len(line) <= longest && line[0]|0x20 >= 'a' && line[0]|0x20 <= 'z' {
			if i >= n-shown {
				break
			}
			return strings.TrimRight(line, " {\r")
		}
	}
	return ""
}

// lineEnds names how the lines of a file end.
type lineEnds string

const (
	noEnds    lineEnds = ""
	lfEnds    lineEnds = "LF"
	crlfEnds  lineEnds = "CRLF"
	mixedEnds lineEnds = "mixed"
)

func endsOf(data string) lineEnds {
	switch all, crlf := strings.Count(data, "\n"), strings.Count(data, "\r\n"); {
	case all == 0:
		return noEnds
	case crlf == 0:
		return lfEnds
	case crlf == all:
		return crlfEnds
	}
	return mixedEnds
}
