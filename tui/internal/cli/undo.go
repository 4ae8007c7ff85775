package cli

import (
	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

func (a *app) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "undo ID",
		Short:             "Take back an applied change, and keep later edits",
		SuggestFor:        []string{"revert", "rollback"},
		Args:              takes(1, 1, "proposal"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Approved, store.KindChange)),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := a.proposalID(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			p, err := slowly(a, "undoing "+id.String(), func() (store.Proposal, error) { return a.client.Undo(cmd.Context(), id) })
			if err != nil {
				return err
			}
			a.printf("%s", decided(p))
			if d := p.Decision; d != nil && d.Landing != nil && d.Landing.Commit != nil {
				a.notef("only your files changed: %s is still there", words.Commit(*d.Landing.Commit))
			}
			return nil
		},
	}
}
