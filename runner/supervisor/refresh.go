package supervisor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"agentgate/runner"
	"agentgate/runner/internal/crash"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

func (s *supervisor) refresh(ctx context.Context, from wire.From[store.TaskID]) (result runner.Refreshed, err error) {
	id := from.Request
	ctx = context.WithoutCancel(ctx)
	err = s.withStage(ctx, id, func(h *history, st stage.Stage) error {
		defer s.decisions.lock(id)()
		if err := s.payArrears(); err != nil {
			return err
		}
		// Should this be interrupted, the stage is read again.
		if err := s.mark(id, unread); err != nil {
			return err
		}
		if result, err = s.mergeToday(ctx, id, st, from.Env); err != nil {
			s.wakeMender()
			return err
		}
		if _, pending := s.board.pendingChange(id); !pending && h.State.Live() {
			return nil
		}
		offered, err := s.offerLocked(ctx, id, st, offer{by: s.operator, env: from.Env})
		if offered.Proposal != nil {
			result.Proposal = offered.Proposal.ID
		}
		s.markEnded(h, offered, err)
		return err
	})
	if errors.Is(err, errNoStage) {
		return result, runner.Failed.Errorf("%s has no stage left to refresh", id).WithHint("`agentgate resume %s` runs it on today's project", id)
	} else if err == nil {
		s.tell(id, refreshNews(result.Conflicts))
	}
	return result, err
}

// spool holds the writes of a task's last refresh until they are all made. In a
// stage that had only some, the project's edits would pass for the task's.
func (s *supervisor) spool(id store.TaskID) stage.Spool {
	return stage.Spool(filepath.Join(s.layers(id.String(), nil).Dir, "refresh"))
}

func (s *supervisor) mergeToday(ctx context.Context, id store.TaskID, st stage.Stage, env []string) (result runner.Refreshed, err error) {
	h, err := s.history(ctx, id)
	if err != nil {
		return result, err
	}
	holder := id.String() + "-refresh"
	held, err := s.snapshots.Held(id.String())
	if err != nil {
		return result, err
	}
	options := s.snapshotOptions(h.Project, h.policy, env)
	options.Grafts, options.Foreign = held.Regraft(), h.Foreign
	today, err := s.takeSnapshot(ctx, holder, options)
	if err != nil {
		return result, err
	}
	defer func() { report(s.snapshots.Release(holder)) }()
	var refreshed store.Refreshed
	err = s.spool(id).Fill(st, h.refreshes+1, func(deferred stage.Stage) error {
		work, err := s.work(h, deferred)
		if err == nil {
			refreshed, result.Updated, err = work.Refresh(ctx, today)
		}
		return err
	})
	if err == nil {
		err = s.journal.Append(id, s.operator, refreshed)
	}
	if err != nil {
		return result, err
	}
	crash.At("refresh-recorded")
	result.Conflicts = refreshed.Conflicts
	err = s.spool(id).Drain(ctx, st, h.refreshes+1)
	if t := s.liveTask(id); t != nil && err != nil {
		t.halt(halt{store.Interrupted, exitKilled, "a refresh could not be finished"})
	}
	return result, err
}

func refreshNews(conflicts []store.Text) store.Text {
	line := store.Text("the operator merged today's project into your files")
	if len(conflicts) > 0 {
		line += store.Text(fmt.Sprintf("; resolve the conflicts in %s", listPaths(conflicts, 0)))
	}
	return line
}
