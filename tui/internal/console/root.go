package console

import (
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/attached"
	"agentgate/tui/internal/console/attention"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/guard"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/review"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/tty"
)

// ageing is how often an idle console wakes, to keep the ages on screen true.
const ageing = 30 * time.Second

// A root routes between the screens.
type root struct {
	s      screen.Shared
	caller *attention.Caller
	size   screen.Rect
	link   link
	row    messageRow

	// tabs is empty in a console that was opened for one screen. Screens in
	// stack lie over the tabs, the last in front.
	tabs     []screen.Screen
	tab      int
	stack    []layer
	requests []tea.Msg
	// shown is the screen that was last told that it is in front, and how large.
	shown     screen.Screen
	shownSize screen.Rect

	// over is how the task ended, in a console that was opened to attach to it.
	over attached.Over
	cmds []tea.Cmd

	// still is set when the message in hand cannot change what was drawn last.
	still bool
	drawn tty.Frame
}

type aged struct{}

func newRoot(s screen.Shared, caller *attention.Caller, starter *runner.Client) *root {
	r := &root{s: s, caller: caller, link: link{starter: starter}}
	r.s.Board, r.s.Guard, r.s.Requests = new(board.Board), guard.New(s.Now), &r.requests
	return r
}

// do queues a command, to be returned when the message in hand is dealt with.
func (r *root) do(cmd tea.Cmd) { r.cmds = append(r.cmds, cmd) }

func (r *root) done() tea.Cmd {
	cmd := tea.Batch(r.cmds...)
	r.cmds = nil
	return cmd
}

// Init implements [tty.Model].
func (r *root) Init() tea.Cmd {
	if r.s.Client != nil {
		r.connect()
	}
	return r.Update(aged{})
}

// Update implements [tty.Model].
func (r *root) Update(msg tea.Msg) tea.Cmd {
	r.still = false
	switch msg := msg.(type) {
	case tea.KeyMsg:
		for _, k := range guard.Split(msg) {
			r.key(k)
			r.arrange()
		}
	case tea.MouseMsg: // left on by another program; a click decides nothing
	case tea.WindowSizeMsg:
		r.size = screen.Rect{Width: msg.Width, Height: msg.Height}
	case aged:
		if len(r.tabs) > 0 {
			r.do(tea.Tick(ageing, func(time.Time) tea.Msg { return aged{} }))
		}
	default:
		if !r.hear(msg) && !r.say(msg) {
			r.note(msg)
			r.broadcast(msg)
		}
	}
	r.arrange()
	return r.done()
}

// note acts on the messages that concern both the root and the screens.
func (r *root) note(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.FocusMsg:
		r.caller.Focused = true
		r.s.Guard.Hidden() // the window may have been covered until now
	case tea.BlurMsg:
		r.caller.Focused = false
	case tty.Returned:
		r.s.Guard.Hidden()
		r.caller.Forget()
		r.caller.Count(len(r.s.Board.Pending()))
	case review.Decided:
		p := msg.Proposal
		_, state, _ := r.s.ProposalState(&p)
		said := notice.Message{Tone: notice.Done, Text: screen.Dotted(p.ID.String()+" "+state, msg.Feedback)}
		if msg.Unheard {
			said.Tone = notice.Warning
		}
		r.say(said)
		if r.s.Board.Proposal(p.ID) != nil { // the watch has not said so yet
			r.apply(runner.Update{Proposals: []store.Proposal{p}}, false)
		}
	case attached.Over:
		if len(r.tabs) == 0 {
			r.over = msg
		} else if msg.Err != nil {
			r.say(notice.Of(msg.Err))
		}
	}
}

func (r *root) broadcast(msg tea.Msg) {
	for _, s := range r.tabs {
		r.do(s.Update(msg))
	}
	for _, l := range r.stack {
		r.do(l.Update(msg))
	}
}

func (r *root) key(k tea.KeyMsg) {
	r.s.Guard.Press(k)
	r.row.message = nil
	bound, front := r.s.Keys, r.front()
	switch {
	case front != nil && front.Typing():
		r.do(front.Update(k))
	case front == nil && r.s.Now().Sub(r.link.cutOff) < guard.Rest:
		r.link.cutOff = r.s.Now()
	case k.Paste:
		r.say(notice.Message{Tone: notice.Warning, Text: "pasted text was ignored"})
	case key.Matches(k, bound.Quit):
		r.do(tea.Quit)
	case key.Matches(k, bound.Suspend):
		r.do(tty.Suspend)
	case key.Matches(k, bound.Redraw):
		r.do(tty.Redraw)
	case front == nil:
		if r.link.lost != nil && key.Matches(k, bound.Open) {
			r.connect()
		}
	case key.Matches(k, bound.Help):
		r.openHelp()
	case !r.switchTab(k):
		r.do(front.Update(k))
	}
}

// Take implements [tty.Model].
func (r *root) Take(input []byte) (taken int, cmd tea.Cmd) {
	if t, ok := r.front().(screen.Terminal); ok {
		if taken, cmd = t.Take(input); taken > 0 {
			r.row.message = nil
		}
	}
	return taken, cmd
}
