package cli

import (
	"context"
	"slices"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/safe"
)

func (r *relay) notice(ctx context.Context, text string, id store.ProposalID) {
	advice := r.howToDecide(ctx, id)
	if borrowed := r.screen.notice(safe.Line(text), advice, id); !borrowed || id == 0 {
		return
	}
	r.watching.Do(func() { r.watchDecisions(ctx) })
	// The decision may have come before the notice, or before the watch.
	if p, err := r.client.Proposal(ctx, id); err == nil && p.State != store.Pending {
		r.screen.decided(id)
	}
}

// watchDecisions tells the screen of each decision from its return until ctx ends.
func (r *relay) watchDecisions(ctx context.Context) {
	watch, err := r.client.Watch(ctx)
	if err != nil {
		return // a supervisor that is gone shows in the stream
	}
	update, err := watch.Next()
	r.workers.Go(func() {
		defer watch.Close()
		for ; err == nil; update, err = watch.Next() {
			for _, p := range update.Proposals {
				if p.State != store.Pending {
					r.screen.decided(p.ID)
				}
			}
		}
	})
}

// howToDecide returns what to add to the notice of a proposal, if that is pending and the task is live.
func (r *relay) howToDecide(ctx context.Context, id store.ProposalID) string {
	if id == 0 {
		return ""
	}
	task, err := r.client.Task(ctx, r.task.String())
	if err != nil || !task.State.Live() {
		return ""
	}
	if own := slices.Contains(task.Pending, id); own && r.screen.raw() && r.noConsole() == "" {
		return " (press " + keys.Name(r.keys.Prefix) + " then " + keys.Name(r.keys.Review) + " to review it)"
	} else if !own && !r.isPending(ctx, id) {
		return ""
	}
	return " (in another terminal: `agentgate`, or `agentgate show " + id.String() + "`)"
}

func (r *relay) isPending(ctx context.Context, id store.ProposalID) bool {
	p, err := r.client.Proposal(ctx, id)
	return err == nil && p.State == store.Pending
}
