package cli

import (
	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
)

func (a *app) denyCommand() *cobra.Command {
	var denial runner.Denial
	cmd := &cobra.Command{
		Use:               "deny ID",
		Short:             "Say no to a proposal, and tell the task why",
		SuggestFor:        []string{"reject", "refuse", "no"},
		Args:              takes(1, 1, "proposal"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Pending)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if denial.Proposal, err = a.proposalID(cmd.Context(), args[0]); err != nil {
				return err
			}
			p, err := slowly(a, "denying "+args[0], func() (store.Proposal, error) { return a.client.Deny(cmd.Context(), denial) })
			if err == nil {
				a.printf("%s", decided(p))
				a.noteFeedback(cmd.Context(), p)
			}
			return err
		},
	}
	cmd.Flags().StringVar((*string)(&denial.Reason), "reason", "", "`TEXT` for the task and the journal")
	cmd.Flags().BoolVar(&denial.NoResume, "no-resume", false, noResumeUsage)
	return cmd
}
