package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// A lister offers completions. It reads the journal and starts nothing, and an
// error only means that there is nothing to offer.
type lister func(ctx context.Context, journal store.Reader) []cobra.Completion

// completeFirst completes a command's first argument.
func (a *app) completeFirst(listers ...lister) cobra.CompletionFunc {
	each := a.completeEach(listers...)
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each(cmd, args, typed)
	}
}

func (a *app) completeEach(listers ...lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var all []cobra.Completion
		for _, list := range listers {
			all = append(all, list(cmd.Context(), runner.ReadJournal(string(a.home)))...)
		}
		return all, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func tasksThat(fit func(store.Task) bool) lister {
	return func(ctx context.Context, journal store.Reader) (found []cobra.Completion) {
		tasks, _ := journal.Tasks(ctx)
		for _, task := range tasks {
			if !fit(task) {
				continue
			}
			// The command is left out: some shells expand what they are offered.
			found = append(found, cobra.CompletionWithDesc(task.ID.String(), stateOf(task)))
			if task.Name != "" {
				found = append(found, cobra.CompletionWithDesc(safe.Line(task.Name), task.ID.String()+" "+stateOf(task)))
			}
		}
		return found
	}
}

func anyTask(store.Task) bool     { return true }
func liveTask(t store.Task) bool  { return t.State.Live() }
func endedTask(t store.Task) bool { return !t.State.Live() }

// proposalsIn lists the newest proposals in a state, of one kind or of any.
func proposalsIn(state store.ProposalState, kinds ...store.Kind) lister {
	return func(ctx context.Context, journal store.Reader) (found []cobra.Completion) {
		proposals, _ := journal.Proposals(ctx, store.ProposalQuery{Pending: state == store.Pending, Last: 100})
		for _, p := range proposals {
			if p.State == state && (len(kinds) == 0 || slices.Contains(kinds, p.Kind)) {
				found = append(found, cobra.CompletionWithDesc(p.ID.String(), string(p.Kind)+" of "+p.Task.String()))
			}
		}
		return found
	}
}
