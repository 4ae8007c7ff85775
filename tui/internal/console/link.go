package console

import (
	"context"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/tui/internal/console/board"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/words"
)

// A link is how the connection to the supervisor stands.
type link struct {
	// starter starts the supervisor if none runs.
	starter *runner.Client
	// lost is set from the end of one connection to the first word on the next.
	lost       *board.Lost
	connecting bool
	// cutOff is when the operator last typed text that the loss left with nowhere
	// to go. Until they pause, its letters are not commands.
	cutOff time.Time
	// stopWaiting ends the wait for a supervisor that someone else starts.
	stopWaiting context.CancelFunc
	// fatal is why the first connection failed, which ends the console.
	fatal error
}

func (r *root) connect() {
	if r.link.connecting {
		return
	}
	if r.link.stopWaiting != nil {
		r.link.stopWaiting()
	}
	r.link.connecting = true
	r.do(notice.While("connecting to the supervisor", board.Connect(r.s.Ctx, r.link.starter)))
}

// hear reports whether msg was news of the supervisor.
func (r *root) hear(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case board.Heard:
		if r.link.lost != nil {
			r.say(notice.Message{Tone: notice.Done, Text: "connected again"})
		}
		r.link.lost, r.link.connecting = nil, false
		r.apply(msg.Update, msg.Whole)
		r.do(msg.Next)
		// Usage comes every second while a task runs, and only one screen shows it.
		r.still = !msg.Whole && len(msg.Tasks)+len(msg.Proposals) == 0 && r.tab != tasksTab
	case board.Lost:
		r.lose(msg)
	case board.Back:
		if r.link.lost != nil {
			r.connect()
		}
	default:
		return false
	}
	return true
}

func (r *root) lose(lost board.Lost) {
	if !r.s.Board.Known {
		r.link.fatal = lost.Err
		r.do(tea.Quit)
		return
	}
	if r.link.connecting {
		r.say(notice.Of(lost.Err))
	}
	if front := r.front(); front != nil && front.Typing() {
		r.link.cutOff = r.s.Now()
	}
	var ctx context.Context
	ctx, r.link.stopWaiting = context.WithCancel(r.s.Ctx)
	r.link.lost, r.link.connecting = &lost, false
	r.do(board.Await(ctx, r.s.Client, lost))
}

func (r *root) apply(update runner.Update, whole bool) {
	changed := r.s.Board.Apply(update, whole)
	r.broadcast(changed)
	r.caller.Count(len(r.s.Board.Pending()))
	for _, t := range changed.Alerted {
		news := "alert on " + t.Label() + ", " + words.Alert(t.Alerts[len(t.Alerts)-1])
		r.say(notice.Message{Tone: notice.Warning, Text: news})
		r.do(r.caller.Call(r.s.Ctx, r.s.Now(), news))
	}
	if len(changed.Arrived) > 0 {
		p := changed.Arrived[0]
		r.do(r.caller.Call(r.s.Ctx, r.s.Now(), fmt.Sprintf("%s asks: %s", r.s.Board.Task(p.Task).Label(), p.Title)))
	}
}
