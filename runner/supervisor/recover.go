package supervisor

import (
	"context"
	"errors"
	"os"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// keepStages is how long an ended task's stage stays once nothing in it is pending.
const keepStages = 7 * 24 * time.Hour

// recoverFromCrash puts right whatever the last supervisor left half done. It
// reruns nothing.
func (s *supervisor) recoverFromCrash(ctx context.Context) error {
	engine := s.engines.Reap(ctx)
	unfinished, err := s.journal.Unfinished(ctx)
	if err != nil {
		return err
	}
	for _, record := range unfinished {
		if err := s.finishAction(ctx, record); err != nil {
			return err
		}
	}
	for _, p := range s.board.pendingProposals() {
		if p.Kind != store.KindChange {
			if err := s.journal.Append(p.Task, store.BySupervisor, cancellation(p, "the supervisor ended")); err != nil {
				return err
			}
		}
	}
	interrupted, err := s.journal.Live(ctx)
	if err != nil {
		return err
	}
	for _, id := range interrupted {
		if err := s.orphanLeases(ctx, id); err != nil {
			return err
		}
		ended := store.Ended{State: store.Interrupted, ExitCode: exitKilled, Cause: "the supervisor ended while it ran"}
		if err := s.journal.Append(id, store.BySupervisor, ended); err != nil {
			return err
		}
	}
	for _, name := range s.stageNames() {
		report(s.sweepStage(ctx, name, engine))
	}
	if !s.collectUnread(ctx) || s.engines.Stranded() {
		s.wakeMender()
	}
	return nil
}

func (s *supervisor) finishAction(ctx context.Context, record store.Record) error {
	switch e := record.Event.(type) {
	case store.Undo:
		return s.recoverLanding(ctx, record.Task, e.Proposal, e.Landing)
	case store.Decision:
		if e.Landing != nil {
			return s.recoverLanding(ctx, record.Task, e.Proposal, *e.Landing)
		}
		return s.journal.Append(record.Task, store.BySupervisor, store.Outcome{
			Proposal: e.Proposal, Error: "the supervisor ended before it saw the result, so this may have run in whole or in part",
		})
	}
	return nil
}

// stageNames lists the stages on disk, and the holders of snapshots.
func (s *supervisor) stageNames() []string {
	names := map[string]string{}
	entries, _ := os.ReadDir(s.stagesDir()) // a new home has none
	for _, entry := range entries {
		names[entry.Name()] = entry.Name()
	}
	for _, holder := range s.snapshots.Holders() {
		names[holder] = holder
	}
	return inOrder(names)
}

// sweepStage deletes a stage that is nobody's, or that nobody will want.
func (s *supervisor) sweepStage(ctx context.Context, name string, engine sandbox.Engine) error {
	var id store.TaskID
	if id.UnmarshalText([]byte(name)) != nil || !s.layers(name, nil).Exist() {
		return s.discardStage(name, engine)
	}
	task, err := s.journal.Task(ctx, name)
	switch {
	case errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrPruned):
		if err := s.keepUnclaimed(name); err != nil {
			return err
		}
		return s.discardStage(name, engine)
	case errors.Is(err, store.ErrPruned) || task.Removed:
		return s.discardStage(name, engine)
	case err != nil || len(task.Pending) > 0 || s.markOf(id) == unread || s.markOf(id) == stuck:
		return err
	case time.Since(task.Ended) > keepStages:
		h, err := s.history(ctx, id)
		if err != nil {
			return err
		}
		return s.release(ctx, h)
	case s.markOf(id) == offered:
		s.tidySoon(id)
	}
	return nil
}

// collectUnread offers the changes of ended tasks whose stages were never read,
// and reports whether none is left.
func (s *supervisor) collectUnread(ctx context.Context) (done bool) {
	done = true
	for _, name := range s.stageNames() {
		var id store.TaskID
		if id.UnmarshalText([]byte(name)) != nil || s.markOf(id) != unread {
			continue
		}
		if task, err := s.journal.Task(ctx, name); err != nil || task.State.Live() {
			continue
		}
		_, err := s.offerTask(ctx, id, offer{by: store.BySupervisor})
		if mendable(err) {
			done = false
		} else if err != nil {
			problem := runner.AsError(err)
			report(s.journal.Append(id, store.BySupervisor, store.Notice{Text: joinSentences("its changes are kept but not proposed", problem.Message, problem.Hint)}))
		}
	}
	return done
}

func (s *supervisor) wakeMender() {
	select {
	case s.mend <- struct{}{}:
	default:
	}
}

// mendStages waits for an engine that went down to come back, or for a full disk
// to have room. It then records what is owed, removes what was left in the engine
// and offers the staged work.
func (s *supervisor) mendStages() {
	const retry = 2 * time.Second
	var again <-chan time.Time
	for woken := time.Now(); ; {
		select {
		case <-s.life.Done():
			return
		case <-s.mend:
			woken = time.Now()
		case <-again:
		}
		if s.payArrears() != nil {
			again = time.After(retry)
			continue
		}
		s.engines.Reap(s.life)
		if again = nil; !s.collectUnread(s.life) || s.engines.Stranded() {
			// Each try at a far engine may be a login.
			again = time.After(min(max(retry, time.Since(woken)/5), time.Minute))
		}
	}
}
