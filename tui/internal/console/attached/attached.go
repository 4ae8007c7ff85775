// Package attached is the screen that stands in for a task's terminal.
//
// The task draws on an emulator, so it cannot touch the status row below it.
// Every key is the task's but one, the prefix, which reaches that row.
package attached

import (
	"image"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/console/live"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
)

// A mode says where keys go.
type mode int

const (
	typing    mode = iota // to the task
	prefixed              // one to the status row
	scrolling             // to the output
)

// Over says that the task has ended, or with Err that it can no longer be followed.
type Over struct {
	Task *store.Task
	Err  error
}

// A Model is an attached task.
type Model struct {
	s     screen.Shared
	task  store.Task
	size  screen.Rect
	feed  *live.Feed
	relay relay
	mode  mode
	back  int
	over  bool

	cursor  *image.Point
	warning string
}

// New returns the screen for a task. It joins the task when it is first shown.
func New(s screen.Shared, task store.Task) *Model {
	return &Model{s: s, task: task, relay: relay{prefix: s.Keys.Attached.PrefixByte()}}
}

// OpenMenu acts as the prefix key does.
func (m *Model) OpenMenu() { m.mode = prefixed }

// interactive reports whether there is a terminal to type on.
func (m *Model) interactive() bool { return m.task.Terminal != store.Size{} }

// Update implements [screen.Screen].
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case screen.Shown:
		m.size = screen.Rect(msg)
		if m.feed == nil {
			m.feed = live.Open(m.s.Ctx, m.s.Dial, m.task.ID, m.s.Emulated(m.task, m.size), true)
			cmd = m.feed.Wait()
		}
		if m.interactive() {
			m.feed.Resize(m.size.Size())
		} else {
			m.feed.Screen.Resize(m.size.Size())
		}
	case board.Changed:
		if i := slices.IndexFunc(msg.Tasks, func(t store.Task) bool { return t.ID == m.task.ID }); i >= 0 {
			m.task = msg.Tasks[i]
		}
	case live.Changed:
		if msg.Feed != m.feed {
			break
		}
		status := m.feed.Status()
		if m.over = status.Ended != nil || status.Err != nil; !m.over {
			return m.feed.Wait()
		}
		if status.Ended != nil {
			m.task = *status.Ended
		}
		return screen.Send(Over{status.Ended, status.Err})
	case tea.KeyMsg:
		return m.key(msg)
	}
	return cmd
}

// Take implements [screen.Terminal].
func (m *Model) Take(input []byte) (int, tea.Cmd) {
	if m.mode != typing || !m.interactive() || m.over && !m.relay.pasting {
		return 0, nil
	}
	out, used, isPrefix := m.relay.pass(input, m.feed.Modes())
	if isPrefix {
		m.mode = prefixed
	}
	if s := string(input); !m.relay.pasting && (s == focusIn || s == focusOut) {
		used = 0 // the console wants to know too
	}
	return used, m.send(out)
}

func (m *Model) send(input []byte) tea.Cmd {
	if len(input) > 0 && !m.feed.Send(input) {
		return notice.Say(notice.Warning, m.task.Label()+" is not reading its input, so some was dropped")
	}
	return nil
}

func (m *Model) key(k tea.KeyMsg) tea.Cmd {
	bound, leave := m.s.Keys, screen.Close{Screen: m}
	step := bound.Step(k, m.size.Height, 1<<20)
	switch {
	case m.mode == prefixed:
		m.mode = typing
		return m.command(k)
	case key.Matches(k, bound.Attached.Prefix):
		m.mode, m.back = prefixed, 0
	case m.mode == scrolling && key.Matches(k, bound.Back, bound.Quit):
		m.mode, m.back = typing, 0
	case m.mode == scrolling:
		m.back -= step
	case !m.interactive():
		if m.back -= step; key.Matches(k, bound.Back, bound.Quit) {
			return m.s.Go(leave)
		}
	case m.over:
		// The operator may be typing still, so no letter leaves.
		if k.Type == tea.KeyEsc || k.Type == tea.KeyCtrlC {
			return m.s.Go(leave)
		}
	default:
		return m.send(spell(k))
	}
	return nil
}

// command acts on the key after the prefix.
func (m *Model) command(k tea.KeyMsg) tea.Cmd {
	switch bound := m.s.Keys.Attached; {
	case key.Matches(k, bound.Prefix) && m.interactive():
		return m.send([]byte{m.relay.prefix})
	case key.Matches(k, bound.Detach):
		return m.s.Go(screen.Close{Screen: m})
	case key.Matches(k, bound.Propose):
		return m.s.Propose(m.task)
	case key.Matches(k, bound.Scroll):
		m.mode = scrolling
	case key.Matches(k, bound.Review, m.s.Keys.Open):
		if p := m.waiting(); p != nil {
			return m.s.Go(screen.Review{Proposal: p.ID})
		} else if own := slices.Concat(m.task.WaitsFor, m.task.Pending); !m.s.Board.Known && len(own) > 0 {
			return m.s.Go(screen.Review{Proposal: own[0]}) // the key came before the supervisor's first word
		}
		return notice.Say(notice.Plain, "no proposal waits")
	}
	return nil
}

// spell returns the bytes of a key that arrived together with one for the
// console, and so was read as a key before the task could take it.
func spell(k tea.KeyMsg) (input []byte) {
	if k.Alt {
		input = append(input, '\x1b')
	}
	if k.Type >= 0 { // these types are their control characters
		return append(input, byte(k.Type))
	}
	return append(input, string(k.Runes)...)
}

// Typing implements [screen.Screen].
func (m *Model) Typing() bool { return true }

// Keys implements [screen.Screen].
func (m *Model) Keys() []key.Binding {
	k := m.s.Keys
	switch {
	case m.mode == prefixed && m.waiting() != nil:
		return []key.Binding{k.Attached.Review, k.Attached.Detach, k.Attached.Propose, k.Attached.Scroll, keys.Fixed("esc", "back")}
	case m.mode == prefixed:
		return []key.Binding{k.Attached.Detach, k.Attached.Propose, k.Attached.Scroll, keys.Fixed("esc", "back")}
	case m.mode == scrolling:
		return []key.Binding{k.Back, k.Scroll()}
	case !m.interactive():
		return []key.Binding{keys.As(k.Back, "detach"), k.Attached.Prefix, k.Scroll()}
	case m.over:
		return []key.Binding{keys.Fixed("esc", "leave"), k.Attached.Prefix}
	}
	prefix := keys.Name(k.Attached.Prefix)
	return []key.Binding{k.Attached.Prefix, keys.Fixed(prefix+" "+keys.Name(k.Attached.Detach), "detach")}
}
