package cli

import (
	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

func (a *app) checkCommand() *cobra.Command {
	var selection selectionFlags
	cmd := &cobra.Command{
		Use:   "check ID",
		Short: "Run the policy's checks on a pending change",
		Long: `Run the policy's checks in a fresh sandbox, on a pending change merged onto the
project as it is now. The project is not written. Exits 1 if a check fails.`,
		Args:              takes(1, 1, "proposal"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Pending, store.KindChange)),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			part, err := a.part(ctx, args[0], selection)
			if err != nil {
				return err
			}
			results, err := slowly(a, "checking "+part.Proposal.String(), func() ([]store.CheckResult, error) { return a.client.Check(ctx, part) })
			if err != nil {
				return err
			}
			var failure error
			for _, result := range results {
				if result.Passed() {
					a.printf("%s", a.ink.paint(green, words.Check(result)))
					continue
				}
				failure = exitStatus(1)
				a.printf("%s", a.ink.paint(red, words.Check(result)))
				if err := a.printContent(ctx, "  │ ", a.client, result.Output); err != nil {
					return err
				}
			}
			return failure
		},
	}
	selection.addTo(cmd)
	return cmd
}
