package supervisor

import (
	"context"
	"errors"
	"fmt"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// pass takes a request that blocks its asker down the one path: verdict,
// journal, proposal, operator. It returns the proposal if that is approved, and
// otherwise tells the asker why not. Freeze is called only if the operator is asked.
func (s *supervisor) pass(ctx context.Context, r request, judged store.Judged, freeze func() (store.Request, error)) (store.Proposal, error) {
	t := r.task
	if judged.Verdict == store.Deny {
		if err := s.journal.Append(t.id, store.ByPolicy, judged); err != nil {
			return store.Proposal{}, err
		}
		r.say(store.Text(fmt.Sprintf("denied by the rule %s; only the operator can change the policy", judged.Rule)))
		t.denied(judged.Rule)
		return store.Proposal{}, errRefused
	}
	frozen, err := freeze()
	if err != nil {
		return store.Proposal{}, err
	}
	proposed := s.proposal(t.id, frozen, judged.Rule, true)
	if err := s.journal.Append(t.id, store.ByTask, judged, proposed); err != nil {
		return store.Proposal{}, err
	}
	p, err := s.await(ctx, t, proposed.Proposal, frozen.Title)
	if err != nil {
		// A yes that comes after the asker has gone must run nothing.
		return p, errors.Join(err, s.withdraw(t.id, proposed.Proposal))
	}
	if p.State != store.Approved {
		r.say(news(p))
		if p.State == store.Denied {
			t.denied("the operator's decision on " + store.Text(p.ID.String()))
		}
		return p, errRefused
	}
	return p, nil
}

// errRefused stands for a no that the asker has been told of.
var errRefused = errors.New("refused")

func verdict(kind store.Kind, subject []string, reason store.Text, ruling policy.Ruling) store.Judged {
	return store.Judged{Kind: kind, Subject: subject, Reason: reason, Verdict: store.Verdict(ruling.Verdict), Rule: store.Text(ruling.Rule)}
}

// proposal gives a request its id and digest.
func (s *supervisor) proposal(task store.TaskID, r store.Request, rule store.Text, blocking bool) store.Proposed {
	if r.Risks == nil {
		r.Risks = []store.Risk{}
	}
	return store.Proposed{Proposal: s.journal.NewProposal(), Digest: r.Sum(task), Rule: rule, Blocking: blocking, Request: r}
}

// await is [supervisor.decided] for a task that is blocked, and whose clock stands still.
func (s *supervisor) await(ctx context.Context, t *live, id store.ProposalID, title store.Text) (store.Proposal, error) {
	t.quota.waiting.Add(1)
	defer t.quota.waiting.Add(-1)
	t.notify("%s waits for your decision: %s", id, title)
	return s.decided(ctx, id)
}

// decided waits until a proposal is decided and, if it is an approved change, applied.
func (s *supervisor) decided(ctx context.Context, id store.ProposalID) (store.Proposal, error) {
	box, unsubscribe := s.board.subscribe(id)
	defer unsubscribe()
	p, err := s.journal.Proposal(ctx, id)
	for err == nil && (p.State == store.Pending || landing(p)) {
		update, waitErr := s.board.next(ctx, box)
		if err = waitErr; len(update.Proposals) > 0 {
			p = update.Proposals[0]
		}
	}
	return p, err
}

// landing reports whether a change is approved and not yet applied.
func landing(p store.Proposal) bool {
	return p.Kind == store.KindChange && p.State == store.Approved && (p.Outcome == nil || p.Outcome.Error != "")
}

// withdraw ends a proposal whose asker has gone.
func (s *supervisor) withdraw(task store.TaskID, id store.ProposalID) error {
	const why = "the program that asked stopped waiting"
	defer s.decisions.lock(task)()
	p, err := s.journal.Proposal(context.Background(), id)
	switch {
	case err != nil:
		return err
	case p.State == store.Pending:
		return s.journal.Append(task, store.BySupervisor, cancellation(p, why))
	case p.State == store.Approved:
		return s.journal.Append(task, store.BySupervisor, store.Outcome{Proposal: id, Error: why + ", so nothing was run"})
	}
	return nil
}

func cancellation(p store.Proposal, why store.Text) store.Decision {
	return store.Decision{Proposal: p.ID, State: store.Cancelled, Digest: p.Digest, Reason: why}
}

// denied halts a task whose policy stops it at the first denial.
func (t *live) denied(by store.Text) {
	if t.policy.StopOnDeny() {
		t.halt(halt{store.Stopped, wire.ExitDenied, "on_deny is stop, and it was denied by " + by})
	}
}
