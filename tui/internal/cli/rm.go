package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"agentgate/store"
)

func (a *app) rmCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm TASK...",
		Short: "Delete the stages of tasks that have ended",
		Long: `Delete the stages of tasks that have ended, and their agents' conversations, and
free their names. A pending change is cancelled. The journal keeps the tasks, so
diff and replay still work.`,
		SuggestFor:        []string{"remove", "delete"},
		Args:              takes(1, math.MaxInt, "task"),
		ValidArgsFunction: a.completeEach(tasksThat(endedTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			_, err := slowly(a, "removing "+task.ID.String(), func() (struct{}, error) { return struct{}{}, a.client.Remove(ctx, task.ID) })
			if err != nil {
				return err
			}
			a.printf("%s removed", task.ID)
			for _, id := range task.Pending {
				a.notef("%s is cancelled; `agentgate diff %[1]s` still prints it", id)
			}
			return nil
		}),
	}
}
