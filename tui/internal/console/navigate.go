package console

import (
	"context"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/attached"
	"agentgate/tui/internal/console/form"
	"agentgate/tui/internal/console/grants"
	"agentgate/tui/internal/console/help"
	"agentgate/tui/internal/console/history"
	"agentgate/tui/internal/console/inbox"
	"agentgate/tui/internal/console/replay"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/tasks"
	"agentgate/tui/internal/console/viewer"
)

// The least size at which a screen is drawn.
const minWidth, minHeight = 30, 8

const (
	inboxTab = iota
	tasksTab
	historyTab
	grantsTab
)

// A layer is a screen that was opened over another.
type layer struct {
	screen.Screen
	name  string
	close context.CancelFunc
}

func (r *root) openTabs(first store.ProposalID) {
	r.tabs = []screen.Screen{inboxTab: inbox.New(r.s, first), tasksTab: tasks.New(r.s), historyTab: history.New(r.s), grantsTab: grants.New(r.s)}
}

func (r *root) tabKeys() []key.Binding {
	k := r.s.Keys
	return []key.Binding{inboxTab: k.ToInbox, tasksTab: k.ToTasks, historyTab: k.ToHistory, grantsTab: k.ToGrants}
}

func (r *root) switchTab(k tea.KeyMsg) bool {
	i := slices.IndexFunc(r.tabKeys(), func(b key.Binding) bool { return key.Matches(k, b) })
	if i < 0 || len(r.tabs) == 0 {
		return false
	}
	r.goTo(i)
	return true
}

func (r *root) goTo(tab int) {
	r.closeFrom(0)
	r.tab = tab
}

// push opens a screen, with a context that ends when it is closed.
func (r *root) push(name string, open func(screen.Shared) (screen.Screen, tea.Cmd)) {
	s, l := r.s, layer{name: name}
	s.Ctx, l.close = context.WithCancel(s.Ctx)
	opened, cmd := open(s)
	l.Screen = opened
	r.stack = append(r.stack, l)
	r.do(cmd)
}

func (r *root) closeFrom(i int) {
	for _, l := range r.stack[i:] {
		l.close()
	}
	r.stack = slices.Delete(r.stack, i, len(r.stack))
}

// navigate carries out a screen's request.
func (r *root) navigate(msg tea.Msg) {
	switch msg := msg.(type) {
	case screen.Close:
		if i := slices.IndexFunc(r.stack, func(l layer) bool { return l.Screen == msg.Screen }); i >= 0 {
			r.closeFrom(i)
		}
	case screen.Review:
		r.push("Review", func(s screen.Shared) (screen.Screen, tea.Cmd) {
			page, cmd := viewer.NewPage(s, msg.Proposal)
			page.Alone = len(r.tabs) == 0 && len(r.stack) == 0
			return page, cmd
		})
	case screen.Replay:
		r.push("Replay", func(s screen.Shared) (screen.Screen, tea.Cmd) { return replay.New(s, msg) })
	case screen.Start:
		r.push("Start", func(s screen.Shared) (screen.Screen, tea.Cmd) { return form.Start(s, msg), nil })
	case screen.Tighten:
		r.push("Tighten", func(s screen.Shared) (screen.Screen, tea.Cmd) { return form.Tighten(s, s.Board.Task(msg.Task)), nil })
	case screen.Attach:
		r.attach(r.s.Board.Task(msg.Task))
	case screen.GoToTask:
		r.goTo(tasksTab)
		r.broadcast(msg)
	}
}

func (r *root) attach(task store.Task) (joined *attached.Model) {
	r.push("", func(s screen.Shared) (screen.Screen, tea.Cmd) {
		joined = attached.New(s, task)
		return joined, nil
	})
	return joined
}

func (r *root) openHelp() {
	now := r.front().Keys()
	r.push("Keys", func(s screen.Shared) (screen.Screen, tea.Cmd) { return help.New(s, now), nil })
}

func (r *root) tooSmall() bool { return r.size.Width < minWidth || r.size.Height < minHeight }

// front returns the screen that is drawn and gets the keys, or nil if none can.
func (r *root) front() screen.Screen {
	switch {
	case r.tooSmall() || r.link.lost != nil:
		return nil
	case len(r.stack) > 0:
		return r.stack[len(r.stack)-1].Screen
	case len(r.tabs) > 0 && r.s.Board.Known:
		return r.tabs[r.tab]
	}
	return nil
}

// body returns the room that a screen has.
func (r *root) body(s screen.Screen) screen.Rect {
	if _, bare := s.(screen.Terminal); bare {
		return screen.Rect{Width: r.size.Width, Height: r.size.Height - 1}
	}
	return screen.Rect{Width: r.size.Width, Height: r.size.Height - 2}
}

// arrange opens and closes screens, and tells them which is in front and how
// large it is. It ends a console that was opened for one screen when that has
// nothing more to show.
func (r *root) arrange() {
	for len(r.requests) > 0 {
		request := r.requests[0]
		r.requests = r.requests[1:]
		r.navigate(request)
	}
	if len(r.tabs) == 0 && (len(r.stack) == 0 || len(r.stack) == 1 && r.over != attached.Over{}) {
		r.do(tea.Quit)
	}
	front := r.front()
	size := r.body(front)
	if front == r.shown && size == r.shownSize {
		return
	}
	if r.shown != nil && r.shown != front {
		r.do(r.shown.Update(screen.Hidden{}))
	}
	if r.shown, r.shownSize = front, size; front != nil {
		r.do(front.Update(screen.Shown(size)))
	}
}
