package cli

import (
	"path"

	"github.com/spf13/cobra"

	"agentgate/boundary/policy"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) suggestCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "suggest [TASK]",
		Short: "Print the least policy that would have covered past work",
		Long: `Print the least policy that would have covered one task, or all the project's:
the programs that they started, the hosts that they reached, and the changes and
host commands that were approved or are pending. Nothing is written or trusted.`,
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseEmpty(cmd, "directory"); err != nil {
				return err
			}
			_, project, err := a.projectOf(dir)
			if err != nil {
				return err
			}
			journal, err := a.journal(cmd)
			if err != nil {
				return err
			}
			text, err := slowly(a, "reading past requests", func() ([]byte, error) {
				var use policy.Use
				for task, err := range a.pastTasks(cmd, journal, project, args) {
					if err != nil {
						return nil, err
					}
					addUse(&use, task)
				}
				return policy.Suggest(use), nil
			})
			if err != nil {
				return err
			}
			_, _ = a.out.WriteString(safe.Block(string(text))) // the error stays in out
			a.notef("to accept it, merge it into %s and run `agentgate policy trust`", policy.FileName)
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "directory", "C", ".", "read the tasks of the project that holds `DIR`")
	_ = cmd.MarkFlagDirname("directory") // fails only for an unknown flag
	addJournalFlag(cmd)
	return cmd
}

func addUse(use *policy.Use, task pastTask) {
	use.Task = policy.Task{Project: string(task.Project), ReadOnly: append(use.Task.ReadOnly, task.mounts...)}
	for _, r := range task.requests {
		switch {
		case r.refused || len(r.subject) == 0:
		case r.kind == store.KindTool: // a server is set up by hand, so there is nothing to suggest
		case r.kind == store.KindTask || r.kind == store.KindMessage: // nor who may start or tell whom
		case r.kind == store.KindChange:
			use.Written = append(use.Written, r.subject[0])
		case r.kind == store.KindNetwork:
			use.Reached = append(use.Reached, r.to)
		case r.kind == store.KindCommand:
			use.Commands = append(use.Commands, r.subject)
		case path.Base(string(r.program)) == "busybox":
			// It is told by its first argument which program to be.
			use.Execs = append(use.Execs, r.subject)
		default:
			use.Execs = append(use.Execs, append([]string{string(r.program)}, r.subject[1:]...))
		}
	}
}
