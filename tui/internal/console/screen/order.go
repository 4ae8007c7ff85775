package screen

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/notice"
)

// Order calls the supervisor, shows progress if that is slow, and then says
// what came of it. Leaving the screen does not call the order off.
func (s Shared) Order(doing string, call func(context.Context) (done string, err error)) tea.Cmd {
	return notice.While(doing, func() tea.Msg {
		done, err := call(context.WithoutCancel(s.Ctx))
		if err != nil {
			return notice.Of(err)
		}
		return notice.Message{Tone: notice.Done, Text: done}
	})
}

// Propose proposes a task's changes so far.
func (s Shared) Propose(t store.Task) tea.Cmd {
	return s.Order("collecting the changes of "+t.Label(), func(ctx context.Context) (string, error) {
		offered, err := s.Client.Offer(ctx, runner.Offer{Task: t.ID})
		done := t.Label() + " has nothing new to propose"
		if p := offered.Proposal; p != nil {
			done = "proposed " + p.ID.String()
		}
		for _, more := range offered.Notices {
			done += "; " + string(more)
		}
		return done, err
	})
}

// Launch starts a task that outlives the console, and returns it with what the
// supervisor had to say. progress, if set, hears of slow work.
func Launch(ctx context.Context, client *runner.Client, spec runner.Spec, progress func(store.Text)) (task store.Task, notices []string, err error) {
	spec.Detach = true
	stream, err := client.Run(ctx, spec)
	if err != nil {
		return task, nil, err
	}
	defer stream.Close()
	for {
		m, err := stream.Next()
		switch {
		case err != nil:
			return task, notices, err
		case m.Started != nil:
			return *m.Started, notices, nil
		case m.Notice != "":
			notices = append(notices, string(m.Notice))
		case m.Progress != "" && progress != nil:
			progress(m.Progress)
		}
	}
}
