package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// catchSignals returns the signals that a relay answers for, from now until
// [signal.Stop]. Catching SIGPIPE turns it into an error from the write.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// relaySignals forwards the signals that are meant for the task, until ctx ends.
func (r *relay) relaySignals(ctx context.Context) {
	// insistence is how many requests to end it takes to stop a task by force.
	const insistence = 3
	r.resize() // the size may have changed while the task started
	for requests := 0; ; {
		var received syscall.Signal
		select {
		case <-ctx.Done():
			return
		case s := <-r.signals:
			received = s.(syscall.Signal)
		}
		switch {
		case received == syscall.SIGPIPE:
		case received == syscall.SIGWINCH:
			r.resize()
		case received == syscall.SIGHUP:
			r.leave(errHungUp)
		case !r.owner:
			r.leave(exitStatus(128 + int(received)))
		default:
			r.signal(received)
			if received == syscall.SIGINT || received == syscall.SIGTERM {
				if requests++; requests == insistence {
					r.stop(ctx)
				}
			}
		}
	}
}

func (r *relay) resize() {
	if r.hasTerminal && terminal(r.Out) != nil {
		_ = r.stream.Resize(r.screenSize()) // a broken stream shows in Next
	}
}

// signal does not wait, so that neither output nor the next signal is held up.
func (r *relay) signal(signal syscall.Signal) {
	r.workers.Go(func() { _ = r.stream.Signal(signal) }) // a broken stream shows in Next
}

// stop ends the task by another way than the stream, which then brings its end.
func (r *relay) stop(ctx context.Context) {
	r.stopping.Do(func() {
		r.workers.Go(func() { _, _ = r.client.Stop(ctx, r.task) })
	})
}
