package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func (a *app) proposeCommand() *cobra.Command {
	var ignored []string
	var denied bool
	cmd := &cobra.Command{
		Use:   "propose TASK",
		Short: "Propose a task's changes so far",
		Long: `Propose a task's changes so far, and print the proposal's id. It replaces the
task's pending change. Inside a sandbox, a task runs "agentgate propose [-m TEXT]"
itself and waits for the decision.`,
		Args:              takes(1, 1, "task"),
		ValidArgsFunction: a.completeFirst(tasksThat(anyTask)),
		RunE: a.onTasks(func(ctx context.Context, task store.Task) error {
			if slices.Contains(ignored, "") {
				return runner.Invalid.Errorf("--ignored is empty").WithHint("name a file or a folder that git ignores")
			}
			offer := runner.Offer{Task: task.ID, Ignored: a.resolveIgnored(ctx, task, ignored), Denied: denied}
			offered, err := slowly(a, "reading the stage of "+task.ID.String(), func() (runner.Offered, error) { return a.client.Offer(ctx, offer) })
			if err != nil {
				return err
			}
			for _, notice := range offered.Notices {
				a.notef("%s", safe.Line(string(notice)))
			}
			if offered.Proposal == nil {
				a.notef("%s has nothing new to propose", task.ID)
				return nil
			}
			a.printf("%s", offered.Proposal.ID)
			a.notef("%s", awaits(*offered.Proposal))
			return nil
		}),
	}
	cmd.Flags().StringArrayVar(&ignored, "ignored", nil, "take in this `PATH` too, although git ignores it (repeatable)")
	cmd.Flags().BoolVar(&denied, "denied", false, "take in what was denied earlier and is still staged")
	return cmd
}

// resolveIgnored reads typed paths in the light of those that the task's
// pending change names as left out.
func (a *app) resolveIgnored(ctx context.Context, task store.Task, typed []string) []store.Text {
	if len(typed) == 0 {
		return nil
	}
	p, _ := a.pendingChange(ctx, task) // without one, paths are taken from the project's top
	known := func(name string) bool {
		return p.Change != nil && slices.ContainsFunc(p.Omitted, func(o store.Omission) bool {
			return covers(name, o.Path) || covers(strings.TrimSuffix(string(o.Path), "/"), store.Text(name))
		})
	}
	here := a.placeIn(task)
	paths := make([]store.Text, len(typed))
	for i, path := range typed {
		paths[i] = store.Text(here.resolve(path, known))
	}
	return paths
}
