package supervisor

import (
	"cmp"
	"context"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// claim returns a proposal that is in the wanted state, with its task's
// decisions locked, so that the first decision wins.
func (s *supervisor) claim(ctx context.Context, id store.ProposalID, want store.ProposalState) (p store.Proposal, unlock func(), err error) {
	if p, err = s.journal.Proposal(ctx, id); err != nil {
		return p, nil, err
	}
	unlock = s.decisions.lock(p.Task)
	if err = s.payArrears(); err == nil {
		p, err = s.journal.Proposal(ctx, id)
	}
	if err == nil && p.State != want {
		err = notInState(p, want)
	}
	if err != nil {
		unlock()
	}
	return p, unlock, err
}

func notInState(p store.Proposal, want store.ProposalState) error {
	switch {
	case want == store.Approved && p.State != store.Undone:
		return runner.Stale.Errorf("%s is %s, so there is nothing to undo", p.ID, p.State).WithHint("agentgate show %s", p.ID)
	case p.State == store.Cancelled:
		return runner.Stale.Errorf("%s was cancelled: %s", p.ID, p.Decision.Reason).WithHint("`agentgate pending` lists what waits now")
	default:
		return runner.Stale.Errorf("%s is already %s", p.ID, p.State).WithHint("`agentgate show %s` says by whom and when", p.ID)
	}
}

func (s *supervisor) approve(ctx context.Context, from wire.From[runner.Approval]) (p store.Proposal, err error) {
	a := from.Request
	defer func() { s.followUp(p, err, from.Env, a.NoResume) }()
	p, unlock, err := s.claim(ctx, a.Proposal, store.Pending)
	if err != nil {
		return p, err
	}
	defer unlock()
	if err := cmp.Or(checkDigest(p, a.Digest), checkOptions(p, a)); err != nil {
		return p, err
	}
	decision := store.Decision{Proposal: p.ID, State: store.Approved, Digest: p.Digest, Rule: p.Rule, Reason: a.Reason, Comments: a.Comments}
	switch p.Kind {
	case store.KindChange:
		err = s.approveChange(ctx, p, from, decision)
	case store.KindTool:
		err = s.approveTool(ctx, p, a, decision)
	case store.KindCredential, store.KindTask, store.KindMessage:
		err = s.journal.Append(p.Task, s.operator, decision)
	case store.KindCommand:
		err = s.approveCommand(p, a, decision)
	case store.KindNetwork:
		err = s.approveNetwork(ctx, p, a, decision)
	case store.KindExec:
		err = s.approveExec(ctx, p, a, decision)
	}
	if err != nil {
		return p, err
	}
	return s.announce(p)
}

// checkOptions refuses those that do not suit the kind of proposal.
func checkOptions(p store.Proposal, a runner.Approval) error {
	var why string
	switch remembered := a.Scope != "" && a.Scope != store.ScopeOnce; {
	case p.Kind != store.KindChange && (len(a.Selection) > 0 || a.Commit || a.Branch != "" || a.Here):
		why = "is not a change, so it is approved whole and not committed"
	case p.Kind != store.KindCommand && a.Withhold:
		why = "is not a command, so it has no output to withhold"
	case remembered && a.Scope != store.ScopeTask && a.Scope != store.ScopeProject:
		why = "can be approved once, for its task or for its project"
	case remembered && len(p.Grants) == 0:
		why = "takes a decision every time, and no grant would allow it"
	case a.For < 0 || a.For > 0 && !remembered:
		why = "can be approved for a time only with a scope of task or project"
	default:
		return nil
	}
	return runner.Invalid.Errorf("%s %s", p.ID, why).WithHint("agentgate approve %s", p.ID)
}

func checkDigest(p store.Proposal, given string) error {
	const shortest = 12
	if given != "" && (len(given) < shortest || !strings.HasPrefix(p.Digest.String(), strings.ToLower(given))) {
		return runner.Stale.Errorf("%s has the digest %s, and not %s", p.ID, p.Digest.Short(), given).
			WithHint("review it again with `agentgate show %s`; a digest needs %d digits or more", p.ID, shortest)
	}
	return nil
}

func (s *supervisor) deny(ctx context.Context, from wire.From[runner.Denial]) (p store.Proposal, err error) {
	d := from.Request
	defer func() { s.followUp(p, err, from.Env, d.NoResume) }()
	p, unlock, err := s.claim(ctx, d.Proposal, store.Pending)
	if err != nil {
		return p, err
	}
	defer unlock()
	events := []store.Event{store.Decision{Proposal: p.ID, State: store.Denied, Digest: p.Digest, Rule: p.Rule, Reason: d.Reason, Comments: d.Comments}}
	if p.Kind == store.KindChange {
		events = append(events, store.Settled{Bases: change.Decided(p.Change, nil)})
	}
	if err := s.journal.Append(p.Task, s.operator, events...); err != nil {
		return p, err
	}
	return s.announce(p)
}

// announce follows a decision or an undo, given the proposal as it was before.
func (s *supervisor) announce(before store.Proposal) (store.Proposal, error) {
	p, err := s.journal.Proposal(context.Background(), before.ID)
	if err != nil {
		return p, err
	}
	if !before.Blocking {
		s.tell(p.Task, news(p))
	}
	if p.Kind == store.KindChange {
		s.tidySoon(p.Task)
	}
	return p, nil
}
