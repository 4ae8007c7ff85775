package main

import (
	"strings"
	"testing"
	"time"
)

func TestTableSaysWhichTargetsAreMet(t *testing.T) {
	got := table([]figure{
		relative("quick", 150*time.Millisecond, "other", 450*time.Millisecond, 0.5),
		relative("slow", 1500*time.Millisecond, "other", 350*time.Microsecond, 3),
		within("at the limit", 16*time.Millisecond, 16*time.Millisecond),
		memory("not under it", 40*mebibyte, 40*mebibyte),
		idle("awake", 0.0024),
	})
	const want = `
| Work         | Figure   | Baseline      | Ratio | Target            | Met    |
|--------------|----------|---------------|-------|-------------------|--------|
| quick        | 150 ms   | other: 450 ms | 0.33× | ≤ 0.5×            | yes    |
| slow         | 1.50 s   | other: 350 µs | 4286× | ≤ 3×              | **no** |
| at the limit | 16.0 ms  |               |       | ≤ 16 ms           | yes    |
| not under it | 40.0 MiB |               |       | < 40 MiB          | **no** |
| awake        | 0.24%    |               |       | < 0.05% of a core | **no** |
`
	if got != want[1:] {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func TestTrialsTakeTurns(t *testing.T) {
	var clock time.Duration
	tick := func() (time.Duration, error) { clock++; return clock, nil }
	s, err := interleave(100, tick, tick)
	if err != nil {
		t.Fatal(err)
	}
	got := [...]time.Duration{s[0].median(), s[1].median(), s[1].percentile(99), s[1][:1].percentile(99)}
	if want := [...]time.Duration{99, 100, 198, 2}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPickingGroups(t *testing.T) {
	if picked, err := pick(groups(), "files, start"); err != nil || namesOf(picked) != "files, start" {
		t.Errorf("picked %q, %v", namesOf(picked), err)
	}
	if _, err := pick(groups(), "flies"); err == nil || !strings.Contains(err.Error(), namesOf(groups())) {
		t.Errorf("an unknown group gives %v, which does not list the groups", err)
	}
}
