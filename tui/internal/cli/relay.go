package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/keys"
)

// The ways to leave a task that goes on.
var (
	errConsoleKey = errors.New("the operator pressed the console's key")
	errHungUp     = errors.New("the terminal is gone")
)

// A relay joins this process's streams and signals to a task's.
type relay struct {
	*app
	stream  *runner.Stream
	task    store.TaskID
	signals chan os.Signal
	// hasTerminal is set when the task has a terminal.
	hasTerminal bool
	// prompted is set for an agent that has its prompt and no terminal. Before it
	// begins it reads its input to the end, which a keyboard never reaches.
	prompted bool
	// owner is set when we started the task. It then gets our signals, and
	// learns when our input ends or nobody reads our output.
	owner bool

	// leave ends the relay, for a cause.
	leave  context.CancelCauseFunc
	screen *screen
	// keys are the console's, whose prefix hands the terminal over to it.
	keys keys.Attached
	// workers end with the relay's context.
	workers sync.WaitGroup
	// broken holds when each of our outputs first failed.
	broken map[io.Writer]time.Time
	// lost is a failure to write output that somebody did want.
	lost     error
	stopping sync.Once
	watching sync.Once
}

// newRelay takes over the process's signals, until the relay is closed.
func (a *app) newRelay(stream *runner.Stream) *relay {
	return &relay{app: a, stream: stream, signals: catchSignals(), broken: map[io.Writer]time.Time{}}
}

// close leaves the task, which goes on.
func (r *relay) close() {
	signal.Stop(r.signals)
	r.stream.Close()
}

// follow relays a task until it ends or the operator leaves it, and returns
// what the command should.
func (a *app) follow(ctx context.Context, r *relay) error {
	ended, err := r.run(ctx)
	r.close()
	switch {
	case errors.Is(err, errHungUp):
		return exitStatus(128 + int(syscall.SIGHUP))
	case errors.Is(err, errConsoleKey) && a.noConsole() == "":
		options := a.consoleOptions()
		options.Menu = true
		return a.attachConsole(ctx, options, r.task)
	case errors.Is(err, errConsoleKey):
		a.noteDetached(r.task)
		return nil
	case err != nil:
		return err
	case r.lost != nil:
		a.notePending(ctx, ended.Pending)
		return runner.Failed.Errorf("cannot write the output of %s: %v", r.task, cause(r.lost)).
			WithHint("`agentgate replay %s --plain` shows what was recorded", r.task)
	}
	return a.finish(ctx, ended)
}

// run returns with the terminal as it found it, and nothing reading it.
func (r *relay) run(ctx context.Context) (store.Task, error) {
	ctx, r.leave = context.WithCancelCause(ctx)
	r.screen = r.openScreen(r.hasTerminal && r.interactive())
	defer r.screen.close()
	if r.screen.raw() {
		r.keys = r.consoleKeys().Attached
	}
	defer r.workers.Wait()
	defer r.leave(nil)
	context.AfterFunc(ctx, func() { r.stream.Close() })
	r.workers.Go(func() { r.relaySignals(ctx) })
	r.relayInput(ctx)
	for {
		m, err := r.stream.Next()
		switch {
		case ctx.Err() != nil:
			return store.Task{}, context.Cause(ctx)
		case err != nil:
			return store.Task{}, err
		case m.Ended != nil:
			return *m.Ended, nil
		case len(m.Stdout) > 0:
			r.write(ctx, r.screen.stdout, m.Stdout)
		case len(m.Stderr) > 0:
			r.write(ctx, r.screen.stderr, m.Stderr)
		case m.Notice != "":
			r.notice(ctx, string(m.Notice), m.About)
		}
	}
}

// write passes on output. When nobody reads it any more, as after `| head`, the
// task gets the SIGPIPE that it would have had outside. A task that ignores the
// signal cannot see its writes fail, so it is stopped if it goes on writing.
func (r *relay) write(ctx context.Context, to io.Writer, data []byte) {
	const grace = time.Second
	if since, broken := r.broken[to]; broken {
		if r.Now().Sub(since) > grace {
			r.stop(ctx)
		}
		return
	}
	_, err := to.Write(data)
	switch {
	case err == nil:
		return
	case errors.Is(err, syscall.EIO) && r.screen.filters(to):
		r.leave(errHungUp)
		return
	case !r.owner && errors.Is(err, syscall.EPIPE):
		r.leave(exitStatus(128 + int(syscall.SIGPIPE)))
		return
	case !r.owner:
		r.leave(err)
		return
	case !errors.Is(err, syscall.EPIPE):
		r.lost = err
	}
	r.broken[to] = r.Now()
	r.signal(syscall.SIGPIPE)
}
