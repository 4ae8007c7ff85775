package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
)

func parseProposalID(arg string) (id store.ProposalID, ok bool) {
	err := id.UnmarshalText([]byte(arg))
	return id, err == nil && id != 0
}

// proposalID reads an argument that must name a proposal. A task does not stand
// for its pending proposal, which could be replaced after it was read.
func (a *app) proposalID(ctx context.Context, arg string) (store.ProposalID, error) {
	if id, ok := parseProposalID(arg); ok {
		return id, nil
	}
	if task, err := runner.ReadJournal(string(a.home)).Task(ctx, arg); err == nil && len(task.Pending) > 0 {
		return 0, runner.Invalid.Errorf("%s is a task, not a proposal", arg).WithHint("it has %s pending", joinIDs(task.Pending))
	}
	return 0, runner.Invalid.Errorf("%q is not a proposal's id, such as p1", arg).WithHint("`agentgate pending` lists them")
}

func (a *app) proposal(ctx context.Context, arg string) (store.Proposal, error) {
	id, err := a.proposalID(ctx, arg)
	if err != nil {
		return store.Proposal{}, err
	}
	return a.client.Proposal(ctx, id)
}

// change is like proposal, for commands that make no sense of any other kind.
func (a *app) change(ctx context.Context, arg string) (store.Proposal, error) {
	p, err := a.proposal(ctx, arg)
	if err == nil && p.Change == nil {
		err = runner.Invalid.Errorf("%s is not a change: its kind is %s", p.ID, p.Kind).WithHint("`agentgate show %s` describes it", p.ID)
	}
	return p, err
}

// findTask finds a task by id or name.
func findTask(ctx context.Context, from store.Reader, arg string) (store.Task, error) {
	if id, ok := parseProposalID(arg); ok {
		if p, err := from.Proposal(ctx, id); err == nil {
			return store.Task{}, runner.Invalid.Errorf("%s is a proposal, not a task", id).WithHint("its task is %s", p.Task)
		}
	}
	if arg == "" {
		return store.Task{}, runner.Invalid.Errorf("the task's id or name is empty").WithHint("`agentgate ls` lists tasks")
	}
	return from.Task(ctx, arg)
}

// onTasks returns a command's body that acts on each task in its arguments. It
// finds them all first, so that a slip in one name changes nothing.
func (a *app) onTasks(act func(context.Context, store.Task) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		tasks := make([]store.Task, len(args))
		for i, arg := range args {
			if tasks[i], err = findTask(cmd.Context(), a.client, arg); err != nil {
				return err
			}
		}
		for _, task := range tasks {
			if err := act(cmd.Context(), task); err != nil {
				return err
			}
		}
		return nil
	}
}

func joinIDs[ID fmt.Stringer](ids []ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
	}
	return strings.Join(names, ", ")
}
