package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"agentgate/store"
)

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop TASK...",
		Short:             "End tasks, and propose what they had changed",
		SuggestFor:        []string{"kill", "cancel"},
		Args:              takes(1, math.MaxInt, "task"),
		ValidArgsFunction: a.completeEach(tasksThat(liveTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			ended, err := slowly(a, "stopping "+task.ID.String(), func() (store.Task, error) { return a.client.Stop(ctx, task.ID) })
			if err != nil {
				return err
			}
			if task.State.Live() {
				a.printf("%s %s", ended.ID, stateOf(ended))
			} else {
				a.printf("%s had already ended: %s", ended.ID, stateOf(ended))
			}
			a.noteMissed(ctx, ended.ID)
			a.notePending(ctx, ended.Pending)
			return nil
		}),
	}
}
