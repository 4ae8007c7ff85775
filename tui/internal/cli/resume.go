package cli

import (
	"math"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/words"
)

func (a *app) resumeCommand() *cobra.Command {
	var start startFlags
	cmd := &cobra.Command{
		Use:   "resume [flags] TASK [[--] COMMAND...]",
		Short: "Thaw a paused task, or run an ended one again on its stage",
		Long: `Thaw a paused task. A task that has ended runs again in a fresh sandbox, with its
staged work in place: its own command, or the one given. An agent goes on with its
conversation, and words that are no command are your next message to it.`,
		Example: `  agentgate resume t1
  agentgate resume t1 'now add tests'
  agentgate resume t1 -- sh`,
		SuggestFor:            []string{"continue", "unpause", "restart"},
		DisableFlagsInUseLine: true,
		Args:                  takes(1, math.MaxInt, "task"),
		ValidArgsFunction:     a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Flags may also stand between the task and the command.
			if err := cmd.Flags().Parse(args[1:]); err != nil {
				return usageError(cmd, err)
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			command := cmd.Flags().Args()
			task, err := findTask(cmd.Context(), a.client, args[0])
			switch {
			case err != nil:
				return err
			case !task.State.Live():
				return a.start(cmd.Context(), runner.Spec{Resume: task.ID, Command: command, Dir: task.Dir}, start)
			case len(command) > 0:
				return runner.Invalid.Errorf("%s has not ended, so it cannot take another command", task.ID).WithHint("end it with `agentgate stop %s`", task.ID)
			case !task.Paused:
				return runner.Invalid.Errorf("%s is %s, not paused", task.ID, task.State).WithHint("`agentgate attach %s` joins it", task.ID)
			}
			if err := a.client.GoOn(cmd.Context(), task.ID); err != nil {
				return err
			}
			a.printf("%s resumed%s", task.ID, words.MoreTokens(task))
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	start.addTo(cmd)
	return cmd
}
