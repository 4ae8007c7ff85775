package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"agentgate/runner"
)

const (
	manyPending = 1000
	pageDown    = "\x1b[6~"
)

// measureConsole holds a console under load against one with little to show.
// Each has a supervisor of its own.
func measureConsole(r *rig) ([]figure, error) {
	other, err := newRig(r.ctx, r.options)
	if err != nil {
		return nil, err
	}
	r.onClose(other.close)
	small, err := other.review(100)
	if err != nil {
		return nil, err
	}
	large, err := r.review(100_000)
	if err != nil {
		return nil, err
	}
	if err := r.crowd(large.terminal); err != nil {
		return nil, err
	}
	keys, err := interleave(r.rounds(1000), small.scroll, large.scroll)
	if err != nil {
		return nil, err
	}
	shares, err := r.load(small.process, large.process)
	if err != nil {
		return nil, err
	}
	arrivals, err := r.arrivals(large.terminal)
	if err != nil {
		return nil, err
	}
	peak, err := large.peak()
	p99 := keys[1].percentile(99)
	return []figure{
		within("Key to frame, p99: 100,000-line diff, 1,000 pending", p99, 16*time.Millisecond),
		relative("The same", p99, "100-line diff", keys[0].percentile(99), 2),
		within("There: a new request on screen", arrivals.median(), 50*time.Millisecond),
		memory("There: the console's peak memory", peak, 150*mebibyte),
		idle("There: its CPU while idle, with a task waiting", shares[1]),
		idle("The console's CPU while idle, with no live task", shares[0]),
	}, err
}

// A review is a console that has a diff open.
type review struct {
	*terminal
	lines, pressed int
}

// review has a task edit every line of a file, for a diff of so many lines, and opens it.
func (r *rig) review(lines int) (*review, error) {
	err := errors.Join(r.project("project", 1), r.write("project/totals.go", source(rand.New(rand.NewPCG(2, 2)), lines/2)))
	if err != nil {
		return nil, err
	}
	if err := r.do("project", r.program, "run", "--", "sed", "-i", "s/add(/sum(/", "totals.go"); err != nil {
		return nil, err
	}
	t, err := r.console()
	if err != nil {
		return nil, err
	}
	if _, err := t.shows("total1 = add("); err != nil {
		return nil, err
	}
	_, err = t.press("\r", "esc back")
	t.rest(200 * time.Millisecond)
	return &review{terminal: t, lines: lines}, err
}

// scroll presses the next of a round of keys, each of which changes the screen:
// four lines down and a page down, and back to the start when near the end.
func (v *review) scroll() (time.Duration, error) {
	const round, linesInRound = 5, 60
	key := "j"
	switch v.pressed++; {
	case v.pressed > v.lines/linesInRound*round:
		key, v.pressed = "g", 0
	case v.pressed%round == 0:
		key = pageDown
	}
	took, err := v.press(key, "")
	v.rest(5 * time.Millisecond)
	return took, err
}

// crowd fills the inbox with programs that one task's policy holds.
func (r *rig) crowd(t *terminal) error {
	const policy = `{exec: {ask: ["uname *"]}, limits: {processes: 4000}}`
	job := fmt.Sprintf(`i=1; while [ $i -lt %d ]; do uname $i & i=$((i+1)); done; echo`, manyPending)
	w, err := r.worker("project", "crowd", policy, job)
	if err != nil {
		return err
	}
	if _, err := w.work(); err != nil {
		return err
	}
	_, err = t.shows(fmt.Sprintf(" %d pending", manyPending))
	t.rest(200 * time.Millisecond)
	return err
}

// arrivals times from telling a task to run `agentgate request` to the frame that counts it.
func (r *rig) arrivals(t *terminal) (samples, error) {
	w, err := r.worker("project", "asker", "version: 1", "agentgate request -- true 2>/dev/null; echo")
	if err != nil {
		return nil, err
	}
	s, err := interleave(r.rounds(21), func() (time.Duration, error) {
		t.rest(100 * time.Millisecond)
		begin := time.Now()
		if err := w.begin(); err != nil {
			return 0, err
		}
		at, err := t.shows(fmt.Sprintf(" %d pending", manyPending+1))
		if err != nil {
			return 0, err
		}
		p, err := r.newest()
		if err != nil {
			return 0, err
		}
		if _, err := r.client.Deny(r.ctx, runner.Denial{Proposal: p.ID}); err != nil {
			return 0, err
		}
		return at.Sub(begin), w.done()
	})
	if err != nil {
		return nil, err
	}
	return s[0], nil
}
