package cli

import (
	"context"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// launch asks for a task, and shows progress and notices until it has started.
func (a *app) launch(ctx context.Context, spec runner.Spec) (*runner.Stream, store.Task, error) {
	const starting = "starting the sandbox"
	progress := a.startProgress(starting)
	defer func() { progress.stop() }()
	stream, err := a.client.Run(ctx, spec)
	if err != nil {
		return nil, store.Task{}, err
	}
	for {
		m, err := stream.Next()
		switch {
		case err != nil:
			stream.Close()
			return nil, store.Task{}, err
		case m.Started != nil:
			return stream, *m.Started, nil
		case m.Progress != "":
			progress.update(safe.Line(string(m.Progress)))
		case m.Notice != "":
			progress.stop()
			a.notef("%s", safe.Line(string(m.Notice)))
			progress = a.startProgress(starting)
		}
	}
}
