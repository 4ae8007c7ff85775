package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/store"
)

func (a *app) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "wait TASK",
		Short:             "Wait for a task to end, and exit with its code",
		Args:              takes(1, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			if len(task.WaitsFor) > 0 {
				a.notef("%s waits for your decision on %s", task.ID, joinIDs(task.WaitsFor))
			}
			task, err := slowly(a, "waiting for "+task.ID.String(), func() (store.Task, error) { return a.client.Wait(ctx, task.ID) })
			if err != nil {
				return err
			}
			a.noteMissed(ctx, task.ID)
			a.noteCause(task)
			a.notePending(ctx, task.Pending)
			return statusOf(task)
		}),
	}
}
