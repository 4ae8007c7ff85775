package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docker/go-units"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

var errEndUnrecorded = runner.Failed.Errorf("the task has ended, but the journal could not record that").
	WithHint("free some disk space; its end is then recorded, and its staged work offered")

// An ending is how a task ended.
type ending struct {
	store.Ended
	// stage is nil if the task's own guest can no longer tell of it.
	stage stage.Stage
}

// ending makes sense of a command's exit, or of the loss of its guest.
func (t *live) ending(exit wire.Exit, lost error) ending {
	e := ending{Ended: store.Ended{State: store.Done, ExitCode: exit.Code}}
	if exit.Code != 0 {
		e.State, e.Cause = store.Failed, t.model.cause()
	}
	if lost != nil {
		e.ExitCode = exitKilled
	}
	reason, halted := t.haltReason()
	if lost == nil && (halted || exit.Code != exitKilled) {
		// Another kernel numbers inodes anew, so its guest would have to read the whole project.
		if t.box.Confinement.Runtime == "" {
			e.stage = t.sandbox.Stage()
		}
	} else if outOfMemory, lastWords := t.sandbox.Autopsy(context.Background()); outOfMemory {
		e.Ended = store.Ended(memoryBreach(t.setup.Limits))
	} else if lost != nil {
		e.State, e.Cause = store.Interrupted, "its sandbox was ended from outside, or the engine stopped or was cut off; its staged work is offered once the engine is back"
		if fault := t.sandbox.Fault(); fault != nil {
			e.Cause = store.Text("its sandbox was cut off, as " + fault.Error())
		} else if lastWords != "" {
			e.Cause = store.Text("its guest crashed: " + lastWords)
		}
	}
	if halted {
		e.Ended = store.Ended{State: reason.State, ExitCode: cmp.Or(reason.ExitCode, e.ExitCode), Cause: reason.Cause}
	}
	return e
}

func memoryBreach(limits store.Limits) halt {
	return breach(exitKilled, "memory", units.BytesSize(float64(limits.Memory)))
}

// end proposes what a task left and records its end. Its sandbox is removed
// after that, so that nobody waits for the engine.
func (s *supervisor) end(t *live, e ending) {
	t.recorder.Close()
	report(t.broker.Close())
	unlock := s.stages.lock(t.id)
	s.keepCaches(t, e)
	result, err := s.collect(t, e.stage)
	if err != nil {
		problem := runner.AsError(err)
		e.Cause = joinSentences(e.Cause, store.Text(fmt.Sprintf("its changes are kept but not proposed: %v", problem)), problem.Hint)
		if e.State == store.Done {
			e.State, e.ExitCode = store.Failed, 1
		}
	}
	report(s.mark(t.id, markAfter(result, err)))
	s.lastAlerts(t, &e.Ended)
	report(s.recordPast(t.id, e.Ended))
	task, readErr := s.journal.Task(context.Background(), t.id.String())
	if readErr != nil || task.State.Live() {
		task.State, task.ExitCode, task.Cause = e.State, &e.ExitCode, e.Cause
		t.notify("%s", joinSentences(errEndUnrecorded.Message, errEndUnrecorded.Hint))
	}
	if p, ok := s.board.pendingChange(t.id); ok && t.setup.Parent != 0 {
		t.notifyOf(p.ID, "waits for your decision", p.Title)
	}
	if t.keepsState() && len(task.Pending) > 0 {
		s.envs.keep(t.id, t.env)
	}
	t.feed.Publish(runner.Message{Ended: &task})
	s.retire(t)

	s.activity.spawn(func() {
		var removal error
		if t.sandbox != nil {
			removal = t.sandbox.Remove()
		}
		unlock()
		if removal != nil || mendable(err) {
			s.wakeMender()
		} else {
			s.afterTalk(t, task)
			report(s.tidy(t.id))
			s.warmGo(t)
		}
		if s.engines.Stranded() { // as by a start that failed half way
			s.wakeMender()
		}
	})
}

// collect proposes an ending task's changes, through a fresh sandbox if its own guest fails.
func (s *supervisor) collect(t *live, own stage.Stage) (result offerResult, err error) {
	if t.unchanged() {
		return result, nil
	}
	ctx := context.Background()
	h, err := s.history(ctx, t.id)
	if err != nil {
		return result, err
	}
	propose := func(st stage.Stage) (err error) {
		result, err = s.offerFrom(ctx, h, st, offer{by: store.ByTask, env: t.env})
		return err
	}
	if s.spool(t.id).Filled() {
		own = nil
	}
	if own != nil {
		err = propose(own)
		if _, refused := errors.AsType[*runner.Error](err); err != nil && !refused {
			own = nil
			t.sandbox.HangUp()
		}
	}
	if own == nil {
		err = s.withCollector(ctx, h, propose)
	}
	for _, notice := range result.Notices {
		t.notify("%s", notice)
	}
	return result, err
}

// mendable reports whether err came of a sandbox that could not be started or of a
// full disk, so that a later try may succeed.
func mendable(err error) bool {
	return err != nil && runner.AsError(err).Code == runner.NotStarted || hostfile.NoRoom(err)
}

func joinSentences(parts ...store.Text) (joined store.Text) {
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += "; "
		}
		joined += part
	}
	return joined
}
