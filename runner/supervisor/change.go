package supervisor

import (
	"context"
	"slices"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// requestChange proposes a task's changes so far, and waits for the decision.
func (s *supervisor) requestChange(ctx context.Context, r request) (wire.Exit, error) {
	t := r.task
	result, err := s.offerTask(ctx, t.id, offer{by: store.ByTask, message: r.Reason, blocking: true, env: t.env})
	if err != nil {
		return wire.Exit{}, err
	}
	for _, notice := range result.Notices {
		r.say(notice)
	}
	forbidden := slices.IndexFunc(result.omitted, func(o store.Omission) bool { return o.Why == store.OmittedPolicy })
	if forbidden >= 0 {
		t.denied("a write is denied by the rule " + result.omitted[forbidden].Rule)
		if t.halted.Err() != nil {
			return wire.Exit{}, errRefused
		}
	}
	if result.Proposal == nil {
		r.say("there is nothing new to propose")
		if forbidden >= 0 {
			return wire.Exit{}, errRefused
		}
		return wire.Exit{}, nil
	}
	p, err := s.awaitChange(ctx, t, *result.Proposal)
	if err != nil {
		return wire.Exit{}, err
	}
	r.say(news(p))
	if p.State == store.Approved {
		return wire.Exit{}, nil
	}
	t.refused(p)
	return wire.Exit{}, errRefused
}

// awaitChange waits for a change, or for whichever replaces it. A change stays
// pending when its asker stops waiting.
func (s *supervisor) awaitChange(ctx context.Context, t *live, p store.Proposal) (store.Proposal, error) {
	for {
		id := p.ID
		s.setBlocking(t.id, id, true)
		decided, err := s.await(ctx, t, id, p.Title)
		if err != nil {
			s.setBlocking(t.id, id, false)
			return decided, err
		}
		var replaced bool
		if p, replaced = s.board.pendingChange(t.id); decided.State != store.Cancelled || !replaced {
			return decided, nil
		}
	}
}

func (s *supervisor) setBlocking(task store.TaskID, id store.ProposalID, blocking bool) {
	defer s.decisions.lock(task)()
	if p, ok := s.board.pendingChange(task); ok && p.ID == id && p.Blocking != blocking {
		report(s.journal.Append(task, store.ByTask, store.Awaited{Proposal: id, Blocking: blocking}))
	}
}
