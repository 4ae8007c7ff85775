package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"agentgate/tui/internal/console"
)

func (a *app) replayCommand() *cobra.Command {
	var asText bool
	cmd := &cobra.Command{
		Use:   "replay [TASK]",
		Short: "Go through what a task did and what was decided",
		Long: `Go through the journal, or one task's part of it: the output, each proposal as it
was shown, each decision, and the state of the chain. On a terminal it is a
timeline to step through. It changes nothing, and needs no engine or supervisor.`,
		Args:              takes(0, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			journal, err := a.journal(cmd)
			if errors.Is(err, errNoJournal) && len(args) == 0 {
				a.notef("%v", errNoJournal)
				return nil
			} else if err != nil {
				return err
			}
			task, err := taskIn(cmd.Context(), journal, args)
			if err != nil {
				return err
			}
			if asText || a.noConsole() != "" {
				return a.tellStory(cmd.Context(), journal, task)
			}
			return console.Replay(cmd.Context(), a.consoleOptions(), journal, task)
		},
	}
	cmd.Flags().BoolVar(&asText, "plain", false, "print the story as text, as it is without a terminal")
	addJournalFlag(cmd)
	return cmd
}
