package diff

import (
	"iter"
	"sort"

	"agentgate/store"
)

// anchors returns places to cut r at, in order: lines that occur once on each
// side, as in patience diff. Where lines repeat too much for that, runs of
// lines serve instead. It returns none rather than a few, since one line that
// moved would pull everything between its two places apart.
func (m *matcher) anchors(r store.Edit) []pair {
	a, b := m.a[r.Old:r.OldEnd], m.b[r.New:r.NewEnd]
	for width := 1; width <= 64 && m.steps > 0; width *= 8 {
		m.steps -= hashSteps * (len(a) + len(b))
		if chain := longestRising(unique(a, b, width)); len(chain) > min(len(a), len(b))/128 {
			for k := range chain {
				chain[k].i += r.Old
				chain[k].j += r.New
			}
			return chain
		}
	}
	return nil
}

// unique pairs the starts of the runs of width lines that occur once in a and
// once in b, in a's order.
func unique(a, b []int32, width int) []pair {
	type tally struct{ inA, inB, j int32 }
	seen := make(map[uint64]tally)
	for _, sum := range runs(a, width) {
		seen[sum] = tally{inA: seen[sum].inA + 1}
	}
	for j, sum := range runs(b, width) {
		if t, ok := seen[sum]; ok {
			seen[sum] = tally{t.inA, t.inB + 1, int32(j)}
		}
	}
	var pairs []pair
	for i, sum := range runs(a, width) {
		// Comparing the lines makes a collision of sums harmless.
		if t := seen[sum]; t.inA == 1 && t.inB == 1 && a[i] == b[t.j] {
			pairs = append(pairs, pair{i, int(t.j)})
		}
	}
	return pairs
}

// runs yields the start and the rolling sum of each run of width lines.
func runs(ids []int32, width int) iter.Seq2[int, uint64] {
	const factor = 0x9e3779b97f4a7c15
	return func(yield func(int, uint64) bool) {
		sum, oldest := uint64(0), uint64(1)
		for i, id := range ids {
			sum = sum*factor + uint64(id)
			if i < width {
				oldest *= factor
			} else {
				sum -= oldest * uint64(ids[i-width])
			}
			if i+1 >= width && !yield(i+1-width, sum) {
				return
			}
		}
	}
}

// longestRising returns the most pairs that are in order on both sides.
func longestRising(pairs []pair) []pair {
	if len(pairs) == 0 {
		return nil
	}
	var tails []int // tails[n] ends the best chain of n+1 pairs so far
	previous := make([]int, len(pairs))
	for k, p := range pairs {
		n := sort.Search(len(tails), func(n int) bool { return pairs[tails[n]].j > p.j })
		if n > 0 {
			previous[k] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, k)
		}
		tails[n] = k
	}
	chain := make([]pair, len(tails))
	for n, k := len(chain)-1, tails[len(tails)-1]; n >= 0; n, k = n-1, previous[k] {
		chain[n] = pairs[k]
	}
	return chain
}
