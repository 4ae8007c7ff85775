package words

import "testing"

func TestRoundCounts(t *testing.T) {
	for n, want := range map[int64]string{0: "0", 999: "999", 1000: "1k", 12_440: "12.4k", 999_499: "999k", 999_500: "1M", 1_250_000: "1.25M", 1 << 62: "4.61E"} {
		if got := Round(n); got != want {
			t.Errorf("%d is %s, want %s", n, got, want)
		}
	}
}
