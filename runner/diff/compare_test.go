package diff

import (
	"math/rand/v2"
	"testing"

	"agentgate/store"
)

func TestMatchingStopsWhenItsStepsRunOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m := matcher{steps: 1 << 21}
	for range 10000 {
		m.a, m.b = append(m.a, random.Int32N(50)), append(m.b, random.Int32N(50))
	}
	reached := 0
	m.keep = func(i, j int) {
		if m.a[i] != m.b[j] {
			t.Errorf("lines %d and %d differ, and were kept", i, j)
		}
		if i < len(m.a)-10 {
			reached = max(reached, i)
		}
	}
	m.match(store.Edit{OldEnd: len(m.a), NewEnd: len(m.b)})
	if reached == 0 || reached > 4*window {
		t.Errorf("matching reached line %d, want it to stop within a few windows", reached)
	}
}
