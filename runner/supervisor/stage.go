package supervisor

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"

	"agentgate/runner"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// withStage calls use with a task's stage, while nothing else can write to it.
func (s *supervisor) withStage(ctx context.Context, id store.TaskID, use func(*history, stage.Stage) error) error {
	defer s.stages.lock(id)()
	h, err := s.history(ctx, id)
	switch {
	case err != nil:
		return err
	case h.Removed:
		return removed(id)
	case !s.layers(id.String(), nil).Exist():
		return errNoStage
	}
	if t := s.liveTask(id); t != nil {
		t.read.Store(true)
		t.recorder.Flush()
		if err := t.freezer.set(t.sandbox, &t.freezer.reading, true); err != nil {
			return runner.Failed.Errorf("cannot pause %s to read its stage: %v", id, err).WithHint("its changes are proposed when it ends")
		}
		defer func() { report(t.freezer.set(t.sandbox, &t.freezer.reading, false)) }()
	}
	return s.withCollector(ctx, h, func(st stage.Stage) error { return use(h, st) })
}

var errNoStage = errors.New("the task has no stage left")

// withCollector serves a stage from a fresh sandbox. The caller holds the stage's lock.
func (s *supervisor) withCollector(ctx context.Context, h *history, use func(stage.Stage) error) error {
	snap, err := s.snapshots.Held(h.ID.String())
	if err != nil {
		return err
	}
	engine, err := s.engines.Connect(ctx, h.engine)
	if err != nil {
		return err
	}
	box, err := engine.Collector(ctx, h.ID.String()+"-collector", string(h.Project), s.layers(h.ID.String(), snap))
	if err != nil {
		return err
	}
	defer func() { report(box.Remove()) }()
	if err = s.spool(h.ID).Drain(ctx, box.Stage(), h.refreshes); err == nil {
		err = use(box.Stage())
	}
	return box.Blame(ctx, err)
}

// work returns what builds changes from a task's stage.
func (s *supervisor) work(h *history, st stage.Stage) (change.Work, error) {
	snap, err := s.snapshots.Held(h.ID.String())
	return change.Work{Stage: st, Snapshot: snap, Contents: s.journal, Bases: h.bases, Policy: h.policy, Origin: h.origin}, err
}

// tidy releases the stage of an ended task, if nothing in it could still be wanted.
func (s *supervisor) tidy(id store.TaskID) error {
	defer s.stages.lock(id)()
	defer s.decisions.lock(id)()
	ctx := context.Background()
	if s.markOf(id) != offered {
		return nil
	}
	if err := s.payArrears(); err != nil {
		return err
	}
	h, err := s.history(ctx, id)
	if err != nil || h.State.Live() || len(h.Pending) > 0 {
		return err
	}
	if slices.ContainsFunc(inOrder(h.bases), func(b store.Base) bool { return b.Landed != b.Seen }) {
		return nil // denied parts stay staged, for the task to be resumed
	}
	return s.release(ctx, h)
}

// release deletes a task's stage. The caller holds the stage's lock.
func (s *supervisor) release(ctx context.Context, h *history) error {
	if !s.layers(h.ID.String(), nil).Exist() {
		return nil
	}
	if err := s.journal.Append(h.ID, store.BySupervisor, store.Released{}); err != nil {
		return err
	}
	engine, _ := s.engines.Connect(ctx, h.engine) // it is seldom needed
	return s.discardStage(h.ID.String(), engine)
}

// discardStage deletes layers and lets go of their snapshot. The engine may be nil.
func (s *supervisor) discardStage(name string, engine sandbox.Engine) error {
	away, _ := s.layers(name, nil).Away()
	// Once moved aside they are nobody's stage, however far the deletion gets.
	trash := s.layers("trash-"+rand.Text(), nil)
	err := os.Rename(s.layers(name, nil).Dir, trash.Dir)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		if err = trash.Remove(); errors.Is(err, fs.ErrPermission) && engine != nil {
			err = engine.Scrub(context.Background(), trash.Dir)
		}
	}
	if away.Made {
		s.engines.Tidy(context.Background(), away.Endpoint)
	}
	return errors.Join(err, s.snapshots.Release(name))
}

func (s *supervisor) remove(ctx context.Context, id store.TaskID) error {
	defer s.stages.lock(id)()
	defer s.decisions.lock(id)()
	h, err := s.history(ctx, id)
	switch {
	case err != nil:
		return err
	case h.Removed:
		return removed(id)
	case h.State.Live():
		return runner.Failed.Errorf("%s is still running", id).WithHint("agentgate stop %s", id)
	}
	var events []store.Event
	if p, ok := s.board.pendingChange(id); ok {
		events = append(events, cancellation(p, "its task was removed"))
	}
	if err := s.journal.Append(id, s.operator, append(events, store.Removed{})...); err != nil {
		return err
	}
	return errors.Join(s.changeGrants(ctx, nil), s.forgetAgent(id), s.release(ctx, h))
}
