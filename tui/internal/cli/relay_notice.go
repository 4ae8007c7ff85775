package cli

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"agentgate/store"
	"agentgate/tui/internal/console/keys"
	"agentgate/tui/internal/safe"
)

func (r *relay) notice(ctx context.Context, text string) {
	id, advice := r.howToDecide(ctx, text)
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

// howToDecide returns the pending proposal that a notice names, if any, and what to add to the notice.
func (r *relay) howToDecide(ctx context.Context, notice string) (store.ProposalID, string) {
	for word := range strings.FieldsFuncSeq(notice, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		id, ok := parseProposalID(word)
		if !ok {
			continue
		}
		task, err := r.client.Task(ctx, r.task.String())
		own := slices.Contains(task.Pending, id)
		if err != nil || !task.State.Live() || !own && !r.isChilds(ctx, id) {
			break
		}
		if own && r.screen.raw() && r.noConsole() == "" {
			return id, " (press " + keys.Name(r.keys.Prefix) + " then " + keys.Name(r.keys.Review) + " to review it)"
		}
		return id, " (in another terminal: `agentgate`, or `agentgate show " + word + "`)"
	}
	return 0, ""
}

// isChilds reports whether a proposal is pending, and of a child task.
func (r *relay) isChilds(ctx context.Context, id store.ProposalID) bool {
	p, err := r.client.Proposal(ctx, id)
	if err != nil || p.State != store.Pending {
		return false
	}
	task, err := r.client.Task(ctx, p.Task.String())
	return err == nil && task.Parent != 0
}
