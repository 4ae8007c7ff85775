package supervisor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"agentgate/store"
)

// The exit codes of tasks that did not end by themselves.
const (
	exitTimeLimit = 124
	exitKilled    = 128 + int(syscall.SIGKILL)
)

// A halt is a reason to end a task, and what its end is to say. A zero ExitCode
// stands for the command's own.
type halt store.Ended

func (h halt) Error() string { return string(h.Cause) }

// obeyHalt ends the command when it is told to, with more force at each step.
// Only a task that the operator stops is asked first.
func (t *live) obeyHalt() {
	const grace = 3 * time.Second
	select {
	case <-t.halted.Done():
	case <-t.running.Done():
		return
	}
	t.feed.LetGo()
	t.freezer.retire(t.sandbox)
	signals := []syscall.Signal{syscall.SIGKILL}
	if reason, _ := t.haltReason(); reason.ExitCode == 0 {
		signals = []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}
	}
	for _, signal := range signals {
		ctx, cancel := context.WithTimeout(t.running, grace)
		_ = t.sandbox.SignalAll(ctx, signal) // the next step covers a guest that does not answer
		if signal == syscall.SIGTERM && t.hasTerminal() {
			_ = t.sandbox.Signal(ctx, syscall.SIGHUP) // an interactive shell ignores SIGTERM
		}
		<-ctx.Done()
		if cancel(); t.running.Err() != nil {
			return
		}
	}
	t.sandbox.HangUp()
}

func (t *live) haltReason() (halt, bool) {
	return errors.AsType[halt](context.Cause(t.halted))
}

func (s *supervisor) stop(ctx context.Context, id store.TaskID) (store.Task, error) {
	if t := s.liveTask(id); t != nil {
		// A task can be stopped even when the journal's disk is full.
		report(s.journal.Append(id, s.operator, store.Stopping{}))
		t.halt(halt{State: store.Stopped})
	}
	return s.wait(ctx, id)
}

func (s *supervisor) wait(ctx context.Context, id store.TaskID) (store.Task, error) {
	s.mu.Lock()
	t := s.live[id]
	s.mu.Unlock()
	if t != nil {
		select {
		case <-t.done:
		case <-ctx.Done():
		}
	}
	// The supervisor's leaving ends ctx just after the last task.
	task, err := s.journal.Task(context.WithoutCancel(ctx), id.String())
	if err == nil && task.State.Live() {
		if err = ctx.Err(); err == nil {
			err = errEndUnrecorded
		}
	}
	return task, err
}

// stopAll stops every task, and admits no more.
func (s *supervisor) stopAll() {
	s.mu.Lock()
	s.closing = true
	ids := slices.Collect(maps.Keys(s.live))
	s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, id := range ids {
		stopping.Go(func() {
			_, err := s.stop(s.life, id)
			report(err)
		})
	}
	stopping.Wait()
}
