package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agentgate/runner"
	"agentgate/runner/internal/feed"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// follow passes on a child's output as it comes, and then its end.
func (r request) follow(ctx context.Context, viewer *feed.Viewer) (wire.Exit, error) {
	for {
		done := r.task.wait()
		m, err := viewer.Next(ctx)
		done()
		switch {
		case err != nil:
		case m.Ended != nil:
			return r.ended(*m.Ended), nil
		case m.Stdout != nil:
			_, err = r.conn.Writer(wire.Stdout).Write(m.Stdout)
		case m.Stderr != nil:
			_, err = r.conn.Writer(wire.Stderr).Write(m.Stderr)
		}
		if err != nil {
			return wire.Exit{}, err
		}
	}
}

// ended tells a parent how its child ended, and where its changes went.
func (r request) ended(child store.Task) wire.Exit {
	if child.Cause != "" {
		r.say(store.Text(fmt.Sprintf("%s %s: %s", child.ID, child.State, child.Cause)))
	}
	for _, id := range child.Pending {
		r.say(store.Text(fmt.Sprintf("the changes of %s wait for the operator as %s, and are not in this task's files", child.ID, id)))
	}
	return wire.Exit{Code: *cmp.Or(child.ExitCode, new(wire.ExitFailed))}
}

// childOf finds the asker's own child. It says the same of a stranger as of no task.
func (s *supervisor) childOf(ctx context.Context, r request) (store.TaskID, error) {
	child, err := s.journal.Task(ctx, string(r.Family.Task))
	if errors.Is(err, store.ErrNotFound) || err == nil && child.Parent != r.task.id {
		return 0, runner.NotFound.Errorf("%q is not a child of this task", shorten(string(r.Family.Task), 100)).
			WithHint("use the id that `agentgate run -d` printed")
	}
	return child.ID, err
}

// patience returns a context that ends with the asker's timeout.
func (r request) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Family.Timeout == nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, *r.Family.Timeout)
}

// waitForChild passes on the recorded output and the end of a child.
func (s *supervisor) waitForChild(ctx context.Context, r request) (wire.Exit, error) {
	id, err := s.childOf(ctx, r)
	if err != nil {
		return wire.Exit{}, err
	}
	waiting, cancel := r.patience(ctx)
	defer cancel()
	done := r.task.wait()
	child, err := s.wait(waiting, id)
	done()
	if errors.Is(err, context.DeadlineExceeded) {
		r.say(store.Text(id.String() + " is still running"))
		return wire.Exit{Code: wire.ExitTimeout}, nil
	} else if err != nil {
		return wire.Exit{}, err
	}
	if err := s.playOutput(ctx, r, id); err != nil {
		return wire.Exit{}, err
	}
	return r.ended(child), nil
}

// playOutput passes on what a task printed in its last sandbox.
func (s *supervisor) playOutput(ctx context.Context, r request, id store.TaskID) error {
	last := store.RecordQuery{Task: id, NoExecs: true}
	if err := s.eachRecord(ctx, store.RecordQuery{Task: id, NoOutput: true, NoExecs: true}, func(record store.Record) {
		if _, ok := record.Event.(store.Started); ok {
			last.After = record.Seq
		}
	}); err != nil {
		return err
	}
	kinds := map[store.Stream]wire.Kind{store.Stdout: wire.Stdout, store.Stderr: wire.Stderr}
	return s.eachRecord(ctx, last, func(record store.Record) {
		output, _ := record.Event.(store.Output)
		for _, chunk := range output.Chunks {
			if kind, ok := kinds[chunk.Stream]; ok {
				_, _ = r.conn.Writer(kind).Write(chunk.Data) // a hang-up ends ctx
			}
		}
		if output.Cut {
			r.say(store.Text("the rest of the output of " + id.String() + " was past limits.output, and is not recorded"))
		}
	})
}

func (s *supervisor) stopForParent(ctx context.Context, r request) (wire.Exit, error) {
	id, err := s.childOf(ctx, r)
	if err != nil {
		return wire.Exit{}, err
	}
	if child := s.liveTask(id); child != nil {
		s.stopChild(child, store.ByTask, store.Text(fmt.Sprintf("its parent %s stopped it", r.task.id)))
	}
	child, err := s.wait(ctx, id)
	if err == nil {
		r.ended(child)
	}
	return wire.Exit{}, err
}
