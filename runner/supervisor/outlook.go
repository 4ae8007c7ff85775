package supervisor

import (
	"context"
	"slices"

	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/land"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// pendingPart returns the pending change that a part is of, and its task.
func (s *supervisor) pendingPart(ctx context.Context, part runner.Part) (store.Proposal, *history, error) {
	p, err := s.journal.Proposal(ctx, part.Proposal)
	switch {
	case err != nil:
		return p, nil, err
	case p.Kind != store.KindChange:
		return p, nil, runner.Invalid.Errorf("%s is a %s, and not a change", p.ID, p.Kind).WithHint("agentgate show %s", p.ID)
	case p.State != store.Pending:
		return p, nil, notInState(p, store.Pending)
	}
	h, err := s.history(ctx, p.Task)
	return p, h, err
}

func (s *supervisor) outlook(ctx context.Context, from wire.From[runner.Part]) (outlook runner.Outlook, err error) {
	p, h, err := s.pendingPart(ctx, from.Request)
	if err != nil {
		return outlook, err
	}
	selection, err := land.Normalize(p.Change, from.Request.Selection)
	if err != nil {
		return runner.Outlook{Invalid: runner.AsError(err).Message}, nil
	}
	if outlook.Merges, outlook.Conflicts, err = s.tree(h, from.Env, from.Umask).Foresee(ctx, p.Change, selection); err != nil {
		return outlook, err
	}
	moved, err := project.At(string(h.Project)).Moved(ctx, p.Origin)
	if outlook.Moved = store.Text(moved); err != nil {
		return outlook, err
	}
	if outlook.Neighbours, err = s.neighbours(ctx, p, h.Project); err != nil {
		return outlook, err
	}
	outlook.Checks, err = s.standingChecks(ctx, p, h, selection, from.Env)
	return outlook, err
}

func (s *supervisor) neighbours(ctx context.Context, p store.Proposal, root store.Text) (found []runner.Neighbour, err error) {
	for _, other := range s.board.pendingProposals() {
		if other.ID == p.ID || other.Kind != store.KindChange {
			continue
		}
		if task, err := s.journal.Task(ctx, other.Task.String()); err != nil {
			return nil, err
		} else if task.Project != root {
			continue
		}
		paths, err := change.Overlap(ctx, s.journal, p.Change, other.Change)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			found = append(found, runner.Neighbour{Proposal: other.ID, Task: other.Task, Path: path})
		}
	}
	return found, nil
}

func (s *supervisor) standingChecks(ctx context.Context, p store.Proposal, h *history, selection store.Selection, env []string) (checks []runner.Check, err error) {
	var today store.Digest
	if len(p.Checks) > 0 {
		if today, err = s.snapshots.Fingerprint(ctx, s.snapshotOptions(h.Project, h.policy, env)); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, defined := range h.policy.Checks() {
		check := runner.Check{Name: store.Text(defined.Name), Running: s.checking[checkKey{p.ID, defined.Name}] > 0}
		if i := slices.IndexFunc(p.Checks, func(r store.CheckResult) bool { return r.Name == check.Name }); i >= 0 {
			check.Result = &p.Checks[i]
			check.Stale = check.Result.Tree != today || !slices.EqualFunc(check.Result.Selection, selection, samePick)
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func samePick(a, b store.Pick) bool { return a.Path == b.Path && slices.Equal(a.Hunks, b.Hunks) }
