package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Describe a proposal or a task",
		SuggestFor:        []string{"inspect", "describe", "review"},
		Args:              takes(1, 1, "proposal or task"),
		ValidArgsFunction: a.completeFirst(proposalsIn(store.Pending), tasksThat(anyTask)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if id, ok := parseProposalID(args[0]); ok {
				return a.showProposal(cmd.Context(), id, asJSON)
			}
			task, err := findTask(cmd.Context(), a.client, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(task)
			}
			a.printTask(task)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// A shownProposal is a proposal and, for a pending change, what approving all
// of it would meet now.
type shownProposal struct {
	store.Proposal
	Outlook *runner.Outlook `json:"outlook,omitempty"`
}

func (a *app) showProposal(ctx context.Context, id store.ProposalID, asJSON bool) error {
	p, err := a.client.Proposal(ctx, id)
	if err != nil {
		return err
	}
	shown := shownProposal{Proposal: p}
	if p.State == store.Pending && p.Change != nil {
		outlook, err := slowly(a, "comparing "+id.String()+" with the project", func() (runner.Outlook, error) {
			return a.client.Outlook(ctx, runner.Part{Proposal: id})
		})
		if err != nil {
			// The proposal can still be read, as when its project is gone.
			a.notef("cannot tell whether %s will apply: %s", id, safe.Line(err.Error()))
		} else {
			shown.Outlook = &outlook
		}
	}
	if asJSON {
		shown.Request = withLists(p.Request)
		return a.printJSON(shown)
	}
	task, err := a.client.Task(ctx, p.Task.String())
	if err == nil {
		a.printProposal(shown, task)
	}
	return err
}
