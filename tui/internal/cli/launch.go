package cli

import (
	"context"
	"errors"
	"syscall"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// launch asks for a task, and returns a relay to it once it has started. A
// signal until then calls the start off.
func (a *app) launch(ctx context.Context, spec runner.Spec) (*relay, error) {
	stream, err := slowly(a, "starting the supervisor", func() (*runner.Stream, error) { return a.client.Run(ctx, spec) })
	if err != nil {
		return nil, err
	}
	r := a.newRelay(stream)
	r.owner, r.hasTerminal = true, spec.Terminal != store.Size{}

	waiting, started := context.WithCancel(ctx)
	var caught syscall.Signal
	r.workers.Go(func() { caught = r.callOff(waiting) })
	task, err := a.awaitStart(stream)
	r.task, r.prompted = task.ID, task.Agent != "" && task.Command[0] == task.Agent && len(task.Command) > 1 && !r.hasTerminal
	started()
	r.workers.Wait()

	if err == nil {
		return r, nil
	}
	r.close()
	if caught != 0 && errors.Is(err, context.Canceled) {
		return nil, exitStatus(128 + int(caught))
	}
	return nil, err
}

// callOff waits for a signal, and hands it to a stream whose task may not have
// started.
func (r *relay) callOff(ctx context.Context) syscall.Signal {
	for {
		select {
		case <-ctx.Done():
			return 0
		case s := <-r.signals:
			if s != syscall.SIGWINCH && s != syscall.SIGPIPE {
				_ = r.stream.Signal(s.(syscall.Signal)) // a broken stream shows in Next
				return s.(syscall.Signal)
			}
		}
	}
}

// awaitStart shows progress and notices until the task has started.
func (a *app) awaitStart(stream *runner.Stream) (store.Task, error) {
	const starting = "starting the sandbox"
	progress := a.startProgress(starting)
	defer func() { progress.stop() }()
	for {
		m, err := stream.Next()
		switch {
		case err != nil:
			return store.Task{}, err
		case m.Started != nil:
			return *m.Started, nil
		case m.Progress != "":
			progress.update(safe.Line(string(m.Progress)))
		case m.Notice != "":
			progress.stop()
			a.notef("%s", safe.Line(string(m.Notice)))
			progress = a.startProgress(starting)
		}
	}
}
