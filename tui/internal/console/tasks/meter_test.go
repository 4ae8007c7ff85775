package tasks

import "testing"

func TestSparklinesAreDrawnAgainstTheLimit(t *testing.T) {
	for _, test := range []struct {
		values []float64
		limit  float64
		want   string
	}{
		{[]float64{0, 1, 7, 99}, 7, ".▂██"},
		{[]float64{1, 2}, 100, ".▁"},
		{rates([]float64{5, 5, 9 * trickle, 0}), 0, "..█."},
		{[]float64{50, trickle / 7}, 0, ".▂"},
		{[]float64{0, 0}, 0, ".."},
		{nil, 0, ""},
	} {
		if got := sparkline(test.values, test.limit); got != test.want {
			t.Errorf("%v of %v: got %s, want %s", test.values, test.limit, got, test.want)
		}
	}
}
