package supervisor

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/crash"
	"agentgate/runner/internal/land"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

func (s *supervisor) tree(h *history, env []string, umask fs.FileMode) land.Tree {
	return land.Tree{Root: string(h.Project), Contents: s.journal, Umask: umask, DiffLimit: h.policy.Limits().Diff, Env: env}
}

func (s *supervisor) approveChange(ctx context.Context, p store.Proposal, from wire.From[runner.Approval], decision store.Decision) error {
	a := from.Request
	if a.Commit && a.Branch != "" {
		return runner.Invalid.Errorf("a change is committed here or on a new branch, not both").WithHint("give one of --commit and --branch")
	}
	h, err := s.history(ctx, p.Task)
	if err != nil {
		return err
	}
	if decision.Selection, err = land.Normalize(p.Change, a.Selection); err != nil {
		return err
	}
	defer s.projects.lock(h.Project)()
	tree := s.tree(h, from.Env, from.Umask)
	landing, err := s.planLanding(ctx, h, tree, p, decision.Selection, a)
	if err != nil {
		return err
	}
	decision.Landing = &landing
	if err := s.journal.Append(p.Task, s.operator, decision); err != nil {
		return err
	}
	return explainConflict(s.land(tree.Apply, p.ID, landing), p)
}

func (s *supervisor) planLanding(ctx context.Context, h *history, tree land.Tree, p store.Proposal, selection store.Selection, a runner.Approval) (landing store.Landing, err error) {
	chosen, err := land.Chosen(ctx, s.journal, p.Change, selection)
	if err != nil {
		return landing, err
	}
	if _, err := os.Stat(tree.Root); err != nil {
		return landing, runner.Failed.Errorf("cannot open the project: %v", err).WithHint("if it was moved, move it back")
	}
	if a.Branch == "" {
		if why, err := project.At(tree.Root).Moved(ctx, p.Origin); err != nil {
			return landing, err
		} else if why != "" && !a.Here {
			return landing, runner.Moved.Errorf("%s was not applied: %s", p.ID, why).
				WithHint("`agentgate approve %[1]s --here` applies it here anyway, and `agentgate approve %[1]s --branch NAME` on a new branch", p.ID)
		}
		if landing, err = tree.Plan(ctx, chosen); err != nil {
			e := runner.AsError(explainConflict(err, p))
			if h.branched != nil && e.Code == runner.Conflict {
				e = e.WithHint("nothing was written; it may build on %s, which went to %s: merge that first, or approve this with --branch too",
					h.branched.Proposal, h.branched.Landing.Commit.Ref)
			}
			return landing, e
		}
	}
	if !a.Commit && a.Branch == "" {
		return landing, nil
	}
	commit := land.Commit{Branch: a.Branch, Message: cmp.Or(p.Reason, p.Title), Task: p.Task, Proposal: p.ID, Digest: p.Digest, Env: tree.Env}
	landing.Commit, err = tree.PlanCommit(ctx, chosen, commit)
	if err != nil && a.Branch != "" && h.branched != nil && runner.AsError(err).Code == runner.Conflict {
		// The change may build on one that the task's last branch holds.
		stacked := *chosen
		stacked.Origin.Commit = h.branched.Landing.Commit.New
		landing.Commit, err = tree.PlanCommit(ctx, &stacked, commit)
	}
	return landing, err
}

func explainConflict(err error, p store.Proposal) error {
	if err == nil || !strings.HasPrefix(err.Error(), "conflicts with") {
		return err
	}
	e := runner.AsError(err)
	e.Message = store.Text(p.ID.String()) + " " + e.Message
	switch {
	case p.State != store.Pending:
		e.Message = "undoing " + e.Message
		return e.WithHint("nothing was written; `agentgate diff %s` shows what to take back by hand", p.ID)
	case p.Origin == store.Origin{}:
		return e.WithHint("nothing was written; `agentgate refresh %s` hands the conflict to the task", p.Task)
	default:
		return e.WithHint("nothing was written; `agentgate refresh %s` hands the conflict to the task, and `agentgate approve %s --branch NAME` commits it apart", p.Task, p.ID)
	}
}

func (s *supervisor) undo(ctx context.Context, from wire.From[store.ProposalID]) (store.Proposal, error) {
	p, unlock, err := s.claim(ctx, from.Request, store.Approved)
	if err != nil {
		return p, err
	}
	defer unlock()
	if p.Kind != store.KindChange {
		return p, runner.Invalid.Errorf("%s is a %s, and only a change can be undone", p.ID, p.Kind).WithHint("agentgate show %s", p.ID)
	}
	h, err := s.history(ctx, p.Task)
	if err != nil {
		return p, err
	}
	defer s.projects.lock(h.Project)()
	tree := s.tree(h, from.Env, from.Umask)
	landing, err := tree.PlanUndo(ctx, *p.Decision.Landing)
	if err != nil {
		return p, explainConflict(err, p)
	}
	if err := s.journal.Append(p.Task, s.operator, store.Undo{Proposal: p.ID, Landing: landing}); err != nil {
		return p, err
	}
	if err := s.land(tree.Apply, p.ID, landing); err != nil {
		return p, explainConflict(err, p)
	}
	if _, pending := s.board.pendingChange(p.Task); pending {
		// The task's pending change is relative to what was just taken back.
		s.activity.spawn(func() {
			_, err := s.offerTask(s.life, p.Task, offer{by: s.operator, env: from.Env})
			report(err)
		})
	}
	return s.announce(p)
}

// land carries out a landing that is recorded, and records what came of it. The
// caller's going away no longer stops it.
func (s *supervisor) land(act func(context.Context, store.ProposalID, store.Landing) error, id store.ProposalID, landing store.Landing) error {
	ctx := context.Background()
	p, err := s.journal.Proposal(ctx, id)
	if err != nil {
		return err
	}
	crash.At("landing-recorded")
	if err := act(ctx, id, landing); err != nil {
		report(s.recordPast(p.Task, store.Outcome{Proposal: id, Error: store.Text(err.Error())}))
		return err
	}
	crash.At("landing-done")
	err = s.writeOrOwe(p.Task, func() error {
		bases, err := s.basesAfter(ctx, p)
		if err != nil {
			return err
		}
		return s.journal.Append(p.Task, store.BySupervisor, store.Outcome{Proposal: id}, store.Settled{Bases: bases})
	})
	if err == nil {
		return nil
	}
	hint := "`agentgate daemon stop` has the next supervisor record it"
	if hostfile.NoRoom(err) {
		hint = "free some disk space, and it is then recorded"
	}
	return runner.Failed.Errorf("%s is %s and the project is changed, but the journal lacks the outcome: %v", id, p.State, err).WithHint("%s", hint)
}

func (s *supervisor) basesAfter(ctx context.Context, p store.Proposal) ([]store.Base, error) {
	approved, err := land.Chosen(ctx, s.journal, p.Change, p.Decision.Selection)
	if err != nil || p.State == store.Approved {
		return change.Decided(p.Change, approved), err
	}
	h, err := s.history(ctx, p.Task)
	if err != nil || !s.layers(p.Task.String(), nil).Exist() {
		return nil, err
	}
	return change.Undone(ctx, s.journal, h.bases, approved)
}

func (s *supervisor) recoverLanding(ctx context.Context, task store.TaskID, id store.ProposalID, landing store.Landing) error {
	h, err := s.history(ctx, task)
	if err != nil {
		return err
	}
	// A landing that had to be rolled back says so in its outcome.
	report(s.land(s.tree(h, nil, 0o022).Recover, id, landing))
	return nil
}
