package cli

import (
	"context"
	"fmt"

	"agentgate/store"
	"agentgate/tui/internal/console"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// finish follows the end of a task that the operator was watching: it opens
// the review of the task's change, or says how to decide it.
func (a *app) finish(ctx context.Context, task store.Task) error {
	a.noteCause(task)
	p, ok := a.pendingChange(ctx, task)
	if !ok {
		return statusOf(task)
	}
	if a.noConsole() == "" {
		drainInput(terminal(a.In))
		options := a.consoleOptions()
		options.Client = a.client.NoResume()
		if err := console.Review(ctx, options, p.ID); err != nil {
			a.notef("the review did not open: %s", safe.Line(err.Error()))
		}
		// The review may have replaced the change, as a refresh does.
		later, _ := a.client.Proposals(ctx, store.ProposalQuery{Task: task.ID, Last: 1})
		if len(later) == 1 && later[0].ID > p.ID {
			p = later[0]
		} else if now, err := a.client.Proposal(ctx, p.ID); err == nil {
			p = now
		}
	}
	if p.State == store.Pending {
		a.notef("%s", awaits(p))
	} else {
		a.notef("%s", decided(p))
	}
	return a.goOn(ctx, task, p)
}

// statusOf returns an ended task's exit code as the command's own.
func statusOf(task store.Task) error {
	switch {
	case task.ExitCode == nil:
		return exitStatus(1)
	case *task.ExitCode != 0:
		return exitStatus(*task.ExitCode)
	}
	return nil
}

func (a *app) pendingChange(ctx context.Context, task store.Task) (store.Proposal, bool) {
	for _, id := range task.Pending {
		p, err := a.client.Proposal(ctx, id)
		if err != nil {
			a.notef("%s waits for your decision, but cannot be read: %s", id, safe.Line(err.Error()))
		} else if p.Change != nil {
			return p, true
		}
	}
	return store.Proposal{}, false
}

func (a *app) noteCause(task store.Task) {
	if task.Cause != "" {
		a.notef("%s %s: %s", task.ID, task.State, safe.Line(string(task.Cause)))
	}
}

func (a *app) notePending(ctx context.Context, ids []store.ProposalID) {
	if p, ok := a.pendingChange(ctx, store.Task{Pending: ids}); ok && p.State == store.Pending {
		a.notef("%s", awaits(p))
	}
}

// awaits names a pending change, and how to decide it, in one line.
func awaits(p store.Proposal) string {
	size := words.Totals(p.Change)
	if len(p.Risks) > 0 {
		size += ", " + words.Count(len(p.Risks), "risk")
	}
	return fmt.Sprintf("%s waits for your decision (%s): `agentgate diff %[1]s`, then `approve %[1]s` or `deny %[1]s`", p.ID, size)
}
