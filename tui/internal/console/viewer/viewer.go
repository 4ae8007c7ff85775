// Package viewer holds the review of whichever proposal a screen has selected.
package viewer

import (
	"context"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
)

// lingering is how many reviews stay alive after the operator has moved on.
const lingering = 3

// A Viewer shows one proposal at a time.
type Viewer struct {
	shared screen.Shared
	size   screen.Rect
	focus  bool
	// placed is set when the size or focus has changed since the last Show.
	placed bool

	shown *held
	// earlier are reviews that the operator pressed keys in. A decision made
	// there may still be under way, and what was chosen there is worth keeping.
	earlier []*held
}

type held struct {
	*review.Model
	proposal *store.Proposal
	touched  bool
	close    context.CancelFunc
}

// New returns a viewer in which proposals can be decided.
func New(shared screen.Shared) *Viewer { return &Viewer{shared: shared} }

// ReadOnly returns a viewer in which they cannot.
func ReadOnly(shared screen.Shared) *Viewer {
	shared.Client = nil
	return New(shared)
}

// Show shows p, or nothing if it is nil. Showing the same pointer again is free.
func (v *Viewer) Show(p *store.Proposal, t store.Task) (cmd tea.Cmd) {
	if v.shown != nil && (p == nil || p.ID != v.shown.proposal.ID) {
		v.putAside()
	}
	if p == nil {
		return nil
	}
	if v.shown == nil {
		cmd = v.take(p, t)
	}
	if v.shown.proposal != p {
		v.shown.proposal = p
		return tea.Batch(cmd, v.shown.SetProposal(*p))
	}
	if v.placed {
		v.placed = false
		return tea.Batch(cmd, v.shown.Update(nil)) // loads what came into view
	}
	return cmd
}

func (v *Viewer) putAside() {
	if !v.shown.touched {
		v.shown.close()
	} else if v.earlier = append(v.earlier, v.shown); len(v.earlier) > lingering {
		v.earlier[0].close()
		v.earlier = append(v.earlier[:0], v.earlier[1:]...)
	}
	v.shown = nil
}

func (v *Viewer) take(p *store.Proposal, t store.Task) tea.Cmd {
	for i, h := range v.earlier {
		if h.proposal.ID == p.ID {
			v.shown, v.earlier = h, append(v.earlier[:i], v.earlier[i+1:]...)
			v.Place(v.size, v.focus)
			return h.Recheck()
		}
	}
	s := v.shared
	ctx, cancel := context.WithCancel(s.Ctx)
	config := review.Config{Ctx: ctx, Reader: s.Reader, Client: s.Client, Theme: s.Theme, Keys: s.Keys, Guard: s.Guard, Env: s.Env}
	v.shown = &held{Model: review.New(config, *p, t), proposal: p, close: cancel}
	v.Place(v.size, v.focus)
	return v.shown.Init()
}

// Proposal returns what is shown, or nil.
func (v *Viewer) Proposal() *store.Proposal {
	if v.shown == nil {
		return nil
	}
	return v.shown.proposal
}

// Place sets the viewer's size, and whether it is a full review or a preview.
func (v *Viewer) Place(size screen.Rect, focus bool) {
	v.placed = v.placed || size != v.size || focus != v.focus
	v.size, v.focus = size, focus
	if v.shown != nil {
		v.shown.SetFocus(focus)
		v.shown.SetSize(size.Width, size.Height)
	}
}

// Open makes the viewer a full review that fills a layout, or the preview in its detail.
func (v *Viewer) Open(l screen.Layout, full bool) {
	if full {
		v.Place(l.Whole, true)
	} else {
		v.Place(l.Detail, false)
	}
}

// Focused reports whether the viewer is a full review.
func (v *Viewer) Focused() bool { return v.focus }

// Typing reports whether the review wants every key.
func (v *Viewer) Typing() bool { return v.shown != nil && v.shown.Typing() }

// Scrolls reports whether k is one that moves within a preview.
func (v *Viewer) Scrolls(k tea.KeyMsg) bool {
	m := v.shared.Keys
	return key.Matches(k, m.PageDown, m.PageUp, m.Review.NextHunk, m.Review.PreviousHunk)
}

// Decides reports whether k is one that begins a decision on what is shown.
func (v *Viewer) Decides(k tea.KeyMsg) bool { return v.shown != nil && v.shown.Decides(k) }

// Keys are those that work in the review now.
func (v *Viewer) Keys() []key.Binding {
	if v.shown == nil {
		return nil
	}
	return v.shown.Keys()
}

// Update passes a key to the review that is shown, and all else to each.
func (v *Viewer) Update(msg tea.Msg) tea.Cmd {
	var cmds []tea.Cmd
	if v.shown != nil {
		switch msg := msg.(type) {
		case tea.KeyMsg:
			v.shown.touched = true
			return v.shown.Update(msg)
		case tea.FocusMsg:
			cmds = append(cmds, v.shown.Recheck()) // the operator may have been editing
		case board.Changed:
			if msg.Whole || len(msg.Proposals) > 0 {
				cmds = append(cmds, v.shown.Recheck())
			}
		}
		cmds = append(cmds, v.shown.Update(msg))
	}
	if _, isKey := msg.(tea.KeyMsg); !isKey {
		for _, h := range v.earlier {
			cmds = append(cmds, h.Update(msg))
		}
	}
	return tea.Batch(cmds...)
}

// View returns exactly the viewer's size.
func (v *Viewer) View() []string {
	if v.shown == nil || v.size.Height == 0 {
		return theme.Box(nil, v.size.Width, v.size.Height)
	}
	return strings.Split(v.shown.View(), "\n")
}
