// Package guard keeps a key from deciding by accident.
//
// A terminal reports no release of a key, and no glance of the operator. So the
// guard goes by time: a key decides only what has stood on the screen for a
// moment, and only if that key had been at rest.
//
// The root model reports each key with [Guard.Press] and ends each frame with
// [Guard.Frame]. A screen calls [Guard.Drawn] from its View for whatever a key
// could decide, and [Guard.Check] before it acts on one.
package guard

import (
	"errors"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
)

const (
	// Settle is about the time that it takes to notice that a screen changed.
	Settle = 250 * time.Millisecond
	// Rest is longer than the wait before a held key first repeats, which is
	// 660 ms under X11 and less elsewhere.
	Rest = 720 * time.Millisecond
)

// A Subject is something that a key can decide.
type Subject struct {
	Proposal store.ProposalID
	Digest   store.Digest
	// Question tells a confirmation from the proposal itself.
	Question string
}

// Of returns the subject that is a proposal.
func Of(p store.Proposal) Subject { return Subject{Proposal: p.ID, Digest: p.Digest} }

// A Guard follows the keys and frames of one console.
type Guard struct {
	now func() time.Time

	drawing []Subject
	since   map[Subject]time.Time

	key     string
	pressed time.Time
	pasted  bool
	held    bool
}

// New returns a guard that tells the time by now.
func New(now func() time.Time) *Guard { return &Guard{now: now} }

// Drawn says that s is part of the frame being made. Call it only once enough
// of s is there to judge it: not while it loads.
func (g *Guard) Drawn(s Subject) { g.drawing = append(g.drawing, s) }

// Frame says that a frame is made. What it lacks is no longer on screen.
func (g *Guard) Frame() {
	since := make(map[Subject]time.Time, len(g.drawing))
	for _, s := range g.drawing {
		if since[s] = g.since[s]; since[s].IsZero() {
			since[s] = g.now()
		}
	}
	g.since, g.drawing = since, g.drawing[:0]
}

// Hidden says that the screen could not be seen until now, as when another
// program had the terminal.
func (g *Guard) Hidden() { g.since = nil }

// Press records a key, before any screen gets it.
func (g *Guard) Press(k tea.KeyMsg) {
	name, now := k.String(), g.now()
	g.held = name == g.key && now.Sub(g.pressed) < Rest
	g.key, g.pressed, g.pasted = name, now, k.Paste
}

// Check returns nil if the last key may decide s, and else a sentence for the
// operator on why it was ignored.
func (g *Guard) Check(s Subject) error {
	what := s.Proposal.String()
	if s.Question != "" {
		what = "the question"
	}
	since, drawn := g.since[s]
	switch {
	case g.pasted:
		return errors.New("pasted text decides nothing")
	case g.held:
		return fmt.Errorf("%s ignored, as if held down: pause, then press it again", g.key)
	case !drawn:
		return fmt.Errorf("%s ignored: %s was not on screen yet", g.key, what)
	case g.pressed.Sub(since) < Settle:
		return fmt.Errorf("%s ignored: %s had only just appeared; look first", g.key, what)
	}
	return nil
}

// Split returns the keys in a message one by one, since Bubble Tea joins those
// that arrive together. A paste stays whole, and matches no binding.
func Split(k tea.KeyMsg) []tea.KeyMsg {
	if k.Type != tea.KeyRunes || k.Paste || len(k.Runes) < 2 {
		return []tea.KeyMsg{k}
	}
	each := make([]tea.KeyMsg, len(k.Runes))
	for i, r := range k.Runes {
		each[i] = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
	}
	return each
}
