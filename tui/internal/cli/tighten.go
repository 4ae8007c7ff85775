package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/words"
)

func (a *app) tightenCommand() *cobra.Command {
	var tightening runner.Tightening
	cmd := &cobra.Command{
		Use:   "tighten TASK",
		Short: "Narrow a live task by a role or a phase",
		Long: `Narrow what a live task may run and propose from now on, on top of the role and
phase that it has. What its sandbox already shows it, and its limits, stay.`,
		Example:           "  agentgate tighten t1 --role reader",
		Args:              takes(1, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(liveTask)),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if tightening.Role == "" && tightening.Phase == "" {
				return runner.Invalid.Errorf("tighten needs --role or --phase").WithHint("such as --role reader, or --phase production")
			}
			return refuseEmpty(cmd, "role", "phase")
		},
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			tightening.Task = task.ID
			task, err := a.client.Tighten(ctx, tightening)
			if err != nil {
				return err
			}
			a.printf("%s tightened to %s", task.ID, words.Narrowing(task.Policy))
			for _, rule := range escapeEach(task.Policy.Summary) {
				a.printf("  %s", rule)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&tightening.Role, "role", "", "add the bounds of this `ROLE`")
	cmd.Flags().StringVar(&tightening.Phase, "phase", "", "add the bounds of this `PHASE`")
	return cmd
}
