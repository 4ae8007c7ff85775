package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) refreshCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "refresh TASK",
		Short: "Merge today's project into a task's stage",
		Long: `Merge the project as it is now, and its git refs, into a task's stage. Conflicts
are marked in the stage for the task to resolve. Your files are not written.`,
		Args:              takes(1, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			done, err := slowly(a, "refreshing "+task.ID.String(), func() (runner.Refreshed, error) { return a.client.Refresh(ctx, task.ID) })
			if err != nil {
				return err
			}
			a.printf("%s refreshed: %s updated, %s", task.ID, words.Count(done.Updated, "path"), words.Count(len(done.Conflicts), "conflict"))
			for _, path := range done.Conflicts {
				a.printf("  conflict in %s", safe.Path(string(path)))
			}
			if len(done.Conflicts) > 0 && !task.State.Live() {
				a.notef("to resolve the conflicts in the stage: `agentgate resume %s -- COMMAND`", task.ID)
			}
			if done.Proposal != 0 {
				a.notePending(ctx, []store.ProposalID{done.Proposal})
			}
			return nil
		}),
	}
}
