package supervisor

import (
	"context"
	"errors"
	"fmt"

	"agentgate/runner"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

func (s *supervisor) refresh(ctx context.Context, from wire.From[store.TaskID]) (result runner.Refreshed, err error) {
	id := from.Request
	// A stage that is half refreshed would propose the project's edits as the task's.
	ctx = context.WithoutCancel(ctx)
	err = s.withStage(ctx, id, func(_ *history, st stage.Stage) error {
		defer s.decisions.lock(id)()
		if result, err = s.mergeToday(ctx, id, st, from.Env); err != nil {
			return err
		}
		if _, pending := s.board.pendingChange(id); !pending {
			return nil
		}
		offered, err := s.offerLocked(ctx, id, st, offer{by: s.operator, env: from.Env})
		if offered.Proposal != nil {
			result.Proposal = offered.Proposal.ID
		}
		return err
	})
	if errors.Is(err, errNoStage) {
		return result, runner.Failed.Errorf("%s has no stage left to refresh", id).WithHint("`agentgate resume %s` runs it on today's project", id)
	} else if err == nil {
		s.tell(id, refreshNews(result.Conflicts))
	}
	return result, err
}

func (s *supervisor) mergeToday(ctx context.Context, id store.TaskID, st stage.Stage, env []string) (runner.Refreshed, error) {
	h, err := s.history(ctx, id)
	if err != nil {
		return runner.Refreshed{}, err
	}
	work, err := s.work(h, st)
	if err != nil {
		return runner.Refreshed{}, err
	}
	holder := id.String() + "-refresh"
	unlock := s.projects.lock(h.Project)
	today, err := s.snapshots.Take(ctx, holder, s.snapshotOptions(h.Project, h.policy, env))
	unlock()
	if err != nil {
		return runner.Refreshed{}, err
	}
	defer func() { report(s.snapshots.Release(holder)) }()
	refreshed, updated, err := work.Refresh(ctx, today)
	if err == nil {
		err = s.journal.Append(id, s.operator, refreshed)
	}
	return runner.Refreshed{Updated: updated, Conflicts: refreshed.Conflicts}, err
}

func refreshNews(conflicts []store.Text) store.Text {
	line := store.Text("the operator merged today's project into your files")
	if len(conflicts) > 0 {
		line += store.Text(fmt.Sprintf("; resolve the conflicts in %s", listPaths(conflicts, 0)))
	}
	return line
}
