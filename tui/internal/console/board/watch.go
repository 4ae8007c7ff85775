package board

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
)

// Heard is an update from the supervisor. Next waits for the one after it.
type Heard struct {
	runner.Update
	// Whole is set on a connection's first update.
	Whole bool
	Next  tea.Cmd
}

// Lost says that there is no connection, and why.
type Lost struct {
	Err error
	// PID is that of the supervisor that was lost, if one was reached.
	PID int
}

// Back says that a supervisor runs again.
type Back struct{}

// Connect starts a watch, and the supervisor if need be. It brings [Heard] or [Lost].
func Connect(ctx context.Context, client *runner.Client) tea.Cmd {
	return func() tea.Msg {
		watch, err := client.Watch(ctx)
		if err != nil {
			return Lost{Err: err}
		}
		status, _ := client.Status(ctx) // if it has gone already, the watch says so
		return hear(watch, status.PID, true)
	}
}

func hear(watch *runner.Watch, pid int, whole bool) tea.Msg {
	update, err := watch.Next()
	if err != nil {
		watch.Close()
		return Lost{err, pid}
	}
	return Heard{update, whole, func() tea.Msg { return hear(watch, pid, false) }}
}

// Await brings [Back] once another supervisor runs. It starts none: the operator
// may have stopped the last one on purpose.
func Await(ctx context.Context, client *runner.Client, lost Lost) tea.Cmd {
	return func() tea.Msg {
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pause):
			}
			if status, err := client.Status(ctx); err == nil && status.PID != lost.PID {
				return Back{}
			}
		}
	}
}
