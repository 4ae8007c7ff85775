package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console"
	"agentgate/tui/internal/demo"
	"agentgate/tui/internal/safe"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Let a scripted agent work on a scratch project, and decide what it asks",
		Long: `Make a scratch project, and run a scripted agent on it in a real sandbox. The
agent is a shell script, not a model. It proposes a change and asks to run a
command, and the console opens for you to decide both.`,
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			task, err := a.startDemo(ctx)
			if err != nil {
				return err
			}
			if a.noConsole() == "" && len(task.Pending) > 0 {
				drainInput(terminal(a.In))
				// The oldest proposal may be real work, which a trial y must not approve.
				options := a.consoleOptions()
				options.Select = task.Pending[0]
				if err := console.Run(ctx, options); err != nil {
					return err
				}
			}
			return a.printDemoSteps(ctx, task)
		},
	}
}

// startDemo returns once the agent has made its proposals.
func (a *app) startDemo(ctx context.Context) (store.Task, error) {
	tasks, err := a.client.Tasks(ctx)
	if err != nil {
		return store.Task{}, err
	}
	name := "demo"
	for n := 2; slices.ContainsFunc(tasks, func(t store.Task) bool { return t.Name == name }); n++ {
		name = fmt.Sprint("demo-", n)
	}
	dir, err := demo.NewProject(ctx, a.getenv("TMPDIR"), a.Env)
	if err != nil {
		return store.Task{}, err
	}
	r, err := a.launch(ctx, runner.Spec{Command: demo.Command(), Dir: store.Text(dir), Env: a.Env, Name: name, Detach: true})
	if err != nil {
		_ = os.RemoveAll(dir) // nothing in it is the operator's
		return store.Task{}, err
	}
	r.close()
	a.notef("a scripted agent (a shell script, not a model) is at work in a sandbox, on the scratch project %s", safe.Path(dir))
	return slowly(a, "the agent is working", func() (store.Task, error) { return a.awaitProposals(ctx, r.task, demo.Proposals) })
}

// awaitProposals returns a task once it has made so many proposals, or some of
// them and then no more for a while: the operator's ceiling may deny the rest.
func (a *app) awaitProposals(ctx context.Context, id store.TaskID, count int) (store.Task, error) {
	const lull = 15 * time.Second
	watching, enough := context.WithCancel(ctx)
	defer enough()
	watch, err := a.client.Watch(watching)
	if err != nil {
		return store.Task{}, err
	}
	defer watch.Close()
	// Another console may decide one before the next is made.
	made := map[store.ProposalID]bool{}
	for len(made) < count {
		update, err := watch.Next()
		if err != nil && watching.Err() != nil {
			break
		} else if err != nil {
			return store.Task{}, err
		}
		for _, p := range update.Proposals {
			if p.Task == id && !made[p.ID] {
				made[p.ID] = true
				time.AfterFunc(lull, enough)
			}
		}
		if len(made) == 0 && slices.ContainsFunc(update.Tasks, func(t store.Task) bool { return t.ID == id && !t.State.Live() }) {
			return store.Task{}, runner.Failed.Errorf("the scripted agent ended before it had proposed anything").
				WithHint("`agentgate replay %s --plain` shows what it met", id)
		}
	}
	return a.client.Task(ctx, id.String())
}

func (a *app) printDemoSteps(ctx context.Context, task store.Task) error {
	pending, err := a.client.Proposals(ctx, store.ProposalQuery{Task: task.ID, Pending: true})
	if err != nil {
		return err
	}
	var steps [][]string
	if len(pending) > 0 {
		a.printPending(pending, []store.Task{task})
		a.printf("")
	}
	for _, p := range pending {
		steps = append(steps, []string{"agentgate show " + p.ID.String(), "see what the " + string(p.Kind) + " is"})
		steps = append(steps, nextSteps(shownProposal{Proposal: p})...)
		steps = append(steps, []string{""})
	}
	a.printTable("", append(steps,
		[]string{"agentgate replay " + task.Name, "go through what happened"},
		[]string{"agentgate run -- COMMAND", "in a project of your own"},
	))
	return nil
}
