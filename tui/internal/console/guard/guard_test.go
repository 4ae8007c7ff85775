package guard

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

type clock struct {
	*Guard
	now time.Time
}

func newClock() *clock {
	c := &clock{now: time.Unix(1e9, 0)}
	c.Guard = New(func() time.Time { return c.now })
	return c
}

func (c *clock) draw(subjects ...Subject) {
	for _, s := range subjects {
		c.Drawn(s)
	}
	c.Frame()
}

func (c *clock) yes(after time.Duration, s Subject) error {
	c.now = c.now.Add(after)
	c.Press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("y")})
	return c.Check(s)
}

func TestAKeyDecidesOnlyWhatCouldBeSeen(t *testing.T) {
	p1, p2 := Subject{Proposal: 1}, Subject{Proposal: 2}
	for name, test := range map[string]struct {
		before func(*clock)
		after  time.Duration
		why    string
	}{
		"seen":           {func(c *clock) { c.draw(p1) }, Settle, ""},
		"never drawn":    {func(c *clock) { c.draw(p2) }, time.Hour, "not on screen"},
		"just drawn":     {func(c *clock) { c.draw(p1) }, Settle - 1, "only just"},
		"drawn over":     {func(c *clock) { c.draw(p1); c.draw(p2) }, time.Hour, "not on screen"},
		"another digest": {func(c *clock) { c.draw(Subject{Proposal: 1, Digest: [32]byte{1}}) }, time.Hour, "not on screen"},
		"drawn again":    {func(c *clock) { c.draw(p1); c.now = c.now.Add(Settle); c.draw(p1) }, 0, ""},
		"away and back":  {func(c *clock) { c.draw(p1); c.now = c.now.Add(time.Hour); c.draw(); c.draw(p1) }, 0, "only just"},
		"uncovered":      {func(c *clock) { c.draw(p1); c.now = c.now.Add(time.Hour); c.Hidden(); c.draw(p1) }, 0, "only just"},
	} {
		c := newClock()
		test.before(c)
		if err := c.yes(test.after, p1); (err == nil) != (test.why == "") || err != nil && !strings.Contains(err.Error(), test.why) {
			t.Errorf("%s: got %v, want %q", name, err, test.why)
		}
	}
}

func TestAHeldKeyDecidesOnce(t *testing.T) {
	for _, delay := range []time.Duration{0, 200, 500, 660} {
		for _, repeat := range []time.Duration{0, 30, 100, 500} {
			c, s := newClock(), Subject{Proposal: 1}
			c.draw(s)
			if err := c.yes(time.Second, s); err != nil {
				t.Fatal(err)
			}
			s.Proposal++
			c.draw(s)
			for i, gap := 0, delay; i < 50; i, gap = i+1, repeat {
				if c.yes(gap*time.Millisecond, s) == nil {
					t.Fatalf("repeat %d decided, with a delay of %d ms and then one every %d ms", i, delay, repeat)
				}
			}
			if err := c.yes(Rest, s); err != nil {
				t.Errorf("after the key was let go: %v", err)
			}
		}
	}
}

func TestSplitPartsKeysAndNotAPaste(t *testing.T) {
	k := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("jéy")}
	if got := Split(k); len(got) != 3 || got[1].String() != "é" {
		t.Errorf("got %v", got)
	}
	k.Paste = true
	if got := Split(k); len(got) != 1 || !got[0].Paste {
		t.Errorf("got %v", got)
	}
}
