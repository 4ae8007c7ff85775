package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) grantsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "List the approvals that are remembered, or revoke one",
		Args:  knownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			grants, err := a.client.Grants(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(orEmpty(grants))
			case len(grants) == 0:
				a.notef("no grants; `agentgate approve ID --scope task` makes one")
			default:
				a.printGrants(grants)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.AddCommand(a.revokeCommand())
	return cmd
}

func (a *app) printGrants(grants []runner.Grant) {
	rows := [][]string{a.headings("ID", "SCOPE", "PROJECT", "EXPIRES", "RULES")}
	for _, g := range grants {
		scope, expires := safe.Line(string(g.Scope)), "never"
		if g.Scope == store.ScopeTask {
			scope += " " + g.Task.String()
		}
		if !g.Expires.IsZero() {
			expires = a.clock(g.Expires)
		}
		row := []string{g.ID.String(), scope, safe.Path(a.fromHome(string(g.Project))), expires}
		for _, rule := range escapeEach(g.Rules) {
			rows, row = append(rows, append(row, rule)), make([]string, len(row))
		}
	}
	a.printTable("", rows)
}

func (a *app) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID...",
		Short:             "End grants, at once in running tasks too",
		Args:              takes(1, math.MaxInt, "grant"),
		ValidArgsFunction: a.completeEach(grantIDs),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, arg := range args {
				id, ok := parseProposalID(arg)
				if !ok {
					return runner.Invalid.Errorf("%q is not a grant's id, such as p1", arg).WithHint("`agentgate grants` lists them")
				}
				if err := a.client.Revoke(cmd.Context(), id); err != nil {
					return err
				}
				a.printf("%s revoked", id)
			}
			return nil
		},
	}
}

func grantIDs(ctx context.Context, journal store.Reader) (found []cobra.Completion) {
	proposals, _ := journal.Proposals(ctx, store.ProposalQuery{Granted: true})
	for _, p := range proposals {
		found = append(found, p.ID.String())
	}
	return found
}
