package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/console"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach TASK",
		Short: "Join a task: see its output, and type to it",
		Long: `Join a task. On a terminal it is drawn above a status row that shows when a
proposal waits. Otherwise its recent output is printed, and then what follows.
Leaving does not stop the task. If it ends meanwhile, attach exits with its code.`,
		SuggestFor:        []string{"logs", "follow"},
		Args:              takes(1, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(liveTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			if task.State.Live() && a.noConsole() == "" {
				return a.attachConsole(ctx, a.consoleOptions(), task.ID)
			}
			stream, err := a.client.Attach(ctx, task.ID)
			if err != nil {
				return err
			}
			r := a.newRelay(stream)
			r.task, r.hasTerminal = task.ID, task.State.Live() && task.Terminal != store.Size{}
			return a.follow(ctx, r)
		}),
	}
}

func (a *app) attachConsole(ctx context.Context, options console.Options, id store.TaskID) error {
	ended, err := console.Attach(ctx, options, id)
	switch {
	case err != nil:
		return err
	case ended != nil:
		a.noteMissed(ctx, id)
		return a.finish(ctx, *ended)
	}
	a.noteDetached(id)
	return nil
}

func (a *app) noteDetached(id store.TaskID) {
	a.notef("%s goes on; `agentgate attach %[1]s` returns to it, and `agentgate stop %[1]s` ends it", id)
}
