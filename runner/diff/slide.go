package diff

import "bytes"

// A placement chooses where a run of size added or removed lines ends, when
// every end from first to last gives the same file.
type placement func(lines [][]byte, size, first, last int) (end int)

// lowest is the placement that merges use, as git's do. It depends on nothing
// around the run, so both sides of a merge place the same edit alike.
func lowest(_ [][]byte, _, _, last int) int { return last }

// byIndent is the placement for people: it cuts between blocks, so that a new
// function shows whole and does not borrow the braces of its neighbour.
func byIndent(lines [][]byte, size, first, last int) int {
	const tries = 100
	cost := func(end int) int { return cutCost(lines, end-size) + cutCost(lines, end) }
	best, least := last, cost(last)
	for end := last - 1; end >= max(first, last-tries); end-- {
		if c := cost(end); c < least {
			best, least = end, c
		}
	}
	return best
}

// cutCost is least for a cut before an unindented line that follows a blank one.
func cutCost(lines [][]byte, at int) int {
	const reach, deepest = 8, 64
	blank := func(i int) bool { return len(bytes.TrimSpace(head(lines[i], deepest))) == 0 }
	cost := 3
	if at == 0 || at == len(lines) || blank(at-1) {
		cost = 0
	}
	next := at
	for next < min(len(lines), at+reach) && blank(next) {
		next, cost = next+1, 2
	}
	if next == len(lines) {
		return cost
	}
	line := head(lines[next], deepest)
	return cost + 4*(len(line)-len(bytes.TrimLeft(line, " \t")))
}

func head(line []byte, n int) []byte { return line[:min(len(line), n)] }

// A run is a stretch of changed lines that can slide over equal neighbours.
type run struct {
	version
	start, end int
	// kept counts the unchanged lines above, which is the same on both sides.
	kept int
}

// slide moves each run of changed lines to its natural place: joined to the
// runs that it can reach, and opposite a run of other if it can be.
func (v version) slide(other version, place placement) {
	opposite := make([]bool, len(other.changed)+1)
	kept := 0
	for _, changed := range other.changed {
		if changed {
			opposite[kept] = true
		} else {
			kept++
		}
	}
	for r := (run{version: v}); r.start < len(v.ids); r.start, r.kept = r.end+1, r.kept+1 {
		if r.end = endOfRun(v.changed, r.start); r.end > r.start {
			r.settle(opposite, place)
		}
	}
}

func (r *run) settle(opposite []bool, place placement) {
	var first, facing int
	for size := 0; size != r.end-r.start; {
		size, facing = r.end-r.start, 0
		for r.start > 0 && r.ids[r.start-1] == r.ids[r.end-1] {
			r.up()
		}
		for first = r.end; ; r.down() {
			if opposite[r.kept] {
				facing = r.end
			}
			if r.end == len(r.ids) || r.ids[r.start] != r.ids[r.end] {
				break
			}
		}
	}
	end := facing
	if end == 0 {
		end = place(r.lines, r.end-r.start, first, r.end)
	}
	for r.end > end {
		r.up()
	}
}

func (r *run) up() {
	r.start, r.end, r.kept = r.start-1, r.end-1, r.kept-1
	r.changed[r.start], r.changed[r.end] = true, false
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
}

func (r *run) down() {
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end, r.kept = r.start+1, endOfRun(r.changed, r.end), r.kept+1
}
