package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"agentgate/store"
)

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pause TASK...",
		Short:             "Freeze tasks until they are resumed",
		Args:              takes(1, math.MaxInt, "task"),
		ValidArgsFunction: a.completeEach(tasksThat(liveTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			err := a.client.Pause(ctx, task.ID)
			if err == nil {
				a.printf("%s paused", task.ID)
			}
			return err
		}),
	}
}
