package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

func (a *app) pendingCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:        "pending",
		Short:      "List the proposals that wait for a decision, oldest first",
		SuggestFor: []string{"inbox", "proposals", "status"},
		Args:       takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			proposals, err := slowly(a, "reading the proposals", func() ([]store.Proposal, error) {
				return a.client.Proposals(cmd.Context(), store.ProposalQuery{Pending: true})
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				for i, p := range proposals {
					proposals[i].Request = withLists(p.Request)
				}
				return a.printJSON(orEmpty(proposals))
			case len(proposals) == 0:
				a.notef("nothing waits for a decision")
				return nil
			}
			tasks, err := a.tasksOf(cmd.Context(), proposals)
			if err == nil {
				a.printPending(proposals, tasks)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// tasksOf asks for each, since a listing takes longer with every task that was ever run.
func (a *app) tasksOf(ctx context.Context, proposals []store.Proposal) (tasks []store.Task, err error) {
	seen := map[store.TaskID]bool{}
	for _, p := range proposals {
		if seen[p.Task] {
			continue
		}
		task, err := a.client.Task(ctx, p.Task.String())
		if err != nil {
			return nil, err
		}
		tasks, seen[p.Task] = append(tasks, task), true
	}
	return tasks, nil
}

func (a *app) printPending(proposals []store.Proposal, tasks []store.Task) {
	labels := map[store.TaskID]string{}
	for _, task := range tasks {
		labels[task.ID] = safe.Line(task.Label())
	}
	rows := [][]string{a.headings("ID", "TASK", "KIND", "AGE", "BLOCKS", "RISKS", "TITLE")}
	for _, p := range proposals {
		blocks, risks := "-", "-"
		if p.Blocking {
			blocks = a.ink.paint(yellow, "yes")
		}
		if len(p.Risks) > 0 {
			risks = a.ink.paint(red, strconv.Itoa(len(p.Risks)))
		}
		rows = append(rows, []string{
			p.ID.String(), orDash(labels[p.Task]), string(p.Kind), words.Age(a.Now().Sub(p.Created)),
			blocks, risks, shorten(safe.Line(string(p.Title)), 80),
		})
	}
	a.printTable("", rows)
}
