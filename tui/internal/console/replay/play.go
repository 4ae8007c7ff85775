package replay

import (
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/screen"
)

const (
	// Playing keeps the pace of the records, within these bounds on one step.
	shortestStep, longestStep = 40 * time.Millisecond, 1500 * time.Millisecond
	fastest                   = 16
	scrubs                    = 20
)

// A player moves the selection by itself.
type player struct {
	speed int
	// next is the tick that is waited for, and nil while paused.
	next *time.Duration
}

type tick struct{ wait *time.Duration }

func (p *player) stop()         { p.next = nil }
func (p *player) playing() bool { return p.next != nil }

// schedule waits for the step after the selected one, or pauses at the end.
func (m *Model) schedule() tea.Cmd {
	steps, at := m.list.Shown()
	if at+1 >= len(steps) {
		m.player.stop()
		return nil
	}
	wait := min(max(steps[at+1].time.Sub(steps[at].time), shortestStep), longestStep)
	if steps[at].milestone {
		wait = longestStep // long enough to see it
	}
	wait /= time.Duration(m.player.speed)
	m.player.next = &wait
	return tea.Tick(wait, func(time.Time) tea.Msg { return tick{&wait} })
}

func (m *Model) play(t tick) tea.Cmd {
	if t.wait != m.player.next {
		return nil
	}
	m.list.Move(1)
	return m.schedule()
}

func (m *Model) key(k tea.KeyMsg) tea.Cmd {
	bound, own := m.s.Keys, m.s.Keys.Replay
	steps, at := m.list.Shown()
	switch {
	case m.list.Typing():
		m.list.Key(k)
	case m.open && m.proposal() != nil && !m.player.playing():
		return m.viewer.Update(k)
	case key.Matches(k, own.Play) && m.player.playing():
		m.player.stop()
	case key.Matches(k, own.Play):
		if at == len(steps)-1 {
			m.list.Move(-at)
		}
		return m.schedule()
	case key.Matches(k, own.Faster):
		m.player.speed = min(m.player.speed*2, fastest)
	case key.Matches(k, own.Slower):
		m.player.speed = max(m.player.speed/2, 1)
	default:
		m.player.stop()
		if !m.move(k) && key.Matches(k, bound.Back) {
			return m.s.Go(screen.Close{Screen: m})
		}
	}
	return nil
}

// move reports whether k was one that moves through the timeline or its panes.
func (m *Model) move(k tea.KeyMsg) bool {
	bound, own := m.s.Keys, m.s.Keys.Replay
	steps, _ := m.list.Shown()
	switch scroll := bound.Step(k, m.layout.Whole.Height, 1<<20); {
	case key.Matches(k, own.Forward):
		m.list.Move(max(1, len(steps)/scrubs))
	case key.Matches(k, own.Backward):
		m.list.Move(-max(1, len(steps)/scrubs))
	case key.Matches(k, own.Next):
		m.seek(1)
	case key.Matches(k, own.Previous):
		m.seek(-1)
	case key.Matches(k, bound.Pane):
		m.terminal = !m.terminal
	case key.Matches(k, bound.Open):
		m.open = len(steps) > 0
	case m.open && key.Matches(k, bound.Back):
		m.open, m.back = false, 0
	case m.open:
		m.back -= scroll
	default:
		return m.list.Key(k)
	}
	return true
}

func (m *Model) seek(direction int) {
	steps, at := m.list.Shown()
	for i := at + direction; i >= 0 && i < len(steps); i += direction {
		if steps[i].milestone {
			m.list.Move(i - at)
			m.terminal = false
			return
		}
	}
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return m.list.Typing() || m.viewer.Typing() }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	k, own := m.s.Keys, m.s.Keys.Replay
	st, selected := m.list.Selected()
	scrub := keys.Both(own.Backward, own.Forward, "scrub")
	switch {
	case !selected:
		return m.list.Footer()
	case m.player.playing():
		return []key.Binding{keys.As(own.Play, "pause"), own.Faster, own.Slower}
	case m.open && m.proposal() != nil:
		return m.viewer.Keys()
	case m.open:
		return []key.Binding{k.Back, own.Play, k.Scroll(), scrub}
	}
	now := []key.Binding{own.Play, keys.Both(k.Down, k.Up, "step"), scrub, keys.Both(own.Next, own.Previous, "decision")}
	if st.proposal != nil && m.terminal {
		now = append(now, keys.As(k.Pane, "proposal"))
	} else if st.proposal != nil {
		now = append(now, keys.As(k.Pane, "terminal"))
	}
	return m.list.Footer(append(now, k.Open)...)
}
